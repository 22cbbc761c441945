package dev.orrery.sim.cluster;

import dev.orrery.api.Role;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.Crypto;
import dev.orrery.protocol.transport.NoiseCrypto;
import dev.orrery.protocol.trust.Identity;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Hosts that run the shipped protocol and encoding on one thread, on simulated time. The same seed gives the same run. */
@SuppressWarnings("exports") // Scripts of faults work on the protocol's own nodes, addresses and stored state.
public final class SimulatedCluster {
    /** An IPv4 header and a UDP header. */
    public static final int HEADER_BYTES = 28;

    private static final int FIRST_IP = 0x0A000001;
    private static final int PORT = 7460;
    private static final long STAGGER_MILLIS = 900;
    private static final long AWAIT_MILLIS = 60_000;

    /** Sees every packet as it is sent. */
    public interface Tap {
        void sent(SimulatedHost from, SimulatedHost to, byte[] packet);
    }

    /** Hears of what happens to hosts. It must not stop or start one before it returns. */
    public interface Listener {
        /** The host has yet to start. */
        default void added(SimulatedHost host) {}

        /** Its node has yet to be polled. */
        default void started(SimulatedHost host) {}

        /** It has begun to say goodbye. */
        default void leaving(SimulatedHost host) {}

        default void wiped(SimulatedHost host) {}

        /** Its clock has moved while it ran. */
        default void clockJumped(SimulatedHost host) {}

        /** It has begun to write this to its disk. */
        default void storing(SimulatedHost host, StoredState state) {}

        default void logged(SimulatedHost host, String line) {}
    }

    private final List<Listener> listeners = new ArrayList<>();
    private final Timeline timeline = new Timeline();
    private final Links links;
    private final List<SimulatedHost> hosts = new ArrayList<>();
    private final PacketRouter router;
    private final SplittableRandom random;
    private UnaryOperator<NodeConfig.Builder> settings = UnaryOperator.identity();

    private @Nullable SharedValues shared;
    private @Nullable Identity authority;
    private boolean realCipher;
    private int addresses;

    public SimulatedCluster(long seed) {
        this.random = new SplittableRandom(seed);
        this.links = new Links(seed);
        this.router = new PacketRouter(timeline, links, random);
    }

    /** Has hosts that start from now on compute the real handshake and cipher, which otherwise are only counted. */
    public SimulatedCluster withRealCipher() {
        realCipher = true;
        return this;
    }

    /** Has hosts hold one copy between them of each row that they all decode, which changes only the memory used. */
    public SimulatedCluster withSharedRows() {
        shared = new SharedValues();
        return this;
    }

    /** Changes the settings of hosts that start from now on. */
    public SimulatedCluster withSettings(UnaryOperator<NodeConfig.Builder> change) {
        settings = change;
        return this;
    }

    /** Has hosts that are added from now on carry certificates from this authority. The first host of all is an admin. */
    public SimulatedCluster withAuthority(Identity issuer) {
        authority = issuer;
        return this;
    }

    /** One of many distinct cluster keys. Hosts begin with number 0. */
    public static ClusterKey key(int number) {
        return ClusterKey.generate(new SplittableRandom(number));
    }

    public void tap(Tap observer) {
        router.tap(observer);
    }

    public void listen(Listener listener) {
        listeners.add(listener);
    }

    public Links links() {
        return links;
    }

    public long now() {
        return timeline.now();
    }

    public List<SimulatedHost> hosts() {
        return Collections.unmodifiableList(hosts);
    }

    /** The hosts that are neither stopped nor paused. */
    public List<SimulatedHost> running() {
        return hosts.stream()
                .filter(host -> host.isRunning() && !host.isPaused())
                .toList();
    }

    /** Adds a stopped host that, unless it is the first, will join through the first. */
    public SimulatedHost add(String name) {
        SimulatedHost host = new SimulatedHost(this, hosts.size(), name, freshAddress());
        host.joinThrough(hosts.isEmpty() ? List.of() : List.of(hosts.get(0).address()));
        if (authority != null) {
            host.identity(authority.issue(name, hosts.isEmpty() ? Role.ADMIN : Role.HOST));
        }
        hosts.add(host);
        tell(listener -> listener.added(host));
        return host;
    }

    /**
     * Starts the hosts with the tables that they would come to hold, and with no channels.
     *
     * @param stored what each has on its disk
     * @param failed the hosts to leave stopped, and counted as failed
     */
    public void startConverged(StoredState stored, Predicate<SimulatedHost> failed) {
        List<Node> nodes = new ArrayList<>();
        List<Contact> dead = new ArrayList<>();
        for (SimulatedHost host : hosts) {
            if (failed.test(host)) {
                dead.add(new Contact(host.name(), host.address()));
            } else {
                nodes.add(host.boot(stored));
                host.wakeAt(now() + random.nextLong(STAGGER_MILLIS));
            }
        }
        Node.converge(nodes, dead, now());
        tell(listener -> running().forEach(listener::started));
    }

    public Address freshAddress() {
        return Address.ipv4(FIRST_IP + addresses++, PORT);
    }

    public void at(long millis, Runnable event) {
        timeline.at(millis, event);
    }

    public void runFor(long millis) {
        runUntil(() -> false, millis);
    }

    /** Runs until the condition holds at the end of a millisecond, or the time is up. Returns whether it holds. */
    public boolean runUntil(BooleanSupplier condition, long maxMillis) {
        long limit = now() + maxMillis;
        while (!condition.getAsBoolean()) {
            if (!timeline.step(limit)) {
                return false;
            }
        }
        return true;
    }

    /** Runs until a node's future completes, and returns its value or throws its exception. */
    public <T> T await(CompletableFuture<T> future) {
        if (!runUntil(future::isDone, AWAIT_MILLIS)) {
            throw new IllegalStateException("a request was still open after " + AWAIT_MILLIS + " ms");
        }
        try {
            return future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    void tell(Consumer<Listener> news) {
        List.copyOf(listeners).forEach(news);
    }

    <T> T share(long fingerprint, T value) {
        return shared == null ? value : shared.share(fingerprint, value);
    }

    SplittableRandom random() {
        return random;
    }

    NodeConfig configure(NodeConfig.Builder builder) {
        return settings.apply(builder).build();
    }

    Crypto crypto(List<ClusterKey> keys) {
        return realCipher ? new NoiseCrypto(keys, "simulated", random) : new CountingCrypto(keys, random);
    }

    PacketRouter router() {
        return router;
    }
}
