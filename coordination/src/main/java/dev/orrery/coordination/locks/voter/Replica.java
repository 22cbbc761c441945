package dev.orrery.coordination.locks.voter;

import dev.orrery.api.VoterStatus;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
import dev.orrery.protocol.services.Rpc;
import dev.orrery.protocol.services.Services;
import io.microraft.RaftConfig;
import io.microraft.RaftEndpoint;
import io.microraft.RaftNode;
import io.microraft.RaftNodeStatus;
import io.microraft.model.message.RaftMessage;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A voter that has joined a group: it runs Raft over the table of locks, and serves requests while it leads. */
final class Replica {

    private static final int BATCH_ENTRIES = 256;

    private final BootstrapConfig bootstrap;
    private final Scheduler scheduler;
    private final Journal journal;
    private final PeerDiscovery discovery;
    private final LockTable table;
    private final RaftTiming timing;
    private final Peers peers;
    private final Quarantine quarantine;
    private final RaftLink link;
    private final RaftNode raft;
    private final MembershipChange membershipChange;

    /** The requests that are in the log and not yet committed. Their callers repeat them meanwhile. */
    private final Set<Map.Entry<Rpc.Caller, LockOperation>> committing = new HashSet<>();

    @SuppressWarnings("FutureReturnValueIgnored") // A failure to start shows in the status.
    Replica(
            BootstrapConfig bootstrap,
            Services services,
            Journal journal,
            PeerDiscovery discovery,
            Task afterRaft,
            Voter.Settings settings,
            long seed,
            Consumer<String> log) {
        this.bootstrap = bootstrap;
        this.journal = journal;
        this.scheduler = services.scheduler();
        this.discovery = discovery;
        this.table = new LockTable(bootstrap.fenceFloor(), settings.snapshotEntries(), scheduler.time());
        this.timing = new RaftTiming(services, journal, this::leader);
        this.peers = new Peers(services.messenger(), journal, timing, bootstrap.group());
        this.quarantine = new Quarantine(journal);
        this.link = new RaftLink(peers, journal, quarantine, scheduler, timing, this::members, this::handle);
        Random random = new Random(seed);
        RaftTime time = new RaftTime(scheduler, timing, random, afterRaft);
        RaftConfig config = RaftConfig.newBuilder()
                .setLeaderHeartbeatPeriodSecs(1)
                .setLeaderHeartbeatTimeoutSecs(RaftTiming.HEARTBEATS_TO_FAILURE)
                .setLeaderElectionTimeoutMillis(RaftTime.ELECTION_MILLIS)
                .setCommitCountToTakeSnapshot(settings.snapshotEntries())
                .setAppendEntriesRequestBatchSize(BATCH_ENTRIES)
                .setTransferSnapshotsFromFollowersEnabled(false)
                .setRaftNodeReportPublishPeriodSecs(Integer.MAX_VALUE)
                .build();
        this.raft = newBuilder(settings.raftLoader())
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
        this.membershipChange =
                new MembershipChange(raft, link, discovery, journal.runs(), bootstrap, services, random, log);
        raft.start();
        scheduler.soon(this::announce);
    }

    /** False if the message proves that this log is an old copy. The replica must then be stopped. */
    boolean receive(PeerMessage message) {
        if (message.group() != bootstrap.group() || hasStopped()) {
            return true;
        }
        if (peers.provesLogStale(message)) {
            return false;
        }
        if (!peers.accept(message)) {
            return true;
        }
        timing.heard(message.from(), message.pace(), bootstrap.founders().size());
        if (journal.isCopied() && !others().isEmpty()) {
            quarantine.heard(message.logEnd(), peers.notAccepting(others()).isEmpty());
        }
        if (message.raft() != null && quarantine.mayReceive(message.raft())) {
            link.receive(message.raft(), message.logEnd().index());
        }
        return true;
    }

    boolean leads() {
        return !hasStopped()
                && !journal.isCopied()
                && journal.member().equals(raft.getTerm().getLeaderEndpoint());
    }

    /** Whether its admission is known to have been committed. */
    boolean wasAdmitted() {
        return hasStopped() || raft.getCommittedMembers().getMembers().contains(journal.member());
    }

    VoterStatus.Role role() {
        if (leads()) {
            return VoterStatus.Role.LEADER;
        }
        if (hasStopped() || successors() != null) {
            return VoterStatus.Role.STOPPED;
        }
        if (journal.isCopied()) {
            return VoterStatus.Role.ABSTAINING;
        }
        return journal.isVoting() ? VoterStatus.Role.FOLLOWER : VoterStatus.Role.STARTING;
    }

    List<String> voters() {
        return MemberId.names(members());
    }

    long position() {
        return table.position();
    }

    LockOutcome.Status status() {
        VoterStatus.Role role = role();
        List<String> successors = role == VoterStatus.Role.STOPPED ? successors() : null;
        if (successors != null) {
            return new LockOutcome.Status(
                    role, "", successors, journal.member().name() + " has been replaced as a voter");
        }
        String leader =
                role.votes() && raft.getTerm().getLeaderEndpoint() instanceof MemberId member ? member.name() : "";
        return new LockOutcome.Status(role, leader, voters(), problem(role, leader));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void stop() {
        raft.terminate();
    }

    /** What Raft fails to commit gets no reply, and is asked again. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void serve(Rpc.Caller caller, LockOperation operation, long seen, Consumer<LockOutcome> reply) {
        if (operation instanceof LockOperation.Replace replace) {
            reply.accept(membershipChange.step(replace));
        } else if (operation instanceof LockOperation.Take take && table.isSpent(take, seen)) {
            reply.accept(new LockOutcome.Stale());
        } else if (!(operation instanceof LockOperation.Expire) && committing.add(Map.entry(caller, operation))) {
            raft.<LockOutcome>replicate(new LockOperation.Stamped(seen, operation))
                    .whenComplete((committed, error) -> {
                        committing.remove(Map.entry(caller, operation));
                        if (error == null) {
                            reply.accept(committed.getResult());
                        }
                    });
        }
    }

    /** If it leads, tells waiters whose turn has come and expires leases. Returns when the next lease runs out. */
    @SuppressWarnings("FutureReturnValueIgnored")
    long lead(BiConsumer<String, LockOutcome> tell) {
        if (!leads()) {
            table.takeTurns((host, turn) -> {});
            return Time.NEVER;
        }
        table.takeTurns(tell);
        return table.expire(timing.electionMillis(), raft::replicate);
    }

    /** What {@link RaftNode#newBuilder} gives, from another class loader. */
    private static RaftNode.RaftNodeBuilder newBuilder(ClassLoader loader) {
        try {
            return loader.loadClass("io.microraft.impl.RaftNodeBuilderImpl")
                    .asSubclass(RaftNode.RaftNodeBuilder.class)
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot load MicroRaft", e);
        }
    }

    private String problem(VoterStatus.Role role, String leader) {
        String name = journal.member().name();
        if (role == VoterStatus.Role.ABSTAINING) {
            return name + " runs on a copy of its data directory, whose log may be old, so it abstains until "
                    + endOfQuarantine();
        }
        if (!role.votes()) {
            return name + (hasStopped() ? " has failed as a voter: see its log" : " is catching up with the log");
        }
        if (leader.isEmpty()) {
            return name + " knows of no leader";
        }
        return members().size() == bootstrap.founders().size()
                ? ""
                : "a replacement is not complete: repeat `orrery voters replace`";
    }

    private String endOfQuarantine() {
        if (others().isEmpty()) {
            return "it is restarted without its locks.log";
        }
        List<String> awaited = MemberId.names(peers.notAccepting(others()));
        return awaited.isEmpty() ? "it has caught up with the log" : "it has heard from " + String.join(", ", awaited);
    }

    /**
     * The voters that carry on, if this one has been replaced. A leader does not tell a follower that it removes, so the
     * follower asks.
     */
    private @Nullable List<String> successors() {
        if (journal.isVoting() && !raft.getEffectiveMembers().getMembers().contains(journal.member())) {
            return voters();
        }
        if (journal.isVoting() && raft.getTerm().getLeaderEndpoint() == null) {
            for (String voter : voters()) {
                VoterInfo answer = discovery.answer(voter);
                if (answer != null
                        && answer.role() == VoterStatus.Role.LEADER
                        && bootstrap.equals(answer.bootstrap())
                        && !answer.voters().contains(journal.member().name())) {
                    return answer.voters();
                }
            }
        }
        return null;
    }

    private void announce() {
        if (!hasStopped()) {
            peers.announce(others());
            if (raft.getTerm().getLeaderEndpoint() == null) {
                MemberId.names(others()).forEach(discovery::ask);
            }
            scheduler.after(RaftTiming.HEARTBEATS_TO_FAILURE * timing.heartbeatMillis(), this::announce);
        }
    }

    /** MicroRaft reads its clock while it is being built. */
    private @Nullable RaftEndpoint leader() {
        return raft == null ? null : raft.getTerm().getLeaderEndpoint();
    }

    private List<RaftEndpoint> members() {
        return OddGroups.realMembers(raft.getEffectiveMembers().getMembers());
    }

    private List<RaftEndpoint> others() {
        return members().stream()
                .filter(member -> !member.equals(journal.member()))
                .toList();
    }

    private void handle(RaftMessage message) {
        raft.handle(message);
    }

    private boolean hasStopped() {
        return RaftNodeStatus.isTerminal(raft.getStatus());
    }
}
