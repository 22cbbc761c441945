package dev.orrery.coordination.locks.voter;

import dev.orrery.coordination.locks.VoterStatus;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.Posts;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.List;

/** Has a node that is no voter speak as their leader. It is in this package to reach Raft's messages. */
public final class Usurper {
    private Usurper() {}

    /** Asks each voter for its seat, and sends it a heartbeat of a much later term. */
    public static void depose(Node node, String voter) {
        Posts posts = node.platform().posts();
        Seat seat = new Seat(node.name(), 1);
        posts.handle("locks.roll", (sender, in) -> {
            Presence presence = Presence.read(in);
            ByteWriter letter = new ByteWriter()
                    .fixed64(seat.id())
                    .fixed64(presence.charter().group())
                    .fixed64(presence.seat().id())
                    .varint(0);
            RaftCodec.write(
                    RaftCodec.MODELS
                            .createAppendEntriesRequestBuilder()
                            .setGroupId(RaftCodec.GROUP)
                            .setSender(seat)
                            .setTerm(1_000)
                            .setLogEntries(List.of())
                            .build(),
                    letter);
            posts.tell(sender, RaftLink.TOPIC, letter.toByteArray());
        });
        posts.ask(
                voter,
                "locks.roll",
                new Presence(seat, 0, 0, VoterStatus.Role.LEADER, List.of(node.name()), null).encode());
    }
}
