package dev.orrery.coordination.locks.voter;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;

import dev.orrery.api.OrreryException;
import dev.orrery.api.VoterStatus;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;
import dev.orrery.base.Timer;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
import dev.orrery.coordination.locks.wire.LockReply;
import dev.orrery.coordination.locks.wire.LockRequest;
import dev.orrery.coordination.locks.wire.Topics;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.Messenger;
import dev.orrery.protocol.services.Platform;
import dev.orrery.protocol.services.Rpc;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Makes a node one of the voters that grant locks. It lives on the node's thread. */
public final class Voter {
    private static final long WARN_AFTER_MILLIS = 15_000;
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
     */
    public record Settings(
            List<String> voters, LongSupplier wallMillis, long seed, boolean copied, int snapshotEntries) {
        public Settings(List<String> voters, LongSupplier wallMillis, long seed) {
            this(voters, wallMillis, seed, false);
        }

        public Settings(List<String> voters, LongSupplier wallMillis, long seed, boolean copied) {
            this(voters, wallMillis, seed, copied, SNAPSHOT_ENTRIES);
        }

        public Settings {
            voters = voters.stream().sorted().toList();
        }
    }

    private final Node node;
    private final Disk disk;
    private final Messenger posts;
    private final Platform platform;
    private final Settings settings;
    private final SplittableRandom random;
    private final BiConsumer<Level, String> log;
    private final PeerDiscovery roll;
    private Journal journal;
    private Founding founding;
    private @Nullable Replica replica;
    private @Nullable String failure;
    private Timer alarm = Timer.NONE;
    private long wakeAtMillis = Time.NEVER;
    private VoterStatus.Role loggedRole = VoterStatus.Role.STARTING;

    /** Throws {@link MalformedException} if the disk holds something that no voter wrote. */
    public Voter(Node node, Settings settings, Disk disk, BiConsumer<Level, String> log) {
        this.node = node;
        this.disk = disk;
        this.platform = node.platform();
        this.posts = platform.posts();
        this.settings = settings;
        this.random = new SplittableRandom(settings.seed());
        this.log = log;
        this.journal = newJournal(disk.recovered());
        if (!journal.seat().name().equals(node.name())) {
            throw new OrreryException(
                    CONFLICT,
                    "the data directory has the log of the voter "
                            + journal.seat().name() + ", and this agent is " + node.name()
                            + ": use that --name, or another --data-dir");
        }
        if (settings.copied() && journal.bootstrap() == null) {
            journal.close(() -> {});
            journal = newJournal(List.of());
        } else if (settings.copied()) {
            journal.copied(true);
        }
        this.roll = new PeerDiscovery(
                platform,
                () -> journal,
                () -> replica != null && replica.wasSeated(),
                this::voters,
                this::role,
                this::heard);
        this.founding = newFounding();
        platform.services().rpc().serve(Topics.REQUEST, (caller, in) -> {
            LockRequest request = LockRequest.read(in);
            platform.soon(() -> serve(caller, request));
        });
        posts.handle(PeerMessage.TOPIC, (sender, in) -> {
            PeerMessage message = PeerMessage.read(sender, in);
            platform.soon(() -> receive(message));
        });
        platform.respond(Topics.SEARCH, (sender, in) -> {
            platform.soon(() -> sendNews(sender, standing()));
            return new byte[0];
        });
        BootstrapConfig stored = journal.bootstrap();
        platform.soon(stored == null ? this::startBlank : () -> join(stored));
        platform.whenIdle(this::poll);
    }

    private Journal newJournal(List<byte[]> batches) {
        return new Journal(
                platform.scheduler(), disk, batches, new MemberId(node.name(), random.nextLong() | 1), this::fail);
    }

    private Founding newFounding() {
        return new Founding(node, roll, settings, journal.seat(), bootstrap -> {
            journal.adopt(bootstrap);
            join(bootstrap);
        });
    }

    /** An old copy of a log is worse than none, so the voter carries on as one that has lost its log. */
    private void discardLog(Replica stale, String witness) {
        log.accept(
                Level.WARNING,
                node.name() + " discards its log, which is an old copy: " + witness + " has heard of later writes");
        stale.stop();
        replica = null;
        journal.close(() -> {
            journal = newJournal(List.of());
            founding = newFounding();
            startBlank();
        });
    }

    private void poll() {
        long due = replica == null
                ? Time.NEVER
                : replica.lead((host, turn) -> journal.whenDurable(() -> sendNews(host, turn)));
        if (due < wakeAtMillis || wakeAtMillis <= platform.now()) {
            alarm.cancel();
            wakeAtMillis = due;
            alarm = platform.at(due, () -> {});
        }

        logChangeOfRole();
    }

    private List<String> voters() {
        return replica == null ? settings.voters() : replica.voters();
    }

    private void startBlank() {
        founding.start();
        platform.after(WARN_AFTER_MILLIS, () -> {
            if (role() == VoterStatus.Role.STARTING) {
                log.accept(Level.WARNING, standing().problem());
            }
        });
    }

    private void join(BootstrapConfig bootstrap) {
        if (failure == null) {
            replica = new Replica(
                    bootstrap,
                    platform,
                    journal,
                    roll,
                    settings.snapshotEntries(),
                    random.nextLong(),
                    line -> log.accept(Level.INFO, line));
        }
    }

    private void heard(Presence presence) {
        if (journal.bootstrap() == null) {
            founding.heard(presence);
        }
    }

    private void receive(PeerMessage message) {
        String sender = message.from().name();
        if (message.toSeat() != journal.seat().id() || failure != null || !roll.believes(sender)) {
            return;
        }
        if (journal.bootstrap() == null) {
            founding.admittedTo(message.group());
        }
        if (replica != null && !replica.receive(message)) {
            discardLog(replica, sender);
        }
    }

    private void serve(Rpc.Caller caller, LockRequest request) {
        String sender = caller.host();
        if (request.operation() instanceof LockOperation.Replace replace
                && !replace.isAllowed(platform.signer(), sender)) {
            String reason = "only an agent with an admin certificate may replace a voter, and " + sender + " has none";
            send(caller, request.reply(new LockOutcome.Refused(OrreryException.Kind.FORBIDDEN, reason)));
        } else if (replica != null && replica.leads() && !(request.operation() instanceof LockOperation.Probe)) {
            LockOperation operation = platform.certified() ? request.operation().by(sender) : request.operation();
            Replica leader = replica;
            leader.serve(
                    operation,
                    request.seen(),
                    outcome -> sendWhenDurable(caller, request.reply(outcome, leader.position())));
        } else {
            send(caller, request.reply(standing()));
        }
    }

    private VoterStatus.Role role() {
        if (failure != null) {
            return VoterStatus.Role.STOPPED;
        }
        return replica != null ? replica.role() : founding.role();
    }

    private LockOutcome.Standing standing() {
        if (failure != null) {
            return new LockOutcome.Standing(VoterStatus.Role.STOPPED, "", settings.voters(), failure);
        }
        return replica != null
                ? replica.standing()
                : new LockOutcome.Standing(founding.role(), "", settings.voters(), founding.problem());
    }

    private void sendWhenDurable(Rpc.Caller caller, LockReply reply) {
        journal.whenDurable(() -> send(caller, reply));
    }

    private void send(Rpc.Caller caller, LockReply reply) {
        platform.services().rpc().reply(caller, reply::write);
    }

    private void sendNews(String host, LockOutcome news) {
        ByteWriter out = new ByteWriter();
        news.write(out);
        posts.send(host, Topics.NEWS, out.toByteArray());
    }

    /** After a failed write nobody knows what the disk holds, so only a restart, which reads it, can go on. */
    private void fail(String error) {
        failure = journal.seat().name() + " has stopped voting until it is restarted: " + error;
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
                log.accept(Level.WARNING, standing().problem());
            }
        }
    }
}
