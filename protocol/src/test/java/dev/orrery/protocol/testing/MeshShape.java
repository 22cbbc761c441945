package dev.orrery.protocol.testing;

import dev.orrery.api.MeshConfig;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/** A random connected graph whose links come, go and change their costs, under any of the elections. */
public final class MeshShape implements Shape {
    /** A second. The dearest idle link is one to a host that is down, which gets a handshake with a certificate. */
    private static final int IDLE_BYTES_PER_LINK = 350;

    private final RandomGenerator random;
    private final MeshConfig config;
    private final int hosts;
    private final double density;
    private final boolean stringy;
    private final boolean priced;
    private final int movesPerHundred;
    private final int maxLatencyMillis;
    private MeshFleet mesh;

    public MeshShape(RandomGenerator random) {
        this(random, 0);
    }

    /** @param size how many hosts, in a graph that is not a long line; 0 for a small graph of any kind */
    public MeshShape(RandomGenerator random, int size) {
        MeshConfig.Algorithm election = List.of(
                        MeshConfig.Algorithm.PULSE,
                        MeshConfig.Algorithm.PULSE,
                        MeshConfig.Algorithm.WAVE,
                        MeshConfig.Algorithm.FEEDBACK)
                .get(random.nextInt(4));
        this.random = random;
        boolean measured = random.nextInt(2) == 1;
        this.config = new MeshConfig(election, 0, measured ? MeshConfig.LinkLength.RTT : MeshConfig.LinkLength.HOP);
        this.hosts = size > 0 ? size : 1 + random.nextInt(20);
        this.density = random.nextInt(3) * 0.3;
        this.stringy = size == 0 && random.nextBoolean();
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

    /** The hosts that came last, so that a path seldom crosses the link twice. */
    @Override
    public Predicate<SimulatedHost> remoteSite() {
        int first = 1 + random.nextInt(Math.max(1, mesh.cluster.hosts().size() - 1));
        return host -> host.index() >= first;
    }

    @Override
    public int idleBytesPerSecond() {
        return (int) (IDLE_BYTES_PER_LINK
                        * mesh.cluster.running().stream()
                                .mapToInt(host -> mesh.neighbors(host).size())
                                .average()
                                .orElseThrow())
                + 1;
    }

    @Override
    public void step(Consumer<String> trace) {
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

    @Override
    public List<List<SimulatedHost>> groups(Fleet fleet) {
        return mesh.components();
    }

    /** A host that has never reached a neighbour that it names is right not to answer, as are those that join through it. */
    @Override
    public boolean shouldAnswer(List<SimulatedHost> group) {
        mesh.cluster.runUntil(group.get(0).peek()::joined, group.size() == 1 ? 10_000 : FleetChecks.SETTLE_MILLIS);
        return group.stream().anyMatch(host -> host.peek().joined())
                || group.stream().noneMatch(host -> mesh.isStranded(host, group));
    }

    @Override
    public void settle(Fleet fleet, List<SimulatedHost> group) {
        mesh.settle(group, FleetChecks.SETTLE_MILLIS);
    }
}
