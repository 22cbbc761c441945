package dev.orrery.coordination.locks.voter;

import dev.orrery.api.VoterStatus;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.services.Messenger;
import io.microraft.model.message.RaftMessage;
import java.util.List;

/** Has a node that is no voter speak as their leader. It is in this package to reach Raft's messages. */
public final class Usurper {
    private Usurper() {}

    /** Asks each voter for its seat, and sends it a heartbeat of a much later term. */
    public static void depose(Node node, String voter) {
        Messenger posts = node.platform().posts();
        MemberId seat = new MemberId(node.name(), 1);
        posts.handle("locks.roll", (sender, in) -> {
            Presence presence = Presence.read(in);
            RaftMessage heartbeat = RaftCodec.MODELS
                    .createAppendEntriesRequestBuilder()
                    .setGroupId(RaftCodec.GROUP)
                    .setSender(seat)
                    .setTerm(1_000)
                    .setLogEntries(List.of())
                    .build();
            PeerMessage message = new PeerMessage(
                    seat,
                    presence.bootstrap().group(),
                    presence.seat().id(),
                    LogEnd.EMPTY,
                    new LogRuns.Mark(1, 1),
                    List.of(),
                    null,
                    heartbeat);
            posts.send(sender, PeerMessage.TOPIC, message.encode());
        });
        posts.request(
                voter,
                "locks.roll",
                new Presence(seat, 1, 0, 0, VoterStatus.Role.LEADER, List.of(node.name()), true, null).encode());
    }
}
