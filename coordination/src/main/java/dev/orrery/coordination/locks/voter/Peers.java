package dev.orrery.coordination.locks.voter;

import dev.orrery.base.Time;
import dev.orrery.protocol.services.Messenger;
import dev.orrery.protocol.services.Transmission;
import io.microraft.RaftEndpoint;
import io.microraft.model.message.AppendEntriesRequest;
import io.microraft.model.message.InstallSnapshotRequest;
import io.microraft.model.message.PreVoteRequest;
import io.microraft.model.message.RaftMessage;
import io.microraft.model.message.VoteRequest;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Exchanges {@link PeerMessage}s with the other members, and refuses those from a member whose log is an old copy. */
final class Peers {
    /** Entries from an index on, or a chunk of the snapshot at an index. Raft sends them again whenever the answer is slow. */
    private record Shipment(MemberId to, int term, long index, int chunk) {
        private static final int ENTRIES = -1;

        static @Nullable Shipment of(MemberId to, @Nullable RaftMessage raft) {
            if (raft instanceof AppendEntriesRequest append
                    && !append.getLogEntries().isEmpty()) {
                return new Shipment(to, append.getTerm(), append.getPreviousLogIndex(), ENTRIES);
            }
            if (raft instanceof InstallSnapshotRequest install && install.getSnapshotChunk() != null) {
                return new Shipment(
                        to,
                        install.getTerm(),
                        install.getSnapshotIndex(),
                        install.getSnapshotChunk().getSnapshotChunkIndex());
            }
            return null;
        }
    }

    private final Messenger messenger;
    private final Journal journal;
    private final LogRuns runs;
    private final RaftTiming timing;
    private final long group;
    private final Map<Shipment, Transmission> shipments = new HashMap<>();
    private final Map<RaftEndpoint, LogRuns.Mark> told = new HashMap<>();

    /** The members that have accepted this run as the continuation of all that they have heard from this member. */
    private final Set<RaftEndpoint> accepting = new HashSet<>();

    Peers(Messenger messenger, Journal journal, RaftTiming timing, long group) {
        this.timing = timing;
        this.messenger = messenger;
        this.journal = journal;
        this.runs = journal.runs();
        this.group = group;
    }

    /** Whether the sender remembers a write by this member that this log lacks. */
    boolean provesLogStale(PeerMessage message) {
        return message.heard() != null && !runs.contains(message.heard());
    }

    /** False for a late message of an earlier run, and for one from a copy, which the answer to it will stop. */
    boolean accept(PeerMessage message) {
        if (message.heard() != null && message.heard().run() == runs.latest().run()) {
            accepting.add(message.from());
        } else {
            accepting.remove(message.from());
        }
        boolean accepted = runs.hear(message.from().id(), message.mark(), message.runs());
        if (!accepted || (message.raft() == null && !message.runs().isEmpty())) {
            send(message.from(), null);
        }
        return accepted;
    }

    /** Those of the members that have not accepted this run. */
    List<RaftEndpoint> notAccepting(List<RaftEndpoint> members) {
        return members.stream().filter(member -> !accepting.contains(member)).toList();
    }

    /** Tells each member how far this log has come, if it may not know. Raft's followers never write to each other. */
    void announce(List<RaftEndpoint> members) {
        told.keySet().retainAll(members);
        accepting.retainAll(members);
        for (RaftEndpoint member : members) {
            if (!accepting.contains(member) || !runs.latest().equals(told.get(member))) {
                send((MemberId) member, null);
            }
        }
    }

    /** The message waits until all that the journal has been given is on the disk. */
    void send(MemberId to, @Nullable RaftMessage raft) {
        LogEnd logEnd = journal.end();
        journal.whenDurable(() -> {
            Shipment shipment = Shipment.of(to, raft);
            shipments.values().removeIf(earlier -> !earlier.isOnItsWay());
            if (shipment != null && shipments.containsKey(shipment)) {
                return;
            }
            List<LogRuns.Mark> all = accepting.contains(to) ? List.of() : runs.all();
            PeerMessage message = new PeerMessage(
                    journal.member(),
                    group,
                    to.id(),
                    logEnd,
                    runs.latest(),
                    all,
                    runs.heardFrom(to.id()),
                    timing.pace(),
                    raft);
            told.put(to, message.mark());
            boolean expectsAnswer = raft instanceof AppendEntriesRequest
                    || raft instanceof PreVoteRequest
                    || raft instanceof VoteRequest
                    || (raft == null && !all.isEmpty());
            Transmission sent = expectsAnswer
                    ? messenger.request(to.name(), PeerMessage.TOPIC, message.encode(), Time.NEVER)
                    : messenger.send(to.name(), PeerMessage.TOPIC, message.encode());
            if (shipment != null) {
                shipments.put(shipment, sent);
            }
        });
    }
}
