package dev.orrery.coordination.locks.voter;

import static dev.orrery.protocol.OrreryException.Kind.CONFLICT;

import dev.orrery.coordination.locks.VoterStatus;
import dev.orrery.coordination.locks.wire.Operation;
import dev.orrery.coordination.locks.wire.Outcome;
import dev.orrery.coordination.locks.wire.Reply;
import dev.orrery.coordination.locks.wire.Request;
import dev.orrery.coordination.locks.wire.Timers;
import dev.orrery.coordination.locks.wire.Topics;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.OrreryException;
import dev.orrery.protocol.Posts;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Makes a node one of the voters that grant locks. It lives on the node's thread. */
public final class Voter {
    private static final long WARN_AFTER_MILLIS = 15_000;

    /**
     * A voter's settings.
     *
     * @param voters the names of them all, this host's among them. Once they have met, their log says who they are.
     * @param wallMillis read once, when the voters first meet. Fences start from it, so that they go on rising even if
     *     every log is lost.
     * @param seed no two voters, nor two runs of one, may share it
     */
    public record Settings(List<String> voters, LongSupplier wallMillis, long seed) {
        public Settings {
            voters = voters.stream().sorted().toList();
        }
    }

    private final Posts posts;
    private final Timers timers = new Timers();
    private final Settings settings;
    private final SplittableRandom random;
    private final BiConsumer<Level, String> log;
    private final Journal journal;
    private final RollCall roll;
    private final Founding founding;
    private @Nullable Replica replica;
    private @Nullable String failure;
    private VoterStatus.Role loggedRole = VoterStatus.Role.STARTING;

    /** Throws {@link MalformedException} if the disk holds something that no voter wrote. */
    public Voter(Node node, Settings settings, Disk disk, BiConsumer<Level, String> log) {
        this.posts = node.posts();
        this.settings = settings;
        this.random = new SplittableRandom(settings.seed());
        this.log = log;
        this.journal = new Journal(disk, new Seat(node.name(), random.nextLong() | 1));
        if (!journal.seat().name().equals(node.name())) {
            throw new OrreryException(
                    CONFLICT,
                    "the data directory has the log of the voter "
                            + journal.seat().name() + ", and this agent is " + node.name()
                            + ": use that --name, or another --data-dir");
        }
        this.roll = new RollCall(posts, timers, journal, settings.voters(), this::role, this::heard);
        this.founding = new Founding(node, timers, roll, settings, journal.seat(), charter -> {
            journal.adopt(charter);
            join(charter);
        });
        posts.handle(Topics.REQUEST, (sender, bytes) -> {
            Request request = Request.decode(bytes);
            timers.soon(() -> serve(sender, request));
        });
        posts.handle(RaftLink.TOPIC, (sender, bytes) -> {
            RaftLink.Letter letter = RaftLink.Letter.decode(sender, bytes);
            timers.soon(() -> receive(letter));
        });
        node.handle(Topics.SEARCH, (sender, bytes) -> timers.soon(() -> send(sender, Reply.unasked(standing()))));
        Charter stored = journal.charter();
        timers.soon(stored == null ? this::startBlank : () -> join(stored));
        node.attach(this::poll);
    }

    private long poll(long nowMillis) {
        long due = timers.poll(nowMillis);
        if (replica != null) {
            long expiry = replica.lead((host, turn) -> sendWhenDurable(host, Reply.unasked(turn)));
            due = Math.min(expiry, timers.poll(nowMillis));
        }
        journal.write(timers, this::fail);
        logChangeOfRole();
        return due;
    }

    private void startBlank() {
        founding.start();
        timers.at(timers.now() + WARN_AFTER_MILLIS, () -> {
            if (role() == VoterStatus.Role.STARTING) {
                log.accept(Level.WARNING, standing().problem());
            }
        });
    }

    private void join(Charter charter) {
        replica = new Replica(charter, posts, timers, journal, roll, random.nextLong());
    }

    private void heard(Presence presence) {
        if (journal.charter() == null) {
            founding.heard(presence);
        }
    }

    private void receive(RaftLink.Letter letter) {
        if (letter.toSeat() != journal.seat().id() || failure != null) {
            return;
        }
        if (journal.charter() == null) {
            founding.admittedTo(letter.group());
        }
        if (replica != null) {
            replica.receive(letter);
        }
    }

    private void serve(String sender, Request request) {
        if (replica != null && replica.leads() && !(request.operation() instanceof Operation.Probe)) {
            replica.serve(request.operation(), outcome -> sendWhenDurable(sender, request.reply(outcome)));
        } else {
            send(sender, request.reply(standing()));
        }
    }

    private VoterStatus.Role role() {
        if (failure != null) {
            return VoterStatus.Role.STOPPED;
        }
        return replica != null ? replica.role() : founding.role();
    }

    private Outcome.Standing standing() {
        if (failure != null) {
            return new Outcome.Standing(VoterStatus.Role.STOPPED, "", settings.voters(), failure);
        }
        return replica != null
                ? replica.standing()
                : new Outcome.Standing(founding.role(), "", settings.voters(), founding.problem());
    }

    private void sendWhenDurable(String host, Reply reply) {
        journal.whenDurable(() -> send(host, reply));
    }

    private void send(String host, Reply reply) {
        posts.tell(host, Topics.REPLY, reply.encode());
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
