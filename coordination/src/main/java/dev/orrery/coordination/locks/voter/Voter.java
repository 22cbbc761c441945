package dev.orrery.coordination.locks.voter;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;

import dev.orrery.api.OrreryException;
import dev.orrery.api.VoterStatus;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
import dev.orrery.coordination.locks.wire.LockReply;
import dev.orrery.coordination.locks.wire.LockRequest;
import dev.orrery.coordination.locks.wire.Topics;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.Rpc;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.transport.Priority;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Makes a node one of the voters that grant locks. It lives on the node's thread. */
public final class Voter {
    private static final int SNAPSHOT_ENTRIES = 4_096;

    /**
     * A voter's settings.
     *
     * @param voters the names of them all, this host's among them. Once they have met, their log says who they are.
     * @param wallMillis read once, when the voters first meet. Fences start from it, so that they go on rising even if
     *     every log is lost.
     * @param seed no two voters, nor two runs of one, may share it
     * @param copied whether the disk is known to hold a copy of the log, and not the file that the voter wrote
     * @param snapshotEntries how many entries come between snapshots, and how many takes are remembered. All voters must
     *     have the same.
     * @param raftLoader loads MicroRaft's implementation
     */
    public record Settings(
            List<String> voters,
            LongSupplier wallMillis,
            long seed,
            boolean copied,
            int snapshotEntries,
            ClassLoader raftLoader) {
        public Settings(List<String> voters, LongSupplier wallMillis, long seed) {
            this(voters, wallMillis, seed, false, SNAPSHOT_ENTRIES);
        }

        public Settings(
                List<String> voters, LongSupplier wallMillis, long seed, boolean copied, ClassLoader raftLoader) {
            this(voters, wallMillis, seed, copied, SNAPSHOT_ENTRIES, raftLoader);
        }

        public Settings(List<String> voters, LongSupplier wallMillis, long seed, boolean copied, int snapshotEntries) {
            this(voters, wallMillis, seed, copied, snapshotEntries, Voter.class.getClassLoader());
        }

        public Settings {
            voters = voters.stream().sorted().toList();
        }
    }

    private final Services services;
    private final Scheduler scheduler;
    private final String name;
    private final Disk disk;
    private final Settings settings;
    private final SplittableRandom random;
    private final BiConsumer<Level, String> log;
    private final Task task;

    // These three are made anew when the log is discarded.
    private Journal journal;
    private PeerDiscovery discovery;
    private Bootstrap bootstrap;

    private @Nullable Replica replica;
    private @Nullable String failure;
    private VoterStatus.Role loggedRole = VoterStatus.Role.STARTING;

    /** Throws {@link MalformedException} if the disk holds something that no voter wrote. */
    public Voter(Services services, Settings settings, Disk disk, BiConsumer<Level, String> log) {
        this.services = services;
        this.scheduler = services.scheduler();
        this.name = services.membership().self();
        this.disk = disk;
        this.settings = settings;
        this.random = new SplittableRandom(settings.seed());
        this.log = log;
        this.task = scheduler.task(TurnStep.FLUSH, this::afterChange);
        open(disk.recovered());
        if (!journal.member().name().equals(name)) {
            throw new OrreryException(
                    CONFLICT,
                    "the data directory has the log of the voter "
                            + journal.member().name() + ", and this agent is " + name
                            + ": use that --name, or another --data-dir");
        }
        if (settings.copied() && journal.bootstrap() == null) {
            journal.close(() -> {});
            open(List.of());
        } else if (settings.copied()) {
            journal.copied(true);
        }
        listen();
        BootstrapConfig stored = journal.bootstrap();
        soon(stored == null ? this::startWithoutLog : () -> join(stored));
    }

    private void open(List<byte[]> batches) {
        journal = new Journal(scheduler, disk, batches, new MemberId(name, random.nextLong() | 1), this::fail);
        discovery = new PeerDiscovery(services, journal, this::info, this::heard);
        bootstrap = new Bootstrap(services, discovery, settings, journal.member(), config -> {
            journal.adopt(config);
            join(config);
        });
    }

    private void listen() {
        services.rpc().serve(Topics.REQUEST, (caller, in) -> {
            LockRequest request = LockRequest.read(in);
            soon(() -> serve(caller, request));
        });
        services.rpc().serve(PeerDiscovery.EXCHANGE, (caller, in) -> {
            VoterInfo theirs = VoterInfo.read(caller.host(), in);
            soon(() -> discovery.serve(caller, theirs));
        });
        services.messenger().handle(PeerMessage.TOPIC, (sender, in) -> {
            PeerMessage message = PeerMessage.read(sender, in);
            soon(() -> receive(message));
        });
        services.broadcast().respond(Topics.SEARCH, (sender, in) -> {
            // Nothing else would show that the way to a searcher is stale, as it is after the searcher has restarted.
            soon(() -> services.messenger()
                    .deliver(
                            sender,
                            Topics.NEWS,
                            encode(status()),
                            Priority.CONTROL,
                            scheduler.now() + services.timing().quorumMillis()));
            return new byte[0];
        });
    }

    private void soon(Runnable action) {
        scheduler.soon(action);
        task.wake();
    }

    /** An old copy of a log is worse than none, so the voter carries on as one that has lost its log. */
    private void discardLog(Replica stale, String witness) {
        log.accept(
                Level.WARNING,
                name + " discards its log, which is an old copy: " + witness + " has heard of later writes");
        stale.stop();
        replica = null;
        journal.close(() -> {
            open(List.of());
            startWithoutLog();
        });
    }

    /** Runs after each message and each task of Raft's, and when a lease runs out. */
    private long afterChange() {
        logChangeOfRole();
        return replica == null
                ? Time.NEVER
                : replica.lead((host, turn) -> journal.whenDurable(() -> sendNews(host, turn)));
    }

    private VoterInfo info() {
        return new VoterInfo(
                journal.member(),
                journal.runs().latest().run(),
                role(),
                replica == null ? settings.voters() : replica.voters(),
                replica != null && replica.wasAdmitted(),
                journal.bootstrap());
    }

    private void startWithoutLog() {
        bootstrap.start();
        scheduler.after(services.timing().failoverMillis(), () -> {
            if (role() == VoterStatus.Role.STARTING) {
                log.accept(Level.WARNING, status().problem());
            }
        });
    }

    private void join(BootstrapConfig config) {
        if (failure == null) {
            replica = new Replica(
                    config,
                    services,
                    journal,
                    discovery,
                    task,
                    settings,
                    random.nextLong(),
                    line -> log.accept(Level.INFO, line));
        }
    }

    private void heard(VoterInfo other) {
        task.wake();
        if (journal.bootstrap() == null) {
            bootstrap.heard(other);
        }
    }

    private void receive(PeerMessage message) {
        String sender = message.from().name();
        if (message.toMember() != journal.member().id() || failure != null || !discovery.believes(sender)) {
            return;
        }
        if (journal.bootstrap() == null) {
            bootstrap.admittedTo(message.group());
        }
        if (replica != null && !replica.receive(message)) {
            discardLog(replica, sender);
        }
    }

    private void serve(Rpc.Caller caller, LockRequest request) {
        String sender = caller.host();
        if (request.operation() instanceof LockOperation.Unknown) {
            String reason = "the voter " + name
                    + " runs an older version, which does not know this request: upgrade the voters";
            send(caller, request.reply(new LockOutcome.Refused(OrreryException.Kind.UNAVAILABLE, reason)));
        } else if (request.operation() instanceof LockOperation.Replace replace
                && !replace.isAllowed(services.signer(), sender)) {
            String reason = "only an agent with an admin certificate may replace a voter, and " + sender + " has none";
            send(caller, request.reply(new LockOutcome.Refused(OrreryException.Kind.FORBIDDEN, reason)));
        } else if (replica != null && replica.leads() && !(request.operation() instanceof LockOperation.Probe)) {
            LockOperation operation =
                    services.signer().certified() ? request.operation().by(sender) : request.operation();
            Replica leader = replica;
            leader.serve(
                    caller,
                    operation,
                    request.seen(),
                    outcome -> sendWhenDurable(caller, request.reply(outcome, leader.position())));
        } else {
            send(caller, request.reply(status()));
        }
    }

    private VoterStatus.Role role() {
        if (failure != null) {
            return VoterStatus.Role.STOPPED;
        }
        return replica != null ? replica.role() : bootstrap.role();
    }

    private LockOutcome.Status status() {
        if (failure != null) {
            return new LockOutcome.Status(VoterStatus.Role.STOPPED, "", settings.voters(), failure);
        }
        return replica != null
                ? replica.status()
                : new LockOutcome.Status(bootstrap.role(), "", settings.voters(), bootstrap.problem());
    }

    private void sendWhenDurable(Rpc.Caller caller, LockReply reply) {
        journal.whenDurable(() -> send(caller, reply));
    }

    private void send(Rpc.Caller caller, LockReply reply) {
        services.rpc().reply(caller, reply::write);
    }

    private void sendNews(String host, LockOutcome news) {
        services.messenger().send(host, Topics.NEWS, encode(news));
    }

    private static byte[] encode(LockOutcome news) {
        ByteWriter out = new ByteWriter();
        news.write(out);
        return out.toByteArray();
    }

    /** After a failed write nobody knows what the disk holds, so only a restart, which reads it, can go on. */
    private void fail(String error) {
        task.wake();
        failure = journal.member().name() + " has stopped voting until it is restarted: " + error;
        if (replica != null) {
            replica.stop();
            replica = null;
        }
    }

    private void logChangeOfRole() {
        VoterStatus.Role role = role();
        if (role != loggedRole) {
            loggedRole = role;
            if (role.votes()) {
                log.accept(Level.INFO, role == VoterStatus.Role.LEADER ? "leads the voters" : "votes on locks");
            } else if (role != VoterStatus.Role.STARTING) {
                log.accept(Level.WARNING, status().problem());
            }
        }
    }
}
