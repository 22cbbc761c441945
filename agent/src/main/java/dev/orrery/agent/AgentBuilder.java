package dev.orrery.agent;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.internal.concurrent.SuspendedTime;
import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.diagnostics.Doctor;
import dev.orrery.agent.internal.diagnostics.Finding;
import dev.orrery.agent.internal.diagnostics.ReachabilityProbe;
import dev.orrery.agent.internal.join.ClusterProbe;
import dev.orrery.agent.internal.join.ClusterVerifier;
import dev.orrery.agent.internal.join.LoadBalancedSeeds;
import dev.orrery.agent.internal.join.SeedResolver;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.net.LocalMachine;
import dev.orrery.agent.internal.net.UdpPort;
import dev.orrery.agent.internal.services.CoordinationService;
import dev.orrery.agent.internal.services.Voting;
import dev.orrery.agent.internal.storage.ClusterFiles;
import dev.orrery.agent.internal.storage.DataDirectory;
import dev.orrery.agent.internal.storage.DirectoryCheck;
import dev.orrery.agent.internal.storage.DirectoryMetadata;
import dev.orrery.agent.internal.storage.IdentityFiles;
import dev.orrery.agent.internal.storage.KeyFiles;
import dev.orrery.agent.internal.storage.Storage;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.mesh.Mesh;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.HandshakeProbe;
import dev.orrery.protocol.transport.NoiseCrypto;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.protocol.trust.Signer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** An agent's settings. All are optional: with none, it founds a cluster of its own on loopback and uses no disk. */
public final class AgentBuilder {
    private static final int DEFAULT_PORT = SeedResolver.DEFAULT_PORT;
    private static final int MAX_VOTERS = 7;

    private final SecureRandom random = new SecureRandom();
    private final List<HostPort> seeds = new ArrayList<>();
    private final Map<HostPort, Double> neighbors = new LinkedHashMap<>();
    private final List<ClusterKey> ring = new ArrayList<>();
    private final Map<String, Value> attributes = new HashMap<>();
    private final Set<String> voters = new TreeSet<>();
    private boolean voterWithoutDisk;
    private HostPort bind = new HostPort("127.0.0.1", 0);
    private String cluster = "orrery";
    private @Nullable String name;
    private @Nullable String defaultName;
    private @Nullable Identity identity;
    private @Nullable String advertise;
    private @Nullable Path dataDir;
    private @Nullable Network network;
    private @Nullable MeshConfig mesh;
    private long forgetAfterMillis = NodeConfig.DEFAULT_FORGET_AFTER_MILLIS;
    private long pushBytesPerSecond = NodeConfig.DEFAULT_PUSH_BYTES_PER_SECOND;

    AgentBuilder() {}

    /** This host's place in the tree of zones, such as {@code /eu/ams/web1}. The default is unique. */
    public AgentBuilder name(String name) {
        this.name = Names.host(name);
        return this;
    }

    /**
     * The name to take if neither {@link #name} nor an identity gives one, such as the machine's. Unlike those, it may change
     * from one start to the next without the {@linkplain #dataDir data directory} being refused as another host's.
     */
    public AgentBuilder defaultName(String name) {
        defaultName = Names.host(name);
        return this;
    }

    /** The UDP address to listen on. The default, a free port on loopback, reaches only this machine. */
    public AgentBuilder bind(String address) {
        bind = HostPort.parse(address, DEFAULT_PORT);
        return this;
    }

    /** The address that peers should use, where it is not the bound one. Without a port, it has the bound port. */
    public AgentBuilder advertise(String address) {
        HostPort.parse(address, DEFAULT_PORT);
        advertise = address;
        return this;
    }

    /** Adds members to reach the cluster through. A name stands for all its addresses, and is resolved anew. */
    public AgentBuilder join(String... addresses) {
        for (String address : addresses) {
            seeds.add(SeedResolver.parse(address));
        }
        return this;
    }

    /** Has the agent talk only to its neighbours, and fold answers toward an elected leader. */
    public AgentBuilder mesh(MeshConfig settings) {
        mesh = settings;
        return this;
    }

    /** Names a neighbour in a mesh. A link that either end names works both ways. */
    public AgentBuilder neighbor(String address) {
        neighbors.put(SeedResolver.parse(address), Mesh.NO_COST);
        return this;
    }

    /** The same, with the link's length. If both ends give one, the greater counts. */
    public AgentBuilder neighbor(String address, double cost) {
        neighbors.put(SeedResolver.parse(address), AgentMesh.checkedCost(cost));
        return this;
    }

    /** Adds a key from {@link Agent#newKey}. The agent speaks with the first key added, and accepts them all. */
    public AgentBuilder key(String key) {
        ring.addAll(KeyFiles.parse(key, "the key"));
        return this;
    }

    /** Adds the keys in a file, one a line. */
    public AgentBuilder keyFile(Path file) {
        ring.addAll(KeyFiles.read(file));
        return this;
    }

    /** A certificate and its key, from an {@link Authority}. It names the host. Every agent of a cluster has one, or none. */
    public AgentBuilder identity(String text) {
        identity = IdentityFiles.ofHost(IdentityFiles.parse(text, "the identity"));
        return this;
    }

    public AgentBuilder identityFile(Path file) {
        identity = IdentityFiles.ofHost(IdentityFiles.read(file, "the identity"));
        return this;
    }

    /** Keeps clusters apart even if they share a key. The default is {@code orrery}. */
    public AgentBuilder cluster(String name) {
        if (name.isBlank()) {
            throw new OrreryException(BAD_INPUT, "the cluster's name is empty");
        }
        cluster = name;
        return this;
    }

    /**
     * Where standing queries, known peers and {@linkplain Agent#store stored attributes} outlive a restart. It belongs to one
     * host of one cluster, and any other is refused.
     */
    public AgentBuilder dataDir(Path directory) {
        dataDir = directory;
        return this;
    }

    /**
     * Names the agents that grant {@linkplain Agent#locks locks}: three or five, and the same on each of them. One that
     * is named needs a {@link #dataDir}. Other agents may leave this out, and then look for the voters when they need to.
     */
    public AgentBuilder voters(String... names) {
        for (String voter : names) {
            voters.add(Names.host(voter));
        }
        if (voters.size() > MAX_VOTERS) {
            throw new OrreryException(BAD_INPUT, "there can be at most " + MAX_VOTERS + " voters; three is usual");
        }
        return this;
    }

    /** For tests and demonstrations: lets a voter run with no data directory, and lose its log whenever it stops. */
    public AgentBuilder voterWithoutDisk() {
        voterWithoutDisk = true;
        return this;
    }

    /** An attribute that the host has from its first moment in the cluster. */
    public AgentBuilder set(String name, @Nullable Object value) {
        attributes.put(Names.attribute(name), Agent.valueOf(name, value));
        return this;
    }

    /** How long a failed host is counted as failed. The default is a day. */
    public AgentBuilder forgetAfter(Duration time) {
        forgetAfterMillis = CoordinationService.millis(time);
        return this;
    }

    /** The ceiling on what this agent sends to spread changes. Past it, changes are merged and sent less often. */
    public AgentBuilder pushBytesPerSecond(long ceiling) {
        pushBytesPerSecond = ceiling;
        return this;
    }

    /** For tests and demonstrations: puts the agent on a network that can be split, or that has no sockets. */
    public AgentBuilder network(Network shared) {
        network = shared;
        return this;
    }

    /** Starts the agent, which joins in the background and keeps trying for as long as it runs. */
    public Agent start() {
        Agent agent = startPaused();
        agent.resume();
        return agent;
    }

    /** Starts an agent that does not join until {@link Agent#resume}, so that attributes can be set before any answer has it. */
    public Agent startPaused() {
        checkPeers();
        Map<String, Value> initial = Map.copyOf(attributes);
        Storage storage = dataDir == null ? new Storage.None(initial) : new Storage.OnDisk(dataDir, initial);
        DatagramPort port = null;
        try {
            port = bind(network, bind.resolve());
            return assemble(storage, port);
        } catch (RuntimeException | Error e) {
            if (port != null) {
                port.close();
            }
            storage.close();
            throw e;
        }
    }

    /** Throws what {@link #start} would for these settings. It binds no port, and neither takes nor changes the data directory. */
    public void check() {
        checkPeers();
        String host = hostName();
        checkVoter(host);
        Node.checkAttributes(attributes);
        // The port may be one that is yet to be picked.
        config(host, advertised(new HostPort(bind.host(), DEFAULT_PORT).resolve()), false);
        currentKeys(givenKeys());
        // A reload checks the settings of an agent that runs here, and says itself which of them take a restart.
        if (dataDir != null && !DataDirectory.isHeldHere(dataDir)) {
            checkFor(dataDir, keysAtHand()).check();
        }
    }

    /**
     * Gives a running agent these settings' keys, as a restart would, and returns whether they are others than it had. If it
     * has never had any of them, it first asks its seeds and peers, and throws unless they are its cluster's.
     */
    public boolean reloadKeys(Agent running) {
        List<ClusterKey> keys =
                ring.isEmpty() ? running.keyFile().map(KeyFiles::read).orElse(List.of()) : List.copyOf(ring);
        return !keys.isEmpty() && running.rekey(new ClusterVerifier.Given(keys, namedPeers()));
    }

    /** Whether the cluster has removed the keys that the agent is given, by what the data directory remembers. */
    public boolean hasStaleKeys() {
        List<ClusterKey> given = givenKeys();
        return Collections.disjoint(given, currentKeys(given))
                || (keysAtHand().isEmpty()
                        && given.equals(storedState().catalog().ring(List.of())));
    }

    /**
     * Finds out why an agent with these settings does not join or is not reached, by shaking hands with its seeds and its
     * peers. It joins nothing, and takes some seconds if any is silent.
     *
     * @param running the agent that was started with these settings; null if none is running
     */
    public List<Finding> diagnose(@Nullable Agent running) {
        check();
        String host = running != null ? running.name() : hostName();
        List<ClusterKey> keys = currentKeys(givenKeys());
        InetSocketAddress bound = bind.resolve();
        BiFunction<Address, List<ClusterKey>, HandshakeProbe> handshakes = handshakes(host);
        ReachabilityProbe prober = new ReachabilityProbe(bound.getAddress(), target -> handshakes.apply(target, keys));
        Doctor doctor;
        try (UdpPort like = UdpPort.bind(new InetSocketAddress(bound.getAddress(), 0))) {
            doctor = new Doctor(prober, bound, like::canReach, mesh != null);
        }
        List<HostPort> peers = namedPeers();
        return running != null ? doctor.ofRunning(running, peers) : doctor.ofStopped(host, this::advertised, peers);
    }

    private void checkPeers() {
        if (mesh == null && !neighbors.isEmpty()) {
            throw new OrreryException(
                    BAD_INPUT, "only an agent in a mesh has neighbours: add mesh(MeshConfig.DEFAULT)");
        }
        if (mesh != null && !seeds.isEmpty()) {
            throw new OrreryException(BAD_INPUT, "an agent in a mesh has no seeds: give --neighbor in place of --join");
        }
        if (neighbors.size() > Mesh.MAX_NEIGHBORS) {
            throw new OrreryException(BAD_INPUT, "an agent can name at most " + Mesh.MAX_NEIGHBORS + " neighbours");
        }
    }

    private void checkVoter(String host) {
        if (voters.contains(host) && dataDir == null && !voterWithoutDisk) {
            throw new OrreryException(BAD_INPUT, host + " is a voter, so it needs a data directory for its log");
        }
    }

    private List<ClusterKey> givenKeys() {
        return givenKeys(stored(Storage.KEY_FILE), !namedPeers().isEmpty());
    }

    /** A founder that has lost its key file goes on with the keys that were installed since, if there are any. */
    private List<ClusterKey> givenKeys(Optional<Path> keyFile, boolean joining) {
        List<ClusterKey> known = ring.isEmpty() && stored(Storage.KEY_FILE).isEmpty()
                ? storedState().catalog().ring(List.of())
                : ring;
        return known.isEmpty() ? KeyFiles.storedOrNew(keyFile, joining) : List.copyOf(known);
    }

    /** The keys that it would speak with, after the changes that the data directory remembers. */
    private List<ClusterKey> currentKeys(List<ClusterKey> given) {
        if (dataDir == null || checkFor(dataDir, given).match() == DirectoryCheck.Match.UNPROVEN) {
            return given;
        }
        List<ClusterKey> current = storedState().catalog().ring(given);
        return current.isEmpty() ? given : current;
    }

    /** None if the agent would make one. */
    private List<ClusterKey> keysAtHand() {
        return ring.isEmpty() && stored(Storage.KEY_FILE).isEmpty() ? List.of() : givenKeys();
    }

    private List<HostPort> namedPeers() {
        return List.copyOf(mesh == null ? seeds : neighbors.keySet());
    }

    private StoredState storedState() {
        return stored(Storage.STATE_FILE).flatMap(ClusterFiles::readState).orElse(StoredState.EMPTY);
    }

    private DirectoryCheck checkFor(Path directory, List<ClusterKey> keys) {
        return new DirectoryCheck(directory, agentIdentity(), keys, storedState());
    }

    private DirectoryMetadata.AgentIdentity agentIdentity() {
        boolean named = name != null || identity != null;
        return new DirectoryMetadata.AgentIdentity(
                cluster,
                named || defaultName != null ? hostName() : "",
                named,
                DirectoryMetadata.authorityOf(identity));
    }

    /** It keeps the settings as they are now, since the builder may go on to start other agents. */
    private BiFunction<Address, List<ClusterKey>, HandshakeProbe> handshakes(String host) {
        int mode = NodeContext.mode(mesh);
        String clusterName = cluster;
        Identity own = identity;
        return (target, keys) -> new HandshakeProbe(
                target, host, random.nextLong(), mode, new NoiseCrypto(keys, clusterName, random), Signer.of(own));
    }

    private static DatagramPort bind(@Nullable Network network, InetSocketAddress address) {
        return network == null ? UdpPort.bind(address) : network.bind(address);
    }

    private Optional<Path> stored(String file) {
        return Optional.ofNullable(dataDir).map(path -> path.resolve(file)).filter(Files::exists);
    }

    private NodeConfig config(String host, InetSocketAddress advertised, boolean joining) {
        return NodeConfig.builder(host, Address.of(advertised))
                .joining(joining)
                .mesh(mesh)
                .identity(identity)
                .forgetAfterMillis(forgetAfterMillis)
                .pushBytesPerSecond(pushBytesPerSecond)
                .build();
    }

    private Agent assemble(Storage storage, DatagramPort port) {
        String host = hostName();
        checkVoter(host);
        Map<HostPort, Double> peers = new LinkedHashMap<>(mesh == null ? Map.of() : storage.neighbors());
        peers.putAll(neighbors);
        seeds.forEach(seed -> peers.put(seed, Mesh.NO_COST));
        InetSocketAddress advertised = advertised(port.address());
        NodeConfig config = config(host, advertised, !peers.isEmpty());
        StoredState state = storage.state();
        if (storage instanceof Storage.OnDisk disk) {
            disk.checkFor(agentIdentity(), keysAtHand()).check();
        }
        List<ClusterKey> keys = givenKeys(storage.keyFile(), !peers.isEmpty());
        WorkerPool workers = new WorkerPool(host);
        AgentLog log = new AgentLog(host, workers);
        Network shared = network;
        InetSocketAddress anyPort = new InetSocketAddress(port.address().getAddress(), 0);
        ClusterProbe probe = new ClusterProbe(handshakes(host), () -> bind(shared, anyPort));
        ClusterVerifier check = storage instanceof Storage.OnDisk disk
                ? new ClusterVerifier(disk, agentIdentity(), new ClusterVerifier.Given(keys, namedPeers()), probe, log)
                : null;
        List<Long> formerKeyIds = check == null ? List.of() : check.begin(port);
        EventLoop loop = new EventLoop(port, storage, workers, log, effects -> {
            Node node = new Node(
                    config, new NoiseCrypto(keys, formerKeyIds, cluster, random), random.nextLong(), state, effects);
            storage.restore(node);
            return node;
        });
        if (check != null) {
            loop.blockWhile(check::unverifiedReason);
        }
        if (voters.contains(host)) {
            Voting.start(List.copyOf(voters), storage.lockLog().orElse(null), storage.isCopy(), loop, workers, log);
        }
        Locks locks = new Locks(loop, workers, List.copyOf(voters), new SuspendedTime()::totalMillis, log);
        SeedResolver resolver = new SeedResolver(peers, mesh != null, port, loop, workers, log);
        // It reads files that may be refused, so it comes before any thread.
        Agent agent = new Agent(
                host, HostPort.of(advertised).toString(), loop, storage, workers, resolver, log, locks, check);
        if (check != null) {
            check.started();
        }
        agent.tidy();
        if (mesh == null && !seeds.isEmpty()) {
            resolver.searchBehindLoadBalancers(new LoadBalancedSeeds(
                    host, probe, () -> storage.state().catalog().ring(check == null ? keys : check.keys())));
        }
        resolver.start();
        workers.start("gossip", () -> {
            if (check != null) {
                check.awaitVerification(port, loop);
            }
            loop.run();
        });
        return agent;
    }

    private String hostName() {
        if (name != null) {
            return name;
        }
        if (identity != null) {
            return identity.certificate().name();
        }
        if (defaultName != null) {
            return defaultName;
        }
        return Names.host(LocalMachine.name() + "-" + HexFormat.of().toHexDigits(random.nextLong(), 12));
    }

    private InetSocketAddress advertised(InetSocketAddress bound) {
        if (advertise != null) {
            InetSocketAddress given = HostPort.parse(advertise, bound.getPort()).resolve();
            if (given.getAddress().isAnyLocalAddress() || given.getPort() == 0) {
                throw new OrreryException(
                        BAD_INPUT, "cannot advertise " + advertise + ": give an address that peers can send to");
            }
            return given;
        }
        InetAddress own = bound.getAddress();
        try {
            return own.isAnyLocalAddress()
                    ? new InetSocketAddress(
                            LocalMachine.reachableAddress(own, mesh == null ? seeds : List.copyOf(neighbors.keySet())),
                            bound.getPort())
                    : bound;
        } catch (OrreryException severalAddresses) {
            if (mesh == null) {
                throw severalAddresses;
            }
            // In a mesh the address is only shown: neighbours answer wherever a packet came from.
            return bound;
        } catch (IOException e) {
            throw new OrreryException(
                    UNAVAILABLE, "cannot list this machine's addresses (" + e.getMessage() + "): give --advertise");
        }
    }
}
