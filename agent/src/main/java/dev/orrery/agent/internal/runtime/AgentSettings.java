package dev.orrery.agent.internal.runtime;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.internal.join.SeedResolver;
import dev.orrery.agent.internal.net.AddressPolicy;
import dev.orrery.agent.internal.net.AddressSpec;
import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.net.LocalMachine;
import dev.orrery.agent.internal.net.LocalNetwork;
import dev.orrery.agent.internal.net.SystemNetwork;
import dev.orrery.agent.internal.net.UdpPort;
import dev.orrery.agent.internal.storage.ClusterStateFile;
import dev.orrery.agent.internal.storage.DataDirectory;
import dev.orrery.agent.internal.storage.DirectoryCheck;
import dev.orrery.agent.internal.storage.DirectoryMetadata;
import dev.orrery.agent.internal.storage.KeyFiles;
import dev.orrery.agent.internal.storage.Storage;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.MemoryBudget;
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
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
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
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What an {@code AgentBuilder} has been given, and what follows from that: the host's name, its address and its keys. */
public final class AgentSettings {
    /** For all the agents in this JVM that are given no budget. The rest of the heap is left to the application. */
    private static final MemoryBudget SHARED_MEMORY =
            new MemoryBudget(Runtime.getRuntime().maxMemory() / 4);

    final Class<?> logger;
    final SecureRandom random = new SecureRandom();
    public final List<HostPort> seeds = new ArrayList<>();
    public final Map<HostPort, Double> neighbors = new LinkedHashMap<>();
    public final List<ClusterKey> ring = new ArrayList<>();
    public final Map<String, Value> attributes = new HashMap<>();
    public final Set<String> voters = new TreeSet<>();
    public boolean voterWithoutDisk;
    public LocalNetwork network = new SystemNetwork();
    public AddressSpec bind = AddressSpec.parse("--bind", "127.0.0.1:0", network);
    public String cluster = "orrery";
    public @Nullable String name;
    public @Nullable String defaultName;
    public @Nullable Identity identity;
    public @Nullable AddressSpec advertise;
    public @Nullable Path dataDir;
    public Function<InetSocketAddress, DatagramPort> ports = UdpPort::bind;
    public @Nullable MeshConfig mesh;
    public MemoryBudget memory = SHARED_MEMORY;
    public long forgetAfterMillis = NodeConfig.DEFAULT_FORGET_AFTER_MILLIS;
    public long failureTimeoutMillis = NodeConfig.DEFAULT_FAILURE_TIMEOUT_MILLIS;
    public long pushBytesPerSecond = NodeConfig.DEFAULT_PUSH_BYTES_PER_SECOND;

    /** @param logger the class under whose name the agent logs */
    public AgentSettings(Class<?> logger) {
        this.logger = logger;
    }

    /** The keys that an agent with these settings would use now. */
    public List<ClusterKey> currentKeys() {
        return currentKeys(givenKeys());
    }

    /** Throws what a start would, without binding a port or locking the data directory. */
    public void check() {
        checkPeers();
        String host = hostName();
        checkVoter(host);
        Node.checkAttributes(attributes);
        AddressPolicy policy = addressPolicy();
        // The port may be one that is yet to be picked.
        config(host, policy.advertised(policy.choose(List.of()), SeedResolver.DEFAULT_PORT), false, memory);
        currentKeys(givenKeys());
        // If this process holds the directory, this is a reload, which reports for itself the settings that need a
        // restart.
        if (dataDir != null && !DataDirectory.isHeldHere(dataDir)) {
            checkFor(dataDir, existingKeys()).check();
        }
    }

    /** Whether the cluster has removed the keys that the agent is given, by what the data directory remembers. */
    public boolean hasStaleKeys() {
        List<ClusterKey> given = givenKeys();
        return Collections.disjoint(given, currentKeys(given))
                || (existingKeys().isEmpty()
                        && given.equals(storedState().catalog().ring(List.of())));
    }

    void checkPeers() {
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

    void checkVoter(String host) {
        if (voters.contains(host) && dataDir == null && !voterWithoutDisk) {
            throw new OrreryException(BAD_INPUT, host + " is a voter, so it needs a data directory for its log");
        }
    }

    private List<ClusterKey> givenKeys() {
        return givenKeys(stored(Storage.KEY_FILE), !namedPeers().isEmpty());
    }

    /** A founder that has lost its key file goes on with the keys that were installed since, if there are any. */
    List<ClusterKey> givenKeys(Optional<Path> keyFile, boolean joining) {
        List<ClusterKey> known = ring.isEmpty() && stored(Storage.KEY_FILE).isEmpty()
                ? storedState().catalog().ring(List.of())
                : ring;
        return known.isEmpty() ? KeyFiles.storedOrNew(keyFile, joining) : List.copyOf(known);
    }

    /** The given keys, after the installs and removals that the data directory remembers. */
    private List<ClusterKey> currentKeys(List<ClusterKey> given) {
        if (dataDir == null || checkFor(dataDir, given).match() == DirectoryCheck.Match.UNPROVEN) {
            return given;
        }
        List<ClusterKey> current = storedState().catalog().ring(given);
        return current.isEmpty() ? given : current;
    }

    /** The given keys, or none if the agent would generate one. */
    List<ClusterKey> existingKeys() {
        return ring.isEmpty() && stored(Storage.KEY_FILE).isEmpty() ? List.of() : givenKeys();
    }

    public List<HostPort> namedPeers() {
        return List.copyOf(mesh == null ? seeds : neighbors.keySet());
    }

    private StoredState storedState() {
        return stored(Storage.STATE_FILE).map(ClusterStateFile::readState).orElse(StoredState.EMPTY);
    }

    private DirectoryCheck checkFor(Path directory, List<ClusterKey> keys) {
        return new DirectoryCheck(directory, agentIdentity(), keys, storedState());
    }

    DirectoryMetadata.AgentIdentity agentIdentity() {
        boolean named = name != null || identity != null;
        return new DirectoryMetadata.AgentIdentity(
                cluster,
                named || defaultName != null ? hostName() : "",
                named,
                DirectoryMetadata.authorityOf(identity));
    }

    /** Makes handshake probes. It copies the settings, since the builder may go on to change them for other agents. */
    public BiFunction<Address, List<ClusterKey>, HandshakeProbe> handshakes(String host) {
        int mode = NodeContext.mode(mesh);
        String clusterName = cluster;
        Identity own = identity;
        return (target, keys) -> new HandshakeProbe(
                target, host, random.nextLong(), mode, new NoiseCrypto(keys, clusterName, random), Signer.of(own));
    }

    private Optional<Path> stored(String file) {
        return Optional.ofNullable(dataDir).map(path -> path.resolve(file)).filter(Files::exists);
    }

    NodeConfig config(String host, InetSocketAddress advertised, boolean joining, MemoryBudget ownPart) {
        return NodeConfig.builder(host, Address.of(advertised))
                .memory(ownPart)
                .joining(joining)
                .mesh(mesh)
                .identity(identity)
                .forgetAfterMillis(forgetAfterMillis)
                .failureTimeoutMillis(failureTimeoutMillis)
                .pushBytesPerSecond(pushBytesPerSecond)
                .build();
    }

    public String hostName() {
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

    public AddressPolicy addressPolicy() {
        return new AddressPolicy(bind, advertise, network);
    }
}
