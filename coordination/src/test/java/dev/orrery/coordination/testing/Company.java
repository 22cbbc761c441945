package dev.orrery.coordination.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.MeshConfig;
import dev.orrery.api.OrreryException;
import dev.orrery.base.MemoryBudget;
import dev.orrery.coordination.Coordination;
import dev.orrery.coordination.polls.RoundOptions;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Simulated hosts that coordinate, each with a journal that outlives it. Host i is in zone i modulo 3. */
public final class Company {
    public static final RoundOptions HOUR = new RoundOptions(0, 3_600_000);
    public static final long LONG = 600_000;

    public final SimulatedCluster cluster;

    private final Map<SimulatedHost, Coordination> running = new HashMap<>();
    private final Map<SimulatedHost, Drive> disks = new HashMap<>();

    public Company(OverlayKind network, int hosts) {
        this(network, hosts, 1);
    }

    /** With an authority. The first host is the admin. */
    public static Company certified(OverlayKind network, int hosts, Identity authority) {
        return new Company(network, hosts, new SimulatedCluster(1).withAuthority(authority));
    }

    public static Company of(OverlayKind network, int hosts, boolean certified) {
        return certified ? certified(network, hosts, Identity.newAuthority()) : new Company(network, hosts);
    }

    public Company(OverlayKind network, int hosts, long seed) {
        this(network, hosts, new SimulatedCluster(seed));
    }

    private Company(OverlayKind network, int hosts, SimulatedCluster cluster) {
        this.cluster = cluster;
        for (int i = 0; i < hosts; i++) {
            cluster.add("/z" + i % 3 + "/h" + i).set("i", i);
        }
        if (network == OverlayKind.MESH) {
            cluster.withSettings(settings -> settings.mesh(MeshConfig.DEFAULT));
            for (int i = 0; i < hosts; i++) {
                host(i).joinThrough(List.of(
                        host((i + 1) % hosts).address(), host((i + 3) % hosts).address()));
            }
        }
        cluster.hosts().forEach(this::start);
        settle();
        if (network == OverlayKind.ZONES) {
            List<Address> all =
                    cluster.hosts().stream().map(SimulatedHost::address).toList();
            host(0).joinThrough(all);
        }
    }

    public SimulatedHost host(int index) {
        return cluster.hosts().get(index);
    }

    public Coordination at(int index) {
        return at(host(index));
    }

    public Coordination at(SimulatedHost host) {
        host.node();
        return running.get(host);
    }

    /** The host that records ballots. */
    public SimulatedHost hub() {
        String name = cluster.running().get(0).peek().services().membership().hub();
        return cluster.hosts().stream()
                .filter(host -> host.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** The running hosts but the hub. */
    public List<SimulatedHost> others() {
        SimulatedHost hub = hub();
        return cluster.running().stream().filter(host -> !host.equals(hub)).toList();
    }

    public Drive disk(SimulatedHost host) {
        return disks.computeIfAbsent(host, Drive::new);
    }

    public void start(SimulatedHost host) {
        running.put(
                host,
                Coordination.on(
                        host.start().peek().services(), disk(host), () -> cluster.now() + disk(host).clockErrorMillis));
    }

    public void restart(SimulatedHost host) {
        start(host.crash());
        settle();
    }

    /** Restarts hosts in zones, each with a memory budget of that size. */
    public void limitMemory(List<SimulatedHost> hosts, long bytes) {
        cluster.withSettings(settings -> settings.memory(new MemoryBudget(bytes)));
        hosts.forEach(this::restart);
    }

    /** Brings a host back with an empty disk, sooner than it can be evicted. */
    public void wipe(SimulatedHost host, long awayMillis) {
        host.crash().wipeDisk();
        disk(host).entries.clear();
        cluster.runFor(awayMillis);
        start(host);
        settle();
    }

    /** Has the packets that a host sends in the next moment take this long. Their repeats then overtake them. */
    public void delayNext(SimulatedHost sender, long delayMillis) {
        long until = cluster.now() + 5;
        cluster.links().latency((from, to) -> from.equals(sender) && cluster.now() < until ? delayMillis : 1);
    }

    /** Runs until the dead are evicted and the living have found each other. */
    public void settle() {
        cluster.runFor(8_000);
        until(() -> cluster.running().stream().allMatch(host -> host.peek().joined()), 30_000);
    }

    /** Returns how long it took. */
    public long until(BooleanSupplier condition, long maxMillis) {
        long start = cluster.now();
        assertThat(cluster.runUntil(condition, maxMillis))
                .as("within %d ms", maxMillis)
                .isTrue();
        return cluster.now() - start;
    }

    public <T> T await(CompletableFuture<T> future) {
        return cluster.await(future);
    }

    public long bytesSent() {
        return cluster.hosts().stream().mapToLong(SimulatedHost::bytesSent).sum();
    }

    /** What a minute costs. */
    public long idleBytes() {
        long before = bytesSent();
        cluster.runFor(60_000);
        return bytesSent() - before;
    }

    public void assertRefused(CompletableFuture<?> future, OrreryException.Kind kind, String... words) {
        assertThatThrownBy(() -> await(future))
                .isInstanceOfSatisfying(
                        OrreryException.class, e -> assertThat(e.kind()).isEqualTo(kind))
                .hasMessageContainingAll(words);
    }

    /** A write takes 2 ms, and is lost if the host stops first. */
    public final class Drive implements Disk {
        public final List<byte[]> entries = new ArrayList<>();
        public long clockErrorMillis;
        public String error;
        private final SimulatedHost host;

        Drive(SimulatedHost host) {
            this.host = host;
        }

        public long bytes() {
            return entries.stream().mapToLong(entry -> entry.length).sum();
        }

        @Override
        public List<byte[]> recovered() {
            return List.copyOf(entries);
        }

        @Override
        public void write(Batch batch, boolean replace, Consumer<String> done) {
            Node writer = host.peek();

            cluster.at(cluster.now() + 2, () -> {
                if (host.isRunning() && host.node().equals(writer)) {
                    if (error == null) {
                        entries.removeIf(old -> replace);
                        entries.add(batch.encode());
                    }
                    done.accept(error);
                }
            });
        }
    }
}
