package dev.orrery.agent;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.util.Objects.requireNonNull;

import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.runtime.AgentRuntime;
import dev.orrery.agent.internal.services.AnswerFeeds;
import dev.orrery.agent.internal.services.AnswerKey;
import dev.orrery.api.AgentStats;
import dev.orrery.api.Answer;
import dev.orrery.api.Connectivity;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Roster;
import dev.orrery.api.Staleness;
import dev.orrery.api.StandingQuery;
import dev.orrery.api.Value;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Names;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.queries.AttributeChanges;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * One member of a cluster, inside this JVM.
 *
 * <pre>{@code
 * try (Agent agent = Agent.builder().bind("0.0.0.0:7460").key(key).join("10.0.0.5:7460").start()) {
 *     agent.set("role", "web");
 *     Answer roles = agent.query("SELECT role, count(*) AS n FROM hosts GROUP BY role");
 *     agent.install("size", "SELECT count(*) FROM hosts");
 *     agent.watch("size", answer -> System.out.println(answer.rows()));
 * }
 * }</pre>
 *
 * <p>Any thread may call any method. Every refusal is an {@link OrreryException}. In the agent's first three seconds a
 * request waits for it to join; after that, an agent that has not joined refuses at once and says why.
 */
public final class Agent implements AutoCloseable {
    private static final String ROOT = "/";

    private final AgentRuntime runtime;
    private final EventLoop loop;
    private final Locks locks;

    Agent(AgentRuntime runtime) {
        this.runtime = runtime;
        this.loop = runtime.loop;
        this.locks = new Locks(loop, runtime.locks, runtime.workers, runtime.log);
    }

    public static AgentBuilder builder() {
        return new AgentBuilder();
    }

    /** A new cluster key. Whoever has it is a full member, so keep it as you would a password. */
    public static String newKey() {
        return ClusterKey.generate(new SecureRandom()).encode();
    }

    public String name() {
        return runtime.name;
    }

    /** The {@code host:port} that others give to {@link AgentBuilder#join}. It changes if the agent follows a change of the machine's addresses. */
    public String address() {
        return runtime.addresses.address();
    }

    /** Whether the agent has reached its cluster, and so answers. */
    public boolean isJoined() {
        return loop.isJoined();
    }

    /** Why the agent cannot answer, such as a wrong key; empty once it has joined. */
    public Optional<String> problem() {
        return runtime.problem();
    }

    /**
     * Why the agent has crashed, if it has. An agent whose own work throws, because of a bug or a lack of memory, stops for
     * good: close it and start another. This takes no lock, so a health check can ask it.
     */
    public Optional<String> fault() {
        return loop.fault();
    }

    /**
     * Completes when the agent has been closed. If the agent {@linkplain #fault crashes} first, it fails with the
     * reason.
     */
    public CompletionStage<Void> whenStopped() {
        return runtime.whenStopped();
    }

    /** Whether this agent has lost most of its fleet. It asks nobody and takes no lock, so a health check can ask it. */
    public Connectivity connectivity() {
        return loop.connectivity();
    }

    /** Lets an agent from {@link AgentBuilder#startPaused} join. Repeating it is harmless. */
    public void resume() {
        loop.resume();
    }

    /** The cluster's size and this agent's traffic. It asks nobody, so it may be polled. */
    public AgentStats stats() {
        return runtime.stats();
    }

    /** Waits until the agent has joined, or throws with the reason why it has not. */
    public void awaitJoined(Duration timeout) {
        if (!loop.awaitJoined(MonotonicClock.millis(timeout))) {
            problem().ifPresent(reason -> {
                throw new OrreryException(UNAVAILABLE, reason);
            });
        }
    }

    /**
     * Sets an attribute in memory: a boolean, number, string, list, map or {@link Value}; null removes it. It is cheap
     * enough to call on every change, because only the latest value is spread.
     */
    public void set(String name, @Nullable Object value) {
        loop.set(AttributeChanges.of(name, value), Staleness.NONE);
    }

    /** Sets several attributes, so that no answer shows some of the changes without the others. */
    public void set(Map<String, ? extends @Nullable Object> changes) {
        set(changes, Staleness.NONE);
    }

    /** The same, with a time to live or a tolerance. Both last until the next write of the attribute. */
    public void set(Map<String, ? extends @Nullable Object> changes, Staleness staleness) {
        loop.set(AttributeChanges.of(changes), staleness);
    }

    /** Like {@link #set(Map)}, but first writes the changes to the data directory, if there is one. */
    public void store(Map<String, ? extends @Nullable Object> changes) {
        store(changes, Staleness.NONE);
    }

    /** A time to live keeps running while the agent is down. */
    public void store(Map<String, ? extends @Nullable Object> changes, Staleness staleness) {
        AttributeChanges checked = AttributeChanges.of(changes);
        // Refuse what does not fit before writing it to disk.
        loop.read(node -> {
            node.check(checked);
            return checked;
        });
        runtime.storage.store(checked.values(), requireNonNull(staleness), () -> loop.set(checked, staleness));
    }

    /** This host's attributes, by name. */
    public Map<String, Value> attributes() {
        return Collections.unmodifiableMap(loop.read(node -> new TreeMap<>(node.attributes())));
    }

    /** Asks every host now. */
    public Answer query(String sql) {
        return query(sql, ROOT);
    }

    public Answer query(String sql, String zone) {
        return query(Question.of(sql).inZone(zone));
    }

    public Answer query(Question question) {
        return answer(question, (node, query) -> node.query(query, question.zone(), question.consistency()));
    }

    /** Runs a query, and answers with a row for each of its states: the pass, what it holds and its size. */
    public Answer explain(Question question) {
        return answer(question, (node, query) -> node.explain(query, question.zone(), question.consistency()));
    }

    /**
     * Installs a standing query on every host. Repeating it is harmless; other SQL under its name is refused.
     *
     * @param parameters values for the SQL's {@code ?}s
     */
    public void install(String name, String sql, @Nullable Object... parameters) {
        define(name, Question.of(sql, parameters), false);
    }

    /** Installs a standing query, in place of any that has its name. */
    public void replace(String name, String sql, @Nullable Object... parameters) {
        define(name, Question.of(sql, parameters), true);
    }

    public void uninstall(String name) {
        requireNonNull(name);
        loop.ask(node -> node.uninstall(name));
    }

    public List<StandingQuery> queries() {
        try (Reservation held = runtime.memory.open()) {
            return runtime.queries(held);
        }
    }

    /** A standing query's answer for the whole cluster, from local tables. It includes this host's own changes. */
    public Answer get(String name) {
        return get(name, ROOT);
    }

    /** The answer for one zone: from local tables if this host is in it, and otherwise by asking that zone. */
    public Answer get(String name, String zone) {
        return runtime.answers.get(new AnswerKey(name, zone));
    }

    /**
     * An answer for which every host was read at most {@code maxAge} before this call. Local tables cannot prove that,
     * so it asks every host, unless this agent has done so recently enough.
     */
    public Answer get(String name, String zone, Duration maxAge) {
        requireNonNull(name);
        requireNonNull(zone);
        if (maxAge.isNegative()) {
            throw new OrreryException(BAD_INPUT, "a maximum age cannot be negative");
        }
        Reading reading = loop.ask(node -> node.get(name, zone, MonotonicClock.millis(maxAge)));
        return Errors.checked(reading::answer);
    }

    /**
     * Gives the listener a standing query's answer now and at each change, until the subscription or agent closes.
     * While this agent is {@linkplain #connectivity cut off} the last good answer stands, and the listener's {@code
     * failed} says so.
     */
    public Subscription watch(String name, AnswerListener listener) {
        return watch(name, ROOT, listener);
    }

    public Subscription watch(String name, String zone, AnswerListener listener) {
        return subscribe(name, zone, false, listener);
    }

    /** Like {@link #watch}, but gives every answer, however few hosts this agent reaches. */
    public Subscription watchPartial(String name, String zone, AnswerListener listener) {
        return subscribe(name, zone, true, listener);
    }

    private Subscription subscribe(String name, String zone, boolean partial, AnswerListener listener) {
        AnswerKey key = new AnswerKey(name, Names.zone(zone));
        // An unknown query or zone is refused here, where the caller sees it, rather than through the listener.
        if (runtime.answers.peek(key) == null) {
            runtime.answers.read(key);
        }
        AnswerFeeds.Callbacks callbacks =
                new AnswerFeeds.Callbacks(listener::changed, listener::failed, listener::ended);
        return runtime.feeds.subscribe(key, partial, callbacks)::cancel;
    }

    /** The live and failed hosts of a zone; {@code "/"} is the whole cluster. */
    public Roster members(String zone) {
        requireNonNull(zone);
        return loop.ask(node -> node.members(zone));
    }

    /** Stops counting a failed host, or the failed hosts of a zone. */
    public void forget(String name) {
        requireNonNull(name);
        loop.ask(node -> node.forget(name));
    }

    /** The cluster's keys and revocations. */
    public AgentTrust trust() {
        return new AgentTrust(loop);
    }

    /** The leader, neighbours and programs of an agent in a mesh. Refused in a cluster of zones. */
    public AgentMesh mesh() {
        loop.read(Node::mesh);
        return new AgentMesh(loop, runtime.seeds, runtime.storage, runtime.workers, runtime.log);
    }

    /** Elections, votes, barriers, multicast, location, placement, remote calls and invariants. */
    public Coordinator coordinator() {
        return new Coordinator(this, runtime.coordination);
    }

    /** Locks that one holder in the cluster has at a time. */
    public Locks locks() {
        return locks;
    }

    /** Leaves the cluster, so that this host is not counted as failed, and ends every thread of the agent. */
    @Override
    public void close() {
        runtime.close(true);
    }

    AgentRuntime runtime() {
        return runtime;
    }

    private Answer answer(Question question, BiFunction<Node, Query, CompletableFuture<Reading>> request) {
        try (Reservation held = runtime.memory.open()) {
            return runtime.query(question.sql(), question.parameters(), held, request);
        }
    }

    private void define(String name, Question question, boolean replace) {
        requireNonNull(name);
        try (Reservation held = runtime.memory.open()) {
            Query query = runtime.compile(
                    () -> Query.compile(question.sql(), Limits.STANDING, question.parameters(), null), held);
            loop.ask(node -> node.install(name, query, replace));
        }
    }
}
