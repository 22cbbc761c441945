package dev.orrery.agent;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.lang.System.Logger.Level.WARNING;

import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.join.ClusterVerifier;
import dev.orrery.agent.internal.join.SeedResolver;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.services.LocalAnswers;
import dev.orrery.agent.internal.services.AnswerFeeds;
import dev.orrery.agent.internal.services.AnswerKey;
import dev.orrery.agent.internal.services.CoordinationService;
import dev.orrery.agent.internal.storage.Storage;
import dev.orrery.api.AgentStats;
import dev.orrery.api.Answer;
import dev.orrery.api.Connectivity;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Roster;
import dev.orrery.api.Staleness;
import dev.orrery.api.StandingQuery;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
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
    private static final long LEAVE_MILLIS = 3_000;

    private final String name;
    private final String address;
    private final EventLoop loop;
    private final Storage storage;
    private final WorkerPool workers;
    private final SeedResolver seeds;
    private final AgentLog log;
    private final Locks locks;
    private final @Nullable ClusterVerifier verifier;
    private final LocalAnswers answers;
    private final AnswerFeeds watches;
    private final CoordinationService service;
    private final AtomicBoolean closed = new AtomicBoolean();

    Agent(
            String name,
            String address,
            EventLoop loop,
            Storage storage,
            WorkerPool workers,
            SeedResolver seeds,
            AgentLog log,
            Locks locks,
            @Nullable ClusterVerifier verifier) {
        this.verifier = verifier;
        this.name = name;
        this.address = address;
        this.loop = loop;
        this.storage = storage;
        this.workers = workers;
        this.seeds = seeds;
        this.log = log;
        this.locks = locks;
        this.answers = new LocalAnswers(loop);
        this.watches = new AnswerFeeds(loop, workers, log);
        this.service = new CoordinationService(loop, workers, log, storage.ballotFile());
    }

    public static AgentBuilder builder() {
        return new AgentBuilder();
    }

    /** A new cluster key. Whoever has it is a full member, so keep it as you would a password. */
    public static String newKey() {
        return ClusterKey.generate(new SecureRandom()).encode();
    }

    public String name() {
        return name;
    }

    /** The {@code host:port} that others give to {@link AgentBuilder#join}. */
    public String address() {
        return address;
    }

    /** Whether the agent has reached its cluster, and so answers. */
    public boolean isJoined() {
        return loop.isJoined();
    }

    /** Why the agent cannot answer, such as a wrong key; empty once it has joined. */
    public Optional<String> problem() {
        if (loop.isJoined()) {
            return Optional.empty();
        }
        Optional<String> obstacle = loop.blockedReason();
        if (obstacle.isPresent()) {
            return obstacle;
        }
        if (loop.crashes().isFailing()) {
            return fault();
        }
        return loop.call(node -> node.joined()
                ? Optional.empty()
                : node.problem().or(() -> Optional.of("the agent has not reached a peer yet")));
    }

    /**
     * What went wrong inside the agent, such as a bug or a lack of memory, if its own work is failing or did so in the last
     * 15 seconds. It takes no lock, so a health check can ask it.
     */
    public Optional<String> fault() {
        return loop.crashes().recent(EventLoop.nowMillis());
    }

    /** Whether this agent has lost most of its fleet. It asks nobody and takes no lock, so a health check can ask it. */
    public Connectivity connectivity() {
        return loop.connectivity();
    }

    /** The same for a caller that waits to act on a failure: the agent asks the fleet, to end its checking sooner. */
    public Connectivity confirmConnectivity() {
        loop.tell(node -> node.connectivity(true));
        return connectivity();
    }

    /** Lets an agent from {@link AgentBuilder#startPaused} join. Repeating it is harmless. */
    public void resume() {
        loop.resume();
    }

    /** The cluster's size and this agent's traffic. It asks nobody, so it may be polled. */
    public AgentStats stats() {
        return loop.stats();
    }

    /**
     * Replaces what {@link AgentBuilder#set} and {@link AgentBuilder#join} gave, as a restart with the new values would: a
     * stored attribute gives way only to a start-up value that has changed.
     */
    public void reconfigure(Map<String, ? extends @Nullable Object> attributes, List<String> join) {
        List<HostPort> addresses = join.stream().map(SeedResolver::parse).toList();
        storage.restate(valuesOf(attributes), changes -> loop.set(changes, Staleness.NONE));
        tidy();
        seeds.replace(addresses);
    }

    /** Waits until the agent has joined, or throws with the reason why it has not. */
    public void awaitJoined(Duration timeout) {
        if (!loop.awaitJoined(CoordinationService.millis(timeout))) {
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
        loop.set(Map.of(name, valueOf(name, value)), Staleness.NONE);
    }

    /** Sets several attributes, so that no answer shows some of the changes without the others. */
    public void set(Map<String, ? extends @Nullable Object> changes) {
        set(changes, Staleness.NONE);
    }

    /** The same, with a time to live or a tolerance. Both last until the next write of the attribute. */
    public void set(Map<String, ? extends @Nullable Object> changes, Staleness staleness) {
        loop.set(valuesOf(changes), staleness);
    }

    /** Like {@link #set(Map)}, but first writes the changes to the data directory, if there is one. */
    public void store(Map<String, ? extends @Nullable Object> changes) {
        store(changes, Staleness.NONE);
    }

    /** A time to live keeps running while the agent is down. */
    public void store(Map<String, ? extends @Nullable Object> changes, Staleness staleness) {
        Map<String, Value> values = valuesOf(changes);
        loop.read(node -> {
            node.check(values);
            return values;
        });
        storage.store(values, staleness, () -> loop.set(values, staleness));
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
        Query query = question.compile();
        return answer(node -> node.query(query, question.zone(), question.consistency()));
    }

    /** Runs a query, and answers with a row for each of its states: the pass, what it holds and its size. */
    public Answer explain(Question question) {
        Query query = question.compile();
        return answer(node -> node.explain(query, question.zone(), question.consistency()));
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
        loop.ask(node -> node.uninstall(name));
    }

    public List<StandingQuery> queries() {
        loop.awaitFirstJoin();
        awaitJoined(Duration.ZERO);
        return loop.read(Node::queries);
    }

    /** A standing query's answer for the whole cluster, from local tables. It includes this host's own changes. */
    public Answer get(String name) {
        return get(name, ROOT);
    }

    /** The answer for one zone: from local tables if this host is in it, and otherwise by asking that zone. */
    public Answer get(String name, String zone) {
        return answers.get(new AnswerKey(name, zone));
    }

    /**
     * An answer whose hosts were all read at most so long before this call. Local tables cannot show that, so it asks
     * every host, unless this agent has done so recently enough.
     */
    public Answer get(String name, String zone, Duration maxAge) {
        if (maxAge.isNegative()) {
            throw new OrreryException(BAD_INPUT, "a maximum age cannot be negative");
        }
        return answer(node -> node.get(name, zone, CoordinationService.millis(maxAge)));
    }

    /** For threads that must not block: what {@link #get} would give, if nothing has changed since it last ran. */
    public Optional<Answer> peek(String name, String zone) {
        return Optional.ofNullable(answers.peek(new AnswerKey(name, zone)));
    }

    /**
     * Gives the listener a standing query's answer now and at each change, until the subscription or agent closes. While
     * this agent is {@linkplain #connectivity cut off} the last good answer stands, and the listener's {@code failed} says so.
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
        if (answers.peek(key) == null) {
            answers.read(key);
        }
        return watches.subscribe(key, partial, listener);
    }

    /** The live and failed hosts of a zone; {@code "/"} is the whole cluster. */
    public Roster members(String zone) {
        return loop.ask(node -> node.members(zone));
    }

    /** Stops counting a failed host, or the failed hosts of a zone. */
    public void forget(String name) {
        loop.ask(node -> node.forget(name));
    }

    /** The cluster's keys and revocations. */
    public AgentTrust trust() {
        return new AgentTrust(loop);
    }

    /** The leader, neighbours and programs of an agent in a mesh. Refused in a cluster of zones. */
    public AgentMesh mesh() {
        loop.read(Node::mesh);
        return new AgentMesh(loop, seeds, storage, workers, log);
    }

    /** Elections, votes, barriers, multicast, location, placement, remote calls and invariants. */
    public Coordinator coordinator() {
        return new Coordinator(this, service);
    }

    /** Locks that one holder in the cluster has at a time. */
    public Locks locks() {
        return locks;
    }

    /** Leaves the cluster, so that this host is not counted as failed, and ends every thread of the agent. */
    @Override
    public void close() {
        stop(true);
    }

    /** Nobody asked for this write, so a full disk is no reason to refuse anything. */
    void tidy() {
        try {
            storage.tidy();
        } catch (OrreryException e) {
            log.log(
                    WARNING,
                    "a stored attribute that has given way or expired may return at a restart: " + e.getMessage());
        }
    }

    /** Returns whether they are other keys than it had. */
    boolean rekey(ClusterVerifier.Given next) {
        if (verifier == null) {
            throw new OrreryException(BAD_INPUT, "an agent with no data directory takes other keys only at its start");
        }
        return verifier.rekey(next, () -> loop.tell(node -> node.givenKeys(next.keys())));
    }

    Optional<Path> keyFile() {
        return storage.keyFile().filter(Files::exists);
    }

    public EventLoop loop() {
        return loop;
    }

    LocalAnswers answers() {
        return answers;
    }

    DatagramPort port() {
        return loop.port();
    }

    void stop(boolean farewell) {
        if (closed.getAndSet(true)) {
            return;
        }
        // An interrupted thread is the usual one to close an agent, and must still be able to wait for the farewell.
        boolean interrupted = Thread.interrupted();
        watches.stop();
        seeds.stop();
        log.guard("closing the locks", locks::close);
        log.guard("closing the coordinator", service::close);
        tidy();
        try {
            if (farewell && loop.isJoined()) {
                loop.ask(Node::leave, LEAVE_MILLIS);
            }
        } catch (OrreryException e) {
            log.log(WARNING, "peers may count this host as failed: " + e.getMessage());
        } finally {
            loop.stop();
            log.flush();
            workers.close();
            storage.close();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    static Value valueOf(String name, @Nullable Object value) {
        try {
            return Value.of(value);
        } catch (IllegalArgumentException e) {
            throw new OrreryException(BAD_INPUT, "cannot set " + name + ": " + e.getMessage());
        }
    }

    private static Map<String, Value> valuesOf(Map<String, ? extends @Nullable Object> changes) {
        Map<String, Value> values = new HashMap<>();
        changes.forEach((name, value) -> {
            if (values.put(Names.attribute(name), valueOf(name, value)) != null) {
                throw new OrreryException(BAD_INPUT, name + " is set twice: attribute names ignore case");
            }
        });
        return values;
    }

    private Answer answer(Function<Node, CompletableFuture<Reading>> request) {
        return Errors.checked(loop.ask(request)::answer);
    }

    private void define(String name, Question question, boolean replace) {
        Query query = Errors.checked(() -> Query.compile(question.sql(), Limits.STANDING, question.parameters(), null));
        loop.ask(node -> node.install(name, query, replace));
    }
}
