package dev.orrery.coordination.locks.voter;

import dev.orrery.coordination.locks.VoterStatus;
import dev.orrery.coordination.locks.wire.Operation;
import dev.orrery.coordination.locks.wire.Outcome;
import dev.orrery.protocol.Platform;
import dev.orrery.protocol.support.Recent;
import dev.orrery.protocol.support.Time;
import io.microraft.RaftConfig;
import io.microraft.RaftNode;
import io.microraft.RaftNodeStatus;
import io.microraft.model.message.RaftMessage;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A voter that has a charter: it runs Raft over the table of locks, and serves requests while it leads. */
final class Replica {
    private static final int HEARTBEATS_TO_ELECTION = 4;
    private static final int MIN_ELECTION_MILLIS = 500;
    private static final int BATCH_ENTRIES = 256;
    private static final long RELEASED_MILLIS = 30_000;
    private static final int MAX_RELEASED = 10_000;

    private final Charter charter;
    private final Journal journal;
    private final LockTable table;
    private final RaftLink link;
    private final RaftNode raft;
    private final Succession succession;

    /** A late copy of a request must not revive a claim that nobody would release again. */
    private final Recent<Long, Operation.Release> released;

    @SuppressWarnings("FutureReturnValueIgnored") // A failure to start shows in the status.
    Replica(Charter charter, Platform platform, Journal journal, RollCall roll, int snapshotEntries, long seed) {
        this.charter = charter;
        this.journal = journal;
        this.table = new LockTable(charter.fenceFloor(), platform.time());
        this.released = new Recent<>(platform.time(), RELEASED_MILLIS, MAX_RELEASED);
        this.link = new RaftLink(journal, platform, charter.group(), this::handle);
        Random random = new Random(seed);
        RaftTime time = new RaftTime(platform, random);
        // MicroRaft varies the length of an election by too little to break a tie across a wide network.
        long electionMillis = MIN_ELECTION_MILLIS + (long) random.nextInt(MIN_ELECTION_MILLIS);
        RaftConfig config = RaftConfig.newBuilder()
                .setLeaderHeartbeatPeriodSecs(1)
                .setLeaderHeartbeatTimeoutSecs(HEARTBEATS_TO_ELECTION)
                .setLeaderElectionTimeoutMillis(electionMillis * RaftTime.TEMPO)
                .setCommitCountToTakeSnapshot(snapshotEntries)
                .setAppendEntriesRequestBatchSize(BATCH_ENTRIES)
                .setTransferSnapshotsFromFollowersEnabled(false)
                .setRaftNodeReportPublishPeriodSecs(Integer.MAX_VALUE)
                .build();
        this.raft = RaftNode.newBuilder()
                .setGroupId(RaftCodec.GROUP)
                .setRestoredState(journal.restored())
                .setConfig(config)
                .setExecutor(time)
                .setClock(time)
                .setRandom(random)
                .setTransport(link)
                .setStore(journal)
                .setStateMachine(table)
                .setModelFactory(RaftCodec.MODELS)
                .build();
        this.succession = new Succession(raft, link, roll, charter);
        raft.start();
    }

    void receive(RaftLink.Letter letter) {
        if (letter.group() == charter.group() && !hasStopped()) {
            link.receive(letter);
        }
    }

    boolean leads() {
        return !hasStopped() && journal.seat().equals(raft.getTerm().getLeaderEndpoint());
    }

    VoterStatus.Role role() {
        if (hasStopped()) {
            return VoterStatus.Role.STOPPED;
        }
        if (!journal.isVoting()) {
            return VoterStatus.Role.STARTING;
        }
        return leads() ? VoterStatus.Role.LEADER : VoterStatus.Role.FOLLOWER;
    }

    List<String> voters() {
        return Seat.names(raft.getEffectiveMembers().getMembers());
    }

    /** The index in the log of the latest change of voters. */
    long lastChange() {
        return raft.getEffectiveMembers().getLogIndex();
    }

    Outcome.Standing standing() {
        String name = journal.seat().name();
        List<String> voters = voters();
        VoterStatus.Role role = role();
        if (role.votes()) {
            String leader = raft.getTerm().getLeaderEndpoint() instanceof Seat seat ? seat.name() : "";
            return new Outcome.Standing(role, leader, voters, "");
        }
        String stopped =
                voters.contains(name) ? " has failed as a voter: see its log" : " has been replaced as a voter";
        return new Outcome.Standing(role, "", voters, name + (hasStopped() ? stopped : " is catching up with the log"));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void stop() {
        raft.terminate();
    }

    /** What Raft fails to commit gets no reply, and is asked again. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void serve(Operation operation, Consumer<Outcome> reply) {
        if (operation instanceof Operation.Replace replace) {
            reply.accept(succession.step(replace));
        } else if (operation instanceof Operation.Take take && wasReleased(take)) {
            reply.accept(new Outcome.Gone());
        } else if (!(operation instanceof Operation.Expire)) {
            if (operation instanceof Operation.Release release && table.permits(release)) {
                released.put(release.id(), release);
            }
            raft.<Outcome>replicate(operation).thenAccept(committed -> reply.accept(committed.getResult()));
        }
    }

    /** Does a leader's unasked work, and returns when it has more. Raft may have tasks to run afterward. */
    @SuppressWarnings("FutureReturnValueIgnored")
    long lead(BiConsumer<String, Outcome> tell) {
        if (!leads()) {
            table.takeTurns((host, turn) -> {});
            return Time.NEVER;
        }
        table.takeTurns(tell);
        return table.expire(raft::replicate);
    }

    private boolean wasReleased(Operation.Take take) {
        Operation.Release release = released.get(take.id());
        return release != null && take.yieldsTo(release.by());
    }

    private void handle(RaftMessage message) {
        raft.handle(message);
    }

    private boolean hasStopped() {
        return RaftNodeStatus.isTerminal(raft.getStatus());
    }
}
