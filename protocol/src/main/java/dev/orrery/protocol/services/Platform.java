package dev.orrery.protocol.services;

import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.catalog.SystemQuery;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.mesh.Mesh;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.trust.Signer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * What a service that is built on a {@link Node} needs beyond its queries: timers, the built-in {@linkplain SystemQuery
 * boards}, and questions that other hosts' services answer. Everything here is called, and calls back, on the node's
 * thread.
 */
public final class Platform {
    /** Begins the key of a service's own {@linkplain #post notice}, for which there is room whatever users have posted. */
    public static final String RESERVED = "#";

    /** Answers one topic's questions at once. A question can come twice, as it is put again when a relay seems dead. */
    public interface Responder {
        /** Null says nothing. May throw {@link MalformedException}. */
        byte @Nullable [] respond(String sender, ByteReader payload);
    }

    /** A task that has yet to run. */
    public interface Timer {
        /** Holds the place of one. */
        Timer NONE = () -> {};

        void cancel();
    }

    private final Node node;
    private final NodeContext context;
    private final Overlay overlay;
    private final SystemQueries systemQueries;
    private final Broadcast broadcast;
    private final Timers timers;
    private final List<Runnable> observers = new ArrayList<>(0);
    private final List<Runnable> finishers = new ArrayList<>(0);
    private @Nullable Posts posts;
    private long seenRevision;
    private boolean seenJoined;

    public Platform(Node node, NodeContext context, Overlay overlay, SystemQueries systemQueries, Broadcast broadcast) {
        this.node = node;
        this.context = context;
        this.overlay = overlay;
        this.systemQueries = systemQueries;
        this.broadcast = broadcast;
        this.timers = new Timers(context.time);
    }

    public String name() {
        return context.self.name();
    }

    /** A random number that tells this run of the host from its others, which may have had another disk. */
    public long run() {
        return context.instance;
    }

    /** The time of the poll or packet in hand. Between them it is stale, so begin a request with {@link #soon}. */
    public long now() {
        return context.now();
    }

    public Time time() {
        return context.time;
    }

    /** Whether the cluster has an authority. */
    public boolean certified() {
        return context.notary.certified();
    }

    public Signer notary() {
        return context.notary;
    }

    public RandomGenerator random() {
        return context.random;
    }

    public boolean joined() {
        return node.joined();
    }

    /** Throws, with the reason, unless the node answers. */
    public void requireJoined() {
        if (!node.joined()) {
            throw node.unavailable();
        }
    }

    /** Runs the action in the next poll. */
    public void soon(Runnable action) {
        timers.soon(action);
    }

    public Timer after(long millis, Runnable action) {
        return at(now() + millis, action);
    }

    public Timer at(long millis, Runnable action) {
        return timers.at(millis, action);
    }

    /** Runs the action in each poll, once no task is left. Tasks that it adds run in the same poll, and then it again. */
    public void whenIdle(Runnable action) {
        finishers.add(action);
    }

    /** Runs the action in each poll before which the boards, the hub or the peers may have changed. */
    public void observe(Runnable action) {
        observers.add(action);
    }

    /** One host that all who can reach each other soon agree on, at no cost. */
    public String hub() {
        return overlay.hub().orElse(name());
    }

    /** By this host's tables; none until it has joined. */
    public Headcount headcount() {
        return node.headcount();
    }

    /** Whether the cluster has other hosts, live or failed, and this one is in touch with none of them. */
    public boolean isCutOff() {
        Headcount hosts = headcount();
        return hosts.alive() + hosts.failed() != 1
                && (hosts.alive() == 0 || overlay.peers().isEmpty());
    }

    /** Logs a warning. The topic must be a constant; each gets a few lines a minute. */
    public void warn(String topic, String message) {
        context.log.warn(topic, message);
    }

    public boolean isMesh() {
        return overlay instanceof Mesh;
    }

    /** Whether an SQL condition that a peer sent holds on this host. */
    public boolean matches(String predicate) {
        return broadcast.matches(predicate);
    }

    /** A few other live hosts, the nearest first; in a mesh, all its neighbours. */
    public List<String> peers() {
        return overlay.peers().stream().map(Contact::name).toList();
    }

    /** Posts this host's value under a key, for as long as the host lives; null takes it down. */
    public void post(String key, @Nullable String value) {
        systemQueries.post(SystemQuery.LEAST, key, value);
    }

    /** The least value that any live host has posted under each key, from local tables. */
    public Map<String, String> least() {
        requireJoined();
        return systemQueries.read(SystemQuery.LEAST);
    }

    /** Has questions for a key enter this host's branches, and calls back once the other hosts know to. */
    public void enlist(String key, Consumer<Responses> done) {
        systemQueries.post(SystemQuery.PRESENT, key, "");
        survey(Audience.EVERYONE, broadcast.enlistment(key), done);
    }

    /** Lets a responder answer each host that enlists. The payload is the key, as text. */
    public void respondToEnlistments(Responder responder) {
        respond(Broadcast.ENLIST, responder);
    }

    public void withdraw(String key) {
        systemQueries.post(SystemQuery.PRESENT, key, null);
    }

    /** Messages to single hosts. */
    public Posts posts() {
        if (posts == null) {
            posts = new Posts(context, this);
        }
        return posts;
    }

    /** Any member can put such a question in the name of another. */
    public void respond(String topic, Responder responder) {
        broadcast.respond(topic, responder, false);
    }

    /**
     * The same for questions whose sender matters. Where there is an authority they are signed, which costs the sender
     * and each host that responds about a millisecond. The sender must have registered the topic in this way too.
     */
    public void respondToProven(String topic, Responder responder) {
        broadcast.respond(topic, responder, true);
    }

    /** Calls back exactly once, and never before it returns. */
    public void ask(Audience audience, String topic, byte[] payload, Consumer<Responses> done) {
        survey(audience, broadcast.question(audience, topic, payload), done);
    }

    private void survey(Audience audience, byte[] question, Consumer<Responses> done) {
        // A host that is leaving drops its peers, so what it has gathered by then may be anything.
        Consumer<Reply> replied = reply -> soon(() -> done.accept(
                node.joined() ? Responses.of(audience.place(), reply) : Responses.refused(node.unavailable())));
        soon(() -> {
            if (!node.joined()) {
                done.accept(Responses.refused(node.unavailable()));
            } else if (audience.isHost()) {
                overlay.surveyHost(audience.place(), question, replied);
            } else {
                overlay.surveyZone(audience.place(), question, replied);
            }
        });
    }

    @Nullable
    Address addressOfPeer(String name) {
        for (Contact peer : overlay.peers()) {
            if (peer.name().equals(name)) {
                return peer.address();
            }
        }
        return null;
    }

    public void poll() {
        if (hasNews()) {
            seenRevision = node.revision();
            seenJoined = node.joined();
            observers.forEach(Runnable::run);
        }
        do {
            timers.run();
            finishers.forEach(Runnable::run);
        } while (timers.dueAt() <= now());
    }

    public long dueAt() {
        return hasNews() ? now() : timers.dueAt();
    }

    private boolean hasNews() {
        return !observers.isEmpty() && (seenRevision != node.revision() || seenJoined != node.joined());
    }
}
