package dev.orrery.protocol.testing;

import dev.orrery.protocol.transport.Address;
import dev.orrery.sim.cluster.Bottleneck;
import dev.orrery.sim.cluster.CpuCost;
import dev.orrery.sim.cluster.Links;
import dev.orrery.sim.cluster.Nat;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/**
 * A run's links and machines. Some hosts are at a remote site, behind one link. Each {@link Trait} lasts for the whole run,
 * and a fleet must work as promised in spite of it. A {@link Harm} makes things worse than that, until it is mended.
 */
public final class Infrastructure implements SimulatedCluster.Listener {
    /** The narrowest lasting link has this much for each host, which is several times what an idle fleet needs. */
    private static final long BITS_PER_SECOND_PER_HOST = 32_000;

    private static final long MIN_BITS_PER_SECOND = 256_000;
    private static final int NAT_TIMEOUT_MILLIS = 30_000;

    public enum Trait {
        NARROW_LINK,
        LONG_LINK,
        JITTER,
        NAT,
        SLOW_DISKS,
        SLOW_CPUS
    }

    /** @param bitsPerSecond 0 for no limit */
    public record Link(long bitsPerSecond, int queueMillis, int delayMillis) {}

    private record Machine(int diskMillis, CpuCost cpuCost, boolean behindNat) {}

    private final SimulatedCluster cluster;
    private final RandomGenerator random;
    private final List<Trait> traits;
    private final Predicate<SimulatedHost> remote;
    private final Consumer<String> trace;
    private final Map<SimulatedHost, Machine> machines = new HashMap<>();
    private final Map<Address, SimulatedHost> formerAddresses = new HashMap<>();
    private final Links.Latency latency;
    private final int jitterMillis;
    private Link lasting;
    private Link link;

    /** The first hosts must have been added, and their latencies set. */
    public Infrastructure(
            SimulatedCluster cluster,
            RandomGenerator random,
            List<Trait> traits,
            Predicate<SimulatedHost> remote,
            Consumer<String> trace) {
        this.cluster = cluster;
        this.random = random;
        this.traits = traits;
        this.remote = remote;
        this.trace = trace;
        this.latency = cluster.links().latency();
        this.jitterMillis = traits.contains(Trait.JITTER) ? random.nextInt(1, 50) : 0;
        int delayMillis = traits.contains(Trait.LONG_LINK) ? random.nextInt(20, 350) : 0;
        this.lasting = traits.contains(Trait.NARROW_LINK) ? narrow(delayMillis) : new Link(0, 0, delayMillis);
        cluster.hosts().forEach(this::added);
        cluster.listen(this);
        cluster.links().orderedJitter(jitterMillis);
        use(lasting);
    }

    public boolean isRemote(SimulatedHost host) {
        return remote.test(host);
    }

    /** Gives the link a lasting rate, unless it has one, and returns it. */
    public Link narrowLink() {
        if (lasting.bitsPerSecond == 0) {
            lasting = narrow(lasting.delayMillis);
            use(lasting);
        }
        return lasting;
    }

    @Override
    public void added(SimulatedHost host) {
        Machine machine = new Machine(
                has(Trait.SLOW_DISKS) ? random.nextInt(10, 500) : SimulatedHost.DEFAULT_DISK_MILLIS,
                has(Trait.SLOW_CPUS) ? cpuCost(1) : CpuCost.NONE,
                has(Trait.NAT));
        machines.put(host, machine);
        if (cluster.hosts().size() <= 100 && !traits.isEmpty()) {
            trace.accept(host + (isRemote(host) ? " is remote, with " : " has ") + machine);
        }
        host.diskMillis(machine.diskMillis).cpuCost(machine.cpuCost);
        host.nat(machine.behindNat ? new Nat(NAT_TIMEOUT_MILLIS) : null);
    }

    /** Does one of the {@linkplain Harm#impairs harms that impair} links or machines. */
    void impair(Harm harm, List<SimulatedHost> victims) {
        Links links = cluster.links();
        switch (harm) {
            case NARROW_LINK -> use(new Link(16_000L << random.nextInt(8), queueMillis(), link.delayMillis));
            case LONG_DELAY -> use(new Link(link.bitsPerSecond, link.queueMillis, random.nextInt(1_000)));
            case JITTER -> links.orderedJitter(random.nextInt(600));
            case LOSS_BURSTS -> links.burstLoss(random.nextDouble(0.3), 10 << random.nextInt(9));
            case SMALL_MTU -> {
                int bytes = random.nextInt(300, 1_200);
                Set<SimulatedHost> side = Set.copyOf(victims);
                boolean inward = random.nextBoolean();
                trace.accept("drop packets above " + bytes + " bytes " + (inward ? "to " : "from ") + victims);
                links.pathMtu((from, to) ->
                        side.contains(from) != inward && side.contains(to) == inward ? bytes : Integer.MAX_VALUE);
            }
            default -> victims.forEach(host -> impair(harm, host));
        }
    }

    /** Undoes every harm. Names that hosts join through resolve to the new addresses of those that moved. */
    void mend() {
        if (!link.equals(lasting)) {
            use(lasting);
        }
        cluster.links().orderedJitter(jitterMillis).burstLoss(0, 0).pathMtu(null);
        for (SimulatedHost host : cluster.hosts()) {
            Machine machine = machines.get(host);
            host.diskMillis(machine.diskMillis).cpuCost(machine.cpuCost);
            if (host.seeds().stream().anyMatch(formerAddresses::containsKey)) {
                host.joinThrough(host.seeds().stream().map(this::resolve).toList());
            }
        }
    }

    private void impair(Harm harm, SimulatedHost host) {
        trace.accept(harm + " " + host);
        switch (harm) {
            case SLOW_DISK -> host.diskMillis(random.nextInt(3_000));
            case SLOW_CPU -> host.cpuCost(cpuCost(1 << random.nextInt(8)));
            case NAT_REBINDING -> host.nat(new Nat(NAT_TIMEOUT_MILLIS >> random.nextInt(3)));
            case NEW_ADDRESS -> {
                formerAddresses.put(host.address(), host);
                host.changeAddress(cluster.freshAddress());
            }
            default -> throw new IllegalArgumentException(harm + " impairs no machine");
        }
    }

    private Address resolve(Address seed) {
        return formerAddresses.containsKey(seed) ? formerAddresses.get(seed).address() : seed;
    }

    private void use(Link next) {
        link = next;
        trace.accept("the remote site has " + next);
        cluster.links().latency((from, to) -> latency.millis(from, to) + (crosses(from, to) ? next.delayMillis : 0));
        Bottleneck up = next.bitsPerSecond == 0 ? null : new Bottleneck(next.bitsPerSecond, next.queueMillis);
        Bottleneck down = next.bitsPerSecond == 0 ? null : new Bottleneck(next.bitsPerSecond, next.queueMillis);
        cluster.links().bottlenecks((from, to) -> up == null || !crosses(from, to) ? null : isRemote(from) ? up : down);
    }

    private boolean crosses(SimulatedHost from, SimulatedHost to) {
        return isRemote(from) != isRemote(to);
    }

    private Link narrow(int delayMillis) {
        long least = Math.max(
                MIN_BITS_PER_SECOND, BITS_PER_SECOND_PER_HOST * cluster.hosts().size());
        return new Link(least << random.nextInt(1 + random.nextInt(7)), queueMillis(), delayMillis);
    }

    private int queueMillis() {
        return List.of(50, 100, 300, 1_000, 5_000).get(random.nextInt(5));
    }

    private CpuCost cpuCost(int factor) {
        return new CpuCost(random.nextInt(100 * factor), random.nextInt(50 * factor), random.nextInt(500 * factor));
    }

    /** Half the machines have each of a run's traits. */
    private boolean has(Trait trait) {
        return traits.contains(trait) && random.nextBoolean();
    }
}
