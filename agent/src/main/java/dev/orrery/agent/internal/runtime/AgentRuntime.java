package dev.orrery.agent.internal.runtime;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static java.lang.System.Logger.Level.WARNING;

import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.concurrent.SuspendedTime;
import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.join.ClusterProbe;
import dev.orrery.agent.internal.join.ClusterVerifier;
import dev.orrery.agent.internal.join.LoadBalancedSeeds;
import dev.orrery.agent.internal.join.SeedResolver;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.net.BoundPort;
import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.services.AnswerFeeds;
import dev.orrery.agent.internal.services.AnswerKey;
import dev.orrery.agent.internal.services.CoordinationService;
import dev.orrery.agent.internal.services.LocalAnswers;
import dev.orrery.agent.internal.services.LockService;
import dev.orrery.agent.internal.services.Voting;
import dev.orrery.agent.internal.storage.KeyFiles;
import dev.orrery.agent.internal.storage.Storage;
import dev.orrery.api.AgentStats;
import dev.orrery.api.Answer;
import dev.orrery.api.Connectivity;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Staleness;
import dev.orrery.api.StandingQuery;
import dev.orrery.api.Value;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.mesh.Mesh;
import dev.orrery.protocol.queries.AttributeChanges;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.NoiseCrypto;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The parts of one running agent. It starts them in order, and stops them in order. */
public final class AgentRuntime {
    private static final long LEAVE_MILLIS = Node.MAX_LEAVE_MILLIS + 2_000;

    public final String name;

    public final Storage storage;
    public final HostMemory memory;
    public final WorkerPool workers;
    public final AgentLog log;
    public final EventLoop loop;
    public final SeedResolver seeds;
    public final AddressFollower addresses;
    public final LocalAnswers answers;
    public final AnswerFeeds feeds;
    public final CoordinationService coordination;
    public final LockService locks;

    private final ClusterProbe probe;
    private final List<ClusterKey> startKeys;

    /** Null if there is no data directory. */
    private final @Nullable ClusterVerifier verifier;

    private final AtomicBoolean closed = new AtomicBoolean();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    /** Reads and checks every file, and starts no thread of the agent's own, so it may still refuse. */
    private AgentRuntime(AgentSettings settings, Storage storage, BoundPort bound, MemoryBudget budget) {
        DatagramPort port = bound.port;
        this.storage = storage;
        name = settings.hostName();
        settings.checkVoter(name);
        boolean mesh = settings.mesh != null;
        Map<HostPort, Double> peers = new LinkedHashMap<>(mesh ? storage.neighbors() : Map.of());
        peers.putAll(settings.neighbors);
        settings.seeds.forEach(seed -> peers.put(seed, Mesh.NO_COST));

        NodeConfig config = settings.config(name, bound.advertised(), !peers.isEmpty(), budget);
        memory = config.hostMemory();
        StoredState state = storage.state();
        if (storage instanceof Storage.OnDisk disk) {
            disk.checkFor(settings.agentIdentity(), settings.existingKeys()).check();
        }
        List<ClusterKey> keys = settings.givenKeys(storage.keyFile(), !peers.isEmpty());
        startKeys = keys;
        workers = new WorkerPool(name);
        log = new AgentLog(settings.logger, name, workers);
        Function<InetSocketAddress, DatagramPort> ports = settings.ports;

        probe = new ClusterProbe(
                settings.handshakes(name),
                () -> ports.apply(new InetSocketAddress(port.address().getAddress(), 0)));
        ClusterVerifier.Given given = new ClusterVerifier.Given(keys, settings.namedPeers());
        verifier = storage instanceof Storage.OnDisk disk
                ? new ClusterVerifier(disk, settings.agentIdentity(), given, probe, workers, log)
                : null;
        List<Long> formerKeyIds = verifier == null ? List.of() : verifier.begin(port);
        NoiseCrypto crypto = new NoiseCrypto(
                verifier == null ? keys : verifier.keys(), formerKeyIds, settings.cluster, settings.random);
        loop = new EventLoop(port, storage, workers, log, (disk, environment) -> {
            Node node = new Node(config, crypto, settings.random.nextLong(), state, disk, environment);
            storage.restore(node);
            return node;
        });
        seeds = new SeedResolver(peers, mesh, port, loop, workers, log);
        addresses = new AddressFollower(bound, mesh, loop, seeds, log);
        loop.blockWhile(this::blockedReason);
        List<String> voters = List.copyOf(settings.voters);
        if (voters.contains(name)) {
            Voting.start(voters, storage.lockLog().orElse(null), storage.isCopy(), loop, workers, log);
        }
        locks = new LockService(loop, voters, SuspendedTime.OF_THIS_MACHINE::totalMillis);
        answers = new LocalAnswers(loop, memory);
        feeds = new AnswerFeeds(loop, memory, workers, log);
        coordination = new CoordinationService(loop, memory, workers, log, storage.ballotFile());
    }

    /** Starts an agent whose loop is paused. If that fails, the port, the data directory and its memory are released. */
    public static AgentRuntime start(AgentSettings settings) {
        settings.checkPeers();
        Map<String, Value> initial = Map.copyOf(settings.attributes);
        Path directory = settings.dataDir;
        Storage storage = directory == null ? new Storage.None(initial) : new Storage.OnDisk(directory, initial);
        MemoryBudget budget = settings.memory.part(settings.memory.capacityBytes());
        BoundPort bound = null;
        try {
            bound = BoundPort.bind(
                    settings.addressPolicy(), settings.namedPeers(), SeedResolver.DEFAULT_PORT, settings.ports);
            AgentRuntime runtime = new AgentRuntime(settings, storage, bound, budget);
            runtime.startThreads(settings.mesh == null && !settings.seeds.isEmpty());
            return runtime;
        } catch (RuntimeException | Error e) {
            if (bound != null) {
                bound.port.close();
            }
            storage.close();
            budget.detach();
            throw e;
        }
    }

    /** Why the agent cannot answer; empty once it has joined. */
    public Optional<String> problem() {
        if (loop.isJoined()) {
            return Optional.empty();
        }
        return loop.fault()
                .or(loop::blockedReason)
                .or(() -> loop.call(node -> node.joined()
                        ? Optional.empty()
                        : node.problem().or(() -> Optional.of("the agent has not reached a peer yet"))));
    }

    /** Why peers cannot reach the agent at the address that it advertises; empty unless that is known. Takes no lock. */
    public Optional<String> unreachableReason() {
        return addresses.lost().or(loop::unreachableReason);
    }

    public AgentStats stats() {
        return loop.read(node -> {
            Headcount count = node.headcount();
            return new AgentStats(
                    count.alive(),
                    count.failed(),
                    loop.ageMillis(),
                    node.rowsHeld(),
                    node.queryNames().size(),
                    node.backlog(),
                    loop.port().sent(),
                    loop.port().received());
        });
    }

    /**
     * The agent's connectivity, for a caller that waits to act on a failure. The agent asks the fleet, to find out
     * sooner.
     */
    public Connectivity confirmConnectivity() {
        loop.tell(node -> node.connectivity(true));
        return loop.connectivity();
    }

    /**
     * Asks every host now.
     *
     * @param keeping grows by the size of the compiled query and of the answer
     */
    public Answer query(
            String sql,
            List<Value> parameters,
            Reservation keeping,
            BiFunction<Node, Query, CompletableFuture<Reading>> request) {
        // On every host, now() is this host's time of day.
        Query query = compile(() -> Query.compile(sql, Limits.ONE_OFF, parameters, Instant.now()), keeping);
        Reading reading = loop.ask(node -> request.apply(node, query));
        return Errors.checked(() -> reading.answer(keeping));
    }

    /** @param keeping grows by the size of their SQL */
    public List<StandingQuery> queries(Reservation keeping) {
        requireJoined();
        return loop.read(node -> memory.run("the list of standing queries", keeping, node::queries));
    }

    public List<String> queryNames() {
        requireJoined();
        return loop.read(Node::queryNames);
    }

    private void requireJoined() {
        loop.awaitFirstJoin();
        problem().ifPresent(reason -> {
            throw new OrreryException(OrreryException.Kind.UNAVAILABLE, reason);
        });
    }

    /** Compiles a user's SQL on the caller's thread, within the budget. */
    public Query compile(Supplier<Query> compiler, Reservation keeping) {
        return Errors.checked(() -> memory.run("this query", keeping, compiler));
    }

    /** For threads that must not block: a standing query's answer, if nothing has changed since it was last read. */
    public Optional<Answer> peek(String query, String zone) {
        return Optional.ofNullable(answers.peek(new AnswerKey(query, zone)));
    }

    /**
     * Replaces the start-up attributes and the seeds, as a restart with the new ones would. A stored attribute is
     * overridden only by a start-up value that has changed.
     */
    public void reconfigure(Map<String, ? extends @Nullable Object> attributes, List<String> join) {
        List<HostPort> addresses = join.stream().map(SeedResolver::parse).toList();
        storage.restate(
                AttributeChanges.of(attributes).values(),
                changes -> loop.set(AttributeChanges.of(changes), Staleness.NONE));
        tidyStorage();
        seeds.replace(addresses);
    }

    /**
     * Takes the keys of other settings, as a restart would, and returns whether they differ from the present ones. It first
     * asks its seeds and peers about each key that it has never had, and uses only those that are its cluster's.
     */
    public boolean reloadKeys(AgentSettings settings) {
        List<ClusterKey> keys = settings.ring.isEmpty()
                ? storage.keyFile().filter(Files::exists).map(KeyFiles::read).orElse(List.of())
                : List.copyOf(settings.ring);
        if (keys.isEmpty()) {
            return false;
        }
        if (verifier == null) {
            throw new OrreryException(BAD_INPUT, "an agent with no data directory takes other keys only at its start");
        }
        loop.requireRunning();
        return verifier.rekey(new ClusterVerifier.Given(keys, settings.namedPeers()));
    }

    /** Completes when the agent has closed, or fails when it crashes. */
    public CompletionStage<Void> whenStopped() {
        return stopped.minimalCompletionStage();
    }

    /** @param leave whether to tell the cluster, so that it does not count this host as failed */
    public void close(boolean leave) {
        if (closed.getAndSet(true)) {
            return;
        }
        // The thread that closes an agent has often been interrupted, and must still be able to wait for the leave.
        boolean interrupted = Thread.interrupted();
        if (!loop.hasCrashed()) {
            feeds.stop();
        }
        stopLookups();
        log.guard("closing the locks", locks::close);
        log.guard("closing the coordinator", coordination::close);
        tidyStorage();
        try {
            if (leave && loop.isJoined()) {
                loop.ask(Node::leave, LEAVE_MILLIS);
            }
        } catch (OrreryException e) {
            log.log(WARNING, "peers may count this host as failed: " + e.getMessage());
        } finally {
            loop.stop();
            log.flush();
            workers.close();
            storage.close();
            memory.budget().detach();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
            if (!loop.hasCrashed()) {
                stopped.complete(null);
            }
        }
    }

    private Optional<String> blockedReason() {
        Optional<String> awaited = addresses.awaited();
        return awaited.isPresent() || verifier == null ? awaited : verifier.unverifiedReason();
    }

    private void startThreads(boolean hasSeeds) {
        loop.onCrash(reason -> {
            stopLookups();
            workers.execute(() -> stopped.completeExceptionally(reason));
        });
        if (verifier != null) {
            verifier.started(keys -> loop.tell(node -> node.givenKeys(keys)));
        }
        tidyStorage();
        if (hasSeeds) {
            seeds.searchBehindLoadBalancers(new LoadBalancedSeeds(
                    name, probe, () -> storage.state().catalog().ring(verifier == null ? startKeys : verifier.keys())));
        }
        seeds.start();
        addresses.start(workers);
        workers.start("gossip", () -> {
            addresses.awaitAddress();
            if (verifier != null) {
                verifier.awaitVerification(loop.port(), loop);
            }
            loop.run();
        });
    }

    /** Ends the threads that resolve seeds, follow addresses and ask about unused keys. It takes no lock, so a crash may call it. */
    private void stopLookups() {
        seeds.stop();
        addresses.stop();
        if (verifier != null) {
            verifier.stop();
        }
    }

    /** Drops stored attributes that were overridden or have expired. Nobody asked for that, so a failure is only logged. */
    private void tidyStorage() {
        try {
            if (!loop.hasCrashed()) {
                storage.tidy();
            }
        } catch (OrreryException e) {
            log.log(
                    WARNING,
                    "a stored attribute that has given way or expired may return at a restart: " + e.getMessage());
        }
    }
}
