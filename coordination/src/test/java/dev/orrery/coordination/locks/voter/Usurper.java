package dev.orrery.coordination.locks.voter;

import dev.orrery.api.VoterStatus;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.Node;
import io.microraft.model.message.RaftMessage;
import java.util.List;

/** Has a node that is no voter speak as their leader. It is in this package to reach Raft's messages. */
public final class Usurper {
    private Usurper() {}

    /** Asks a voter for its member id, and sends it a heartbeat of a much later term. */
    public static void depose(Node node, String voter) {
        MemberId self = new MemberId(node.name(), 1);
        VoterInfo claim = new VoterInfo(self, 1, VoterStatus.Role.LEADER, List.of(node.name()), true, null);
        RaftMessage heartbeat = RaftCodec.MODELS
                .createAppendEntriesRequestBuilder()
                .setGroupId(RaftCodec.GROUP)
                .setSender(self)
                .setTerm(1_000)
                .setLogEntries(List.of())
                .build();
        node.services()
                .rpc()
                .call(
                        PeerDiscovery.EXCHANGE,
                        () -> claim.write(new ByteWriter()).toByteArray())
                .onReply((sender, in) -> {
                    VoterInfo info = VoterInfo.read(sender, in);
                    PeerMessage message = new PeerMessage(
                            self,
                            info.bootstrap().group(),
                            info.member().id(),
                            LogEnd.EMPTY,
                            new LogRuns.Mark(1, 1),
                            List.of(),
                            null,
                            new RaftTiming.Pace(250, 0),
                            heartbeat);
                    node.services().messenger().send(sender, PeerMessage.TOPIC, message.encode());
                })
                .sendTo(voter);
    }
}
