package dev.orrery.agent;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.agent.internal.join.SeedResolver;
import dev.orrery.agent.internal.net.AddressSpec;
import dev.orrery.agent.internal.runtime.AgentRuntime;
import dev.orrery.agent.internal.runtime.AgentSettings;
import dev.orrery.agent.internal.storage.IdentityFiles;
import dev.orrery.agent.internal.storage.KeyFiles;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.OrreryException;
import dev.orrery.base.MemoryBudget;
import dev.orrery.base.Names;
import dev.orrery.protocol.overlay.mesh.Mesh;
import dev.orrery.protocol.queries.AttributeChanges;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** An agent's settings. All are optional: with none, it founds a cluster of its own on loopback and uses no disk. */
public final class AgentBuilder {

    private static final int MIN_MEMORY_BYTES = 1 << 20;
    private static final int MAX_VOTERS = 7;

    private final AgentSettings settings = new AgentSettings(Agent.class);

    AgentBuilder() {}

    /** This host's place in the tree of zones, such as {@code /eu/ams/web1}. The default is unique. */
    public AgentBuilder name(String name) {
        settings.name = Names.host(name);
        return this;
    }

    /**
     * The name to take if neither {@link #name} nor an identity gives one, such as the machine's. Unlike those, it may
     * change from one start to the next without the {@linkplain #dataDir data directory} being refused as another
     * host's.
     */
    public AgentBuilder defaultName(String name) {
        settings.defaultName = Names.host(name);
        return this;
    }

    /** The UDP address to listen on. The default, a free port on loopback, reaches only this machine. Given {@code 0.0.0.0}, an interface such as {@code eth0} or a network such as {@code 10.0.0.0/8}, the agent follows changes of the machine's address. */
    public AgentBuilder bind(String address) {
        settings.bind = AddressSpec.parse("--bind", address, settings.network);
        return this;
    }

    /** The address that peers should use, where it is not the bound one. Without a port, it has the bound port. */
    public AgentBuilder advertise(String address) {
        settings.advertise = AddressSpec.parse("--advertise", address, settings.network);
        return this;
    }

    /** Adds members to reach the cluster through. A name stands for all its addresses, and is resolved anew. */
    public AgentBuilder join(String... addresses) {
        for (String address : addresses) {
            settings.seeds.add(SeedResolver.parse(address));
        }
        return this;
    }

    /** Makes the agent part of a mesh: it talks only to its neighbours, and answers are merged toward an elected leader. */
    public AgentBuilder mesh(MeshConfig config) {
        settings.mesh = config;
        return this;
    }

    /** Names a neighbour in a mesh. A link that either end names works both ways. */
    public AgentBuilder neighbor(String address) {
        settings.neighbors.put(SeedResolver.parse(address), Mesh.NO_COST);
        return this;
    }

    /** The same, with the link's length. If both ends give one, the greater counts. */
    public AgentBuilder neighbor(String address, double cost) {
        settings.neighbors.put(SeedResolver.parse(address), AgentMesh.checkedCost(cost));
        return this;
    }

    /** Adds a key from {@link Agent#newKey}. The agent encrypts with the first key added, and accepts them all. */
    public AgentBuilder key(String key) {
        settings.ring.addAll(KeyFiles.parse(key, "the key"));
        return this;
    }

    /** Adds the keys in a file, one a line. */
    public AgentBuilder keyFile(Path file) {
        settings.ring.addAll(KeyFiles.read(file));
        return this;
    }

    /**
     * A certificate and its key, from an {@link Authority}. It names the host. Every agent of a cluster has one, or
     * none.
     */
    public AgentBuilder identity(String text) {
        settings.identity = IdentityFiles.ofHost(IdentityFiles.parse(text, "the identity"));
        return this;
    }

    public AgentBuilder identityFile(Path file) {
        settings.identity = IdentityFiles.ofHost(IdentityFiles.read(file, "the identity"));
        return this;
    }

    /** Keeps clusters apart even if they share a key. The default is {@code orrery}. */
    public AgentBuilder cluster(String name) {
        if (name.isBlank()) {
            throw new OrreryException(BAD_INPUT, "the cluster's name is empty");
        }
        settings.cluster = name;
        return this;
    }

    /**
     * Where standing queries, known peers and {@linkplain Agent#store stored attributes} outlive a restart. It belongs
     * to one host of one cluster, and any other is refused.
     */
    public AgentBuilder dataDir(Path directory) {
        settings.dataDir = directory;
        return this;
    }

    /**
     * Names the agents that grant {@linkplain Agent#locks locks}: three or five, and the same on each of them. One that
     * is named needs a {@link #dataDir}. Other agents may leave this out, and then look for the voters when they need to.
     */
    public AgentBuilder voters(String... names) {
        for (String voter : names) {
            settings.voters.add(Names.host(voter));
        }
        if (settings.voters.size() > MAX_VOTERS) {
            throw new OrreryException(BAD_INPUT, "there can be at most " + MAX_VOTERS + " voters; three is usual");
        }
        return this;
    }

    /** For tests and demonstrations: lets a voter run with no data directory, and lose its log whenever it stops. */
    public AgentBuilder voterWithoutDisk() {
        settings.voterWithoutDisk = true;
        return this;
    }

    /** An attribute that the host has from its first moment in the cluster. */
    public AgentBuilder set(String name, @Nullable Object value) {
        settings.attributes.putAll(AttributeChanges.of(name, value).values());
        return this;
    }

    /**
     * How long it takes, on average, to declare a silent host failed: from 1 s to 2 minutes, and 3 s by default. A slow
     * path adds its round trip. Where two hosts have different timeouts, the longer applies between them.
     */
    public AgentBuilder failureTimeout(Duration time) {
        settings.failureTimeoutMillis = MonotonicClock.millis(time);
        return this;
    }

    /** How long a failed host is counted as failed. The default is a day. */
    public AgentBuilder forgetAfter(Duration time) {
        settings.forgetAfterMillis = MonotonicClock.millis(time);
        return this;
    }

    /** The ceiling on what this agent sends to spread changes. Past it, changes are merged and sent less often. */
    public AgentBuilder pushBytesPerSecond(long ceiling) {
        settings.pushBytesPerSecond = ceiling;
        return this;
    }

    /**
     * The most that requests, states, queues and caches may take, at least 1 MiB. Work that does not fit is refused. Agents
     * that this builder starts share it. By default, all the agents in a JVM share a quarter of its heap.
     */
    public AgentBuilder memoryBudget(long bytes) {
        if (bytes < MIN_MEMORY_BYTES) {
            throw new OrreryException(BAD_INPUT, "the memory budget must be at least 1 MiB");
        }
        settings.memory = new MemoryBudget(bytes);
        return this;
    }

    /** For tests and demonstrations: puts the agent on a network that can be split, or that has no sockets. */
    public AgentBuilder network(Network shared) {
        settings.ports = shared::bind;
        return this;
    }

    /** Starts the agent, which joins in the background and keeps trying for as long as it runs. */
    public Agent start() {
        Agent agent = startPaused();
        agent.resume();
        return agent;
    }

    /**
     * Starts an agent that does not join until {@link Agent#resume}, so that attributes can be set before any answer
     * has it.
     */
    public Agent startPaused() {
        return new Agent(AgentRuntime.start(settings));
    }

    /**
     * Throws what {@link #start} would for these settings. It binds no port, and neither locks nor changes the data
     * directory.
     */
    public void check() {
        settings.check();
    }
}
