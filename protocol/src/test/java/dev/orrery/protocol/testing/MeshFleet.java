package dev.orrery.protocol.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.MeshConfig;
import dev.orrery.protocol.transport.Address;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.topology.Topology;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleSupplier;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** A {@link Fleet} in mesh mode, whose hosts must never send to any but their neighbours. */
public final class MeshFleet {
    public final SimulatedCluster cluster;
    public final Fleet fleet;

    /** For each host, those that it names. */
    private final Map<SimulatedHost, Set<SimulatedHost>> named = new HashMap<>();

    private final Map<SimulatedHost, Set<SimulatedHost>> everLinked = new HashMap<>();
    private final Map<String, MeshConfig> configs = new HashMap<>();
    private final MeshConfig config;

    public MeshFleet(Fleet fleet, MeshConfig config) {
        this.fleet = fleet;
        this.cluster = fleet.cluster;
        this.config = config;
        cluster.withSettings(node -> node.mesh(configOf(node.build().name())));
        cluster.tap((from, to, packet) -> FleetChecks.require(
                from.equals(to) || everLinked.getOrDefault(from, Set.of()).contains(to),
                () -> from + " sent a packet to " + to + ", which is no neighbour"));
    }

    public MeshFleet(MeshConfig config) {
        this(new Fleet(new SimulatedCluster(1)), config);
    }

    /** Started all at once, and settled. */
    public static MeshFleet of(Topology topology) {
        return new MeshFleet(MeshConfig.DEFAULT).wire(topology).start();
    }

    /** Adds stopped hosts whose names sort in the topology's order. Each link is named at its later end. */
    public MeshFleet wire(Topology topology) {
        return wire(topology, node -> String.format("/h%03d", node));
    }

    public MeshFleet wire(Topology topology, IntFunction<String> names) {
        for (int node = 0; node < topology.size(); node++) {
            SimulatedHost host = add(names.apply(node));
            for (int i = 0; i < topology.degree(node); i++) {
                int other = topology.target(topology.firstArc(node) + i);
                if (other < node) {
                    link(host, host(other));
                }
            }
        }
        return this;
    }

    public SimulatedHost add(String name) {
        SimulatedHost host = cluster.add(name).joinThrough(List.of());
        fleet.change(host);
        named.put(host, new LinkedHashSet<>());
        return host;
    }

    public MeshFleet configure(SimulatedHost host, MeshConfig own) {
        configs.put(host.name(), own);
        return this;
    }

    public MeshFleet start() {
        cluster.hosts().forEach(SimulatedHost::start);
        fleet.start(List.of());
        return this;
    }

    public SimulatedHost host(int index) {
        return fleet.host(index);
    }

    public List<SimulatedHost> hosts(int from, int to) {
        return cluster.hosts().subList(from, to);
    }

    public void link(SimulatedHost from, SimulatedHost to) {
        everLinked.computeIfAbsent(from, unused -> new HashSet<>()).add(to);
        everLinked.computeIfAbsent(to, unused -> new HashSet<>()).add(from);
        named.get(from).add(to);
        rename(from);
    }

    /** Gives a running host's links costs, which last until it restarts or names others. */
    void price(SimulatedHost host, DoubleSupplier cost) {
        Map<Address, Double> costs = new LinkedHashMap<>();
        named.get(host).forEach(other -> costs.put(other.address(), cost.getAsDouble()));
        host.node().mesh().name(costs);
    }

    public void unlink(SimulatedHost one, SimulatedHost other) {
        named.get(one).remove(other);
        named.get(other).remove(one);
        rename(one);
        rename(other);
    }

    Set<SimulatedHost> namedBy(SimulatedHost host) {
        return named.get(host);
    }

    public List<SimulatedHost> neighbors(SimulatedHost host) {
        return everLinked.getOrDefault(host, Set.of()).stream()
                .filter(other ->
                        named.get(host).contains(other) || named.get(other).contains(host))
                .sorted(Comparator.comparingInt(SimulatedHost::index))
                .toList();
    }

    /** Whether a host says that it has yet to join, and names none of the group. */
    boolean isStranded(SimulatedHost host, List<SimulatedHost> group) {
        return Collections.disjoint(named.get(host), group)
                && host.peek().problem().orElse("").contains("has not joined");
    }

    /** The running hosts, in the groups that links join. */
    List<List<SimulatedHost>> components() {
        List<List<SimulatedHost>> components = new ArrayList<>();
        Set<SimulatedHost> unseen = new LinkedHashSet<>(cluster.running());
        while (!unseen.isEmpty()) {
            List<SimulatedHost> component =
                    new ArrayList<>(List.of(unseen.iterator().next()));
            unseen.remove(component.get(0));
            for (int i = 0; i < component.size(); i++) {
                neighbors(component.get(i)).stream().filter(unseen::remove).forEach(component::add);
            }
            components.add(component);
        }
        return components;
    }

    /** Runs until a group has the true answer and names its best host as leader, and returns how long that took. */
    public long settle(List<SimulatedHost> group, long maxMillis) {
        long start = cluster.now();
        Optional<String> best = group.stream()
                .map(SimulatedHost::name)
                .min(Comparator.<String>comparingDouble(name -> -configOf(name).priority())
                        .thenComparing(Comparator.naturalOrder()));
        assertThat(cluster.runUntil(() -> leaders(group).allMatch(best::equals), maxMillis))
                .as(() -> group + " should follow " + best + ", but follow "
                        + leaders(group).toList())
                .isTrue();
        fleet.settle(group, maxMillis - (cluster.now() - start));
        return cluster.now() - start;
    }

    public long settle(long maxMillis) {
        return settle(cluster.running(), maxMillis);
    }

    /** The most that any host sent to any one other in a second, over the given time. */
    public double busiestLinkBytesPerSecond(long millis) {
        Map<List<SimulatedHost>, Long> bytes = new HashMap<>();
        cluster.tap((from, to, packet) ->
                bytes.merge(List.of(from, to), (long) packet.length + SimulatedCluster.HEADER_BYTES, Long::sum));
        cluster.runFor(millis);
        return bytes.values().stream().mapToLong(Long::longValue).max().orElse(0) * 1000.0 / millis;
    }

    private static Stream<Optional<String>> leaders(List<SimulatedHost> group) {
        return group.stream().map(host -> host.peek().mesh().leader());
    }

    private MeshConfig configOf(String name) {
        return configs.getOrDefault(name, config);
    }

    private void rename(SimulatedHost host) {
        host.joinThrough(named.get(host).stream().map(SimulatedHost::address).toList());
    }
}
