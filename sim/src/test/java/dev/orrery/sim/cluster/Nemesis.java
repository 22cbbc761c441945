package dev.orrery.sim.cluster;

import dev.orrery.protocol.Names;
import dev.orrery.protocol.mesh.MeshCorruptor;
import dev.orrery.protocol.zones.TableCorruptor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** Does random harm to a fleet. Each run enables a random few kinds, which finds more than a blend of all. */
final class Nemesis {
    enum Harm {
        LOSS,
        DUPLICATION,
        REORDERING,
        PARTITION,
        ONE_WAY_PARTITION,
        PAUSE,
        CRASH,
        WIPED_DISK,
        CLOCK_JUMP,
        CORRUPTION,
        LEAVE,
        JOIN
    }

    /** A host that stalls for about this long drops its tables. */
    private static final long LONG_STALL_MILLIS = 28_000;

    final List<Harm> kinds = new ArrayList<>();

    /** The hosts that have said goodbye at some time. */
    final Set<SimulatedHost> leavers = new HashSet<>();

    /** The hosts that have lost their disks at some time. */
    final Set<SimulatedHost> wiped = new HashSet<>();

    boolean leaverHasReturned;

    /** Whether a host has lost its tables with nobody in its zone to tell it who else was there. */
    boolean zoneRefounded;

    private final Map<SimulatedHost, Long> jumpedAt = new HashMap<>();
    private final Fleet fleet;
    private final RandomGenerator random;
    private final Runnable addHost;
    private final Consumer<String> trace;
    private final Set<SimulatedHost> leaving = new HashSet<>();

    Nemesis(Fleet fleet, RandomGenerator random, Runnable addHost, Consumer<String> trace) {
        this.fleet = fleet;
        this.random = random;
        this.addHost = addHost;
        this.trace = trace;
        while (kinds.isEmpty()) {
            Arrays.stream(Harm.values()).filter(harm -> random.nextInt(3) == 0).forEach(kinds::add);
        }
    }

    void strike() {
        Harm harm = kinds.get(random.nextInt(kinds.size()));
        Links links = fleet.cluster.links();
        switch (harm) {
            case LOSS -> links.loss(random.nextDouble(0.4));
            case DUPLICATION -> links.duplication(random.nextDouble(0.3));
            case REORDERING -> links.jitter(random.nextInt(300));
            case PARTITION, ONE_WAY_PARTITION -> partition(harm == Harm.PARTITION);
            case JOIN -> addHost.run();
            default -> victims().forEach(host -> hurt(host, harm));
        }
        trace.accept(harm.toString());
    }

    /** Mends the network and wakes the paused. The first host, which is everyone's seed, and most others restart. */
    void relent() {
        fleet.cluster.links().heal().loss(0).duplication(0).jitter(0);
        fleet.cluster.hosts().stream().filter(SimulatedHost::isPaused).forEach(SimulatedHost::resume);
        fleet.cluster.runFor(1_100);
        for (SimulatedHost host : fleet.cluster.hosts()) {
            if (!host.isRunning() && (host == fleet.host(0) || random.nextInt(3) > 0)) {
                start(host);
            }
        }
    }

    private void partition(boolean bothWays) {
        Links links = fleet.cluster.links().heal();
        Set<SimulatedHost> side = Set.copyOf(random.nextBoolean() ? victims() : half());
        if (random.nextInt(3) == 0) {
            trace.accept("heal");
        } else if (bothWays) {
            trace.accept("cut off " + side);
            links.partition(side::contains);
        } else {
            boolean deaf = random.nextBoolean();
            trace.accept((deaf ? "deaf " : "mute ") + side);
            links.block((from, to) -> side.contains(from) != deaf && side.contains(to) == deaf);
        }
    }

    private void hurt(SimulatedHost host, Harm harm) {
        if (!host.isRunning()) {
            start(host);
            return;
        }
        trace.accept((host.isPaused() ? "resume " : harm + " ") + host);
        if (host.isPaused()) {
            host.resume();
            return;
        }
        switch (harm) {
            case PAUSE -> host.pause();
            case CRASH -> host.crash();
            case WIPED_DISK -> wiped.add(host.crash().wipeDisk());
            case CLOCK_JUMP -> {
                long millis = random.nextLong(1L << random.nextInt(10, 26));
                host.shiftClock(millis);
                if (millis > LONG_STALL_MILLIS) {
                    jumpedAt.put(host, fleet.cluster.now());
                    noteAmnesia(host);
                }
            }
            case CORRUPTION -> {
                TableCorruptor.corrupt(host.node(), any(fleet.cluster.hosts()).address(), random);
                MeshCorruptor.corrupt(
                        host.node(),
                        fleet.cluster.hosts().stream().map(SimulatedHost::name).toList(),
                        random);
            }
            default -> {
                if (leaving.add(host)) {
                    leavers.add(host);
                    host.leave();
                }
            }
        }
    }

    private void start(SimulatedHost host) {
        trace.accept("start " + host);
        noteAmnesia(host);
        leaverHasReturned |= leaving.remove(host);
        if (kinds.contains(Harm.CLOCK_JUMP)) {
            host.shiftClock(random.nextLong(-1L << 36, 1L << 36));
        }
        host.start();
    }

    private void noteAmnesia(SimulatedHost host) {
        zoneRefounded |= fleet.in(Names.parent(host.name())).stream()
                .noneMatch(other -> other.isRunning()
                        && !other.isPaused()
                        && other.peek().joined()
                        && jumpedAt.getOrDefault(other, -1L) != fleet.cluster.now());
    }

    /** One host, a few, or a whole zone. */
    private List<SimulatedHost> victims() {
        SimulatedHost one = any(fleet.cluster.hosts());
        String zone = Names.parent(one.name());
        return switch (random.nextInt(6)) {
            case 0 -> zone.equals(Names.ROOT) ? half() : fleet.in(zone);
            case 1 ->
                Stream.of(one, any(fleet.cluster.hosts()), any(fleet.cluster.hosts()))
                        .distinct()
                        .toList();
            default -> List.of(one);
        };
    }

    private List<SimulatedHost> half() {
        return fleet.cluster.hosts().stream()
                .filter(host -> random.nextBoolean())
                .toList();
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
