package dev.orrery.sim.cluster;

import dev.orrery.protocol.Node;
import dev.orrery.protocol.OrreryException;
import dev.orrery.protocol.Reading;
import dev.orrery.protocol.Watcher;
import dev.orrery.protocol.mesh.MeshConfig;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** A random connected graph whose links come, go and change their costs, under any of the elections. */
final class MeshShape implements FaultRun.Shape {
    private static final String ROLL_SQL = "SELECT list(name) FROM hosts";

    private final RandomGenerator random;
    private final MeshConfig config;
    private final int hosts;
    private final double density;
    private final boolean stringy;
    private final boolean priced;
    private final int movesPerHundred;
    private final int maxLatencyMillis;
    private final Set<Node> watched = new HashSet<>();
    private MeshFleet mesh;

    MeshShape(RandomGenerator random) {
        MeshConfig.Algorithm election = List.of(
                        MeshConfig.Algorithm.PULSE,
                        MeshConfig.Algorithm.PULSE,
                        MeshConfig.Algorithm.WAVE,
                        MeshConfig.Algorithm.FEEDBACK)
                .get(random.nextInt(4));
        this.random = random;
        boolean measured = random.nextInt(2) == 1;
        this.config = new MeshConfig(election, 0, measured ? MeshConfig.LinkLength.RTT : MeshConfig.LinkLength.HOP);
        this.hosts = 1 + random.nextInt(20);
        this.density = random.nextInt(3) * 0.3;
        this.stringy = random.nextBoolean();
        this.priced = random.nextInt(4) == 0;
        this.movesPerHundred = random.nextInt(3) * 8;
        this.maxLatencyMillis = 1 + random.nextInt(3) * 20;
    }

    @Override
    public SimulatedHost addHost(Fleet fleet) {
        if (mesh == null) {
            mesh = new MeshFleet(fleet, config);
            fleet.cluster
                    .links()
                    .latency((from, to) ->
                            1 + Math.floorMod(from.name().hashCode() ^ to.name().hashCode(), maxLatencyMillis));
        }
        int count = fleet.cluster.hosts().size();
        SimulatedHost host = mesh.add("/z" + random.nextInt(3) + "/h" + count);
        mesh.configure(host, config.withPriority(random.nextInt(4) == 0 ? random.nextInt(-2, 3) : 0));
        if (count > 0) {
            mesh.link(host, fleet.host(stringy ? count - 1 : random.nextInt(count)));
            while (random.nextDouble() < density) {
                mesh.link(host, fleet.host(random.nextInt(count)));
            }
        }
        return host.start();
    }

    @Override
    public int hosts() {
        return hosts;
    }

    @Override
    public int idleBytesPerSecond() {
        return (int) (300
                        * mesh.cluster.running().stream()
                                .mapToInt(host -> mesh.neighbors(host).size())
                                .average()
                                .orElseThrow())
                + 1;
    }

    @Override
    public void step(Consumer<String> trace, BiConsumer<SimulatedHost, Reading> rollCall) {
        if (watched.isEmpty()) {
            mesh.fleet.install(mesh.host(0), "roll", ROLL_SQL);
        }
        mesh.cluster.running().forEach(host -> watch(host, rollCall));
        List<SimulatedHost> all = mesh.cluster.hosts();
        SimulatedHost one = all.get(random.nextInt(all.size()));
        SimulatedHost other = all.get(random.nextInt(all.size()));
        if (priced && one.isRunning() && random.nextInt(8) == 0) {
            trace.accept("price the links of " + one);
            mesh.price(one, () -> StrictMath.pow(10, random.nextDouble(-3, 6)));
        }
        if (random.nextInt(100) >= movesPerHundred || one == other) {
            return;
        }
        List<SimulatedHost> neighbors = mesh.neighbors(one);
        if (!neighbors.isEmpty() && random.nextBoolean()) {
            SimulatedHost lost = neighbors.get(random.nextInt(neighbors.size()));
            boolean silently = random.nextBoolean();
            trace.accept((silently ? "out of range " : "unlink ") + one + " " + lost);
            if (silently) {
                mesh.cluster.links().block((from, to) -> (from == one && to == lost) || (from == lost && to == one));
            } else {
                mesh.unlink(one, lost);
            }
        }
        if (random.nextInt(4) > 0) {
            trace.accept("link " + one + " " + other);
            mesh.link(one, other);
        }
    }

    /** A mesh is founded by a host that names nobody, or by hosts that name each other, directly or in a ring. */
    @Override
    public boolean looksNew(Set<SimulatedHost> strangers) {
        Set<SimulatedHost> inRing = new HashSet<>(strangers);
        for (int round = 0; round < strangers.size(); round++) {
            inRing.removeIf(host -> Collections.disjoint(mesh.namedBy(host), inRing));
        }
        return !inRing.isEmpty()
                || strangers.stream().anyMatch(host -> mesh.namedBy(host).isEmpty());
    }

    /** A host that has never reached a neighbour that it names is right not to answer, as are those that join through it. */
    @Override
    public List<List<SimulatedHost>> settledGroups(Fleet fleet) {
        List<List<SimulatedHost>> groups = new ArrayList<>();
        for (List<SimulatedHost> group : mesh.components()) {
            Node first = group.get(0).peek();
            fleet.cluster.runUntil(first::joined, group.size() == 1 ? 10_000 : Invariants.SETTLE_MILLIS);
            if (group.stream().anyMatch(host -> host.peek().joined())
                    || group.stream().noneMatch(host -> mesh.isStranded(host, group))) {
                group.get(0).node().install("totals", Query.compile(Fleet.TOTALS_SQL, Limits.STANDING), false);
                mesh.settle(group, Invariants.SETTLE_MILLIS);
                groups.add(group);
            }
        }
        return groups;
    }

    private void watch(SimulatedHost host, BiConsumer<SimulatedHost, Reading> rollCall) {
        Node node = host.peek();
        if (node.joined() && watched.add(node)) {
            host.node().watch("roll", "/", new Watcher() {
                @Override
                public void changed(Reading reading) {
                    rollCall.accept(host, reading);
                }

                @Override
                public void ended(OrreryException reason) {
                    // Its disk was wiped, or it has left.
                }
            });
        }
    }
}
