package dev.orrery.protocol.services;

import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Step;
import dev.orrery.base.Time;
import dev.orrery.base.Timer;
import dev.orrery.protocol.catalog.SystemQuery;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.RequestHandler;
import dev.orrery.protocol.overlay.Scope;
import dev.orrery.protocol.overlay.mesh.Mesh;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.trust.Signer;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * What a service that is built on a node needs beyond its queries: timers, the built-in {@linkplain SystemQuery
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

    private final Membership membership;
    private final NodeContext context;
    private final Overlay overlay;
    private final SystemQueries systemQueries;
    private final Broadcast broadcast;

    private @Nullable Posts posts;

    public Platform(
            NodeContext context,
            Overlay overlay,
            Membership membership,
            SystemQueries systemQueries,
            Broadcast broadcast) {
        this.membership = membership;
        this.context = context;
        this.overlay = overlay;
        this.systemQueries = systemQueries;
        this.broadcast = broadcast;
        context.dispatcher.on(MessageType.POST, (from, in) -> posts().receive(from, in));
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
        return context.signer.certified();
    }

    public Signer signer() {
        return context.signer;
    }

    public RandomGenerator random() {
        return context.random;
    }

    public boolean joined() {
        return membership.joined();
    }

    /** Throws, with the reason, unless the node answers. */
    public void requireJoined() {
        membership.requireJoined();
    }

    /** Runs the action in the next poll. */
    public void soon(Runnable action) {
        context.scheduler.soon(action);
    }

    public Timer after(long millis, Runnable action) {
        return at(now() + millis, action);
    }

    public Timer at(long millis, Runnable action) {
        return context.scheduler.at(millis, action);
    }

    /** Runs the action in each turn, after the timers. */
    public void whenIdle(Runnable action) {
        context.scheduler.everyTurn(Step.FLUSH, () -> {
            action.run();
            return Time.NEVER;
        });
    }

    /** Runs the action in each turn before which the notices, the hub or the peers may have changed. */
    public void observe(Runnable action) {
        context.scheduler
                .task(Step.OBSERVE, () -> {
                    action.run();
                    return Time.NEVER;
                })
                .wokenBy(membership.changes());
    }

    /** One host that all who can reach each other soon agree on, at no cost. */
    public String hub() {
        return membership.hub();
    }

    /** By this host's tables; none until it has joined. */
    public Headcount headcount() {
        return membership.headcount();
    }

    /** Whether the cluster has other hosts, live or failed, and this one is in touch with none of them. */
    public boolean isCutOff() {
        return membership.isIsolated();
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
        return membership.peers();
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

    private void survey(Audience audience, RequestHandler question, Consumer<Responses> done) {
        // A host that is leaving drops its peers, so what it has gathered by then may be anything.
        Consumer<Reply> replied = reply -> soon(() -> done.accept(
                membership.joined()
                        ? Responses.of(audience.place(), reply)
                        : Responses.refused(membership.unavailable())));
        soon(() -> {
            if (!membership.joined()) {
                done.accept(Responses.refused(membership.unavailable()));
            } else {
                overlay.ask(new Scope(audience.place(), audience.isHost()), new Request.Ask(question), replied);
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
}
