package dev.orrery.protocol.testing;

import dev.orrery.base.Names;
import dev.orrery.protocol.overlay.mesh.MeshCorruptor;
import dev.orrery.protocol.overlay.zones.TableCorruptor;
import dev.orrery.sim.cluster.Links;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** Does random harm of some given kinds to a fleet, at random times or aimed at a host whose state has just changed. */
public final class Nemesis {
    private static final int MAX_AIMED_STRIKES = 8;
    private static final long MAX_LEAVE_MILLIS = 5_000;
    private static final int MAX_LATE_MILLIS = 180_000;

    /** The harms that can be aimed at one host. */
    private static final Set<Harm> AIMABLE = EnumSet.of(
            Harm.PARTITION,
            Harm.ONE_WAY_PARTITION,
            Harm.PAUSE,
            Harm.CRASH,
            Harm.WIPED_DISK,
            Harm.CLOCK_JUMP,
            Harm.LEAVE,
            Harm.FULL_DISK,
            Harm.QUICK_RESTART,
            Harm.LONG_ABSENCE);

    private final Fleet fleet;
    private final SimulatedCluster cluster;
    private final RandomGenerator random;
    private final List<Harm> kinds;
    private final Runnable addHost;
    private final Consumer<String> trace;
    private final Set<SimulatedHost> leaving = new HashSet<>();
    private Runnable onCorruption = () -> {};
    private Runnable awaitCalm = () -> {};

    /** Null unless it has been given. */
    private Infrastructure infrastructure;

    /** The host that is away for long; else null. */
    private SimulatedHost absent;

    private boolean wipedInTurn;
    private boolean relented;
    private int aimedStrikes;

    public Nemesis(Fleet fleet, RandomGenerator random, List<Harm> kinds, Runnable addHost, Consumer<String> trace) {
        this.fleet = fleet;
        this.cluster = fleet.cluster;
        this.random = random;
        this.kinds = kinds;
        this.addHost = addHost;
        this.trace = trace;
    }

    public Nemesis onCorruption(Runnable action) {
        onCorruption = action;
        return this;
    }

    /** Gives it a way to run the cluster until that has had time to recover. */
    public Nemesis awaitingCalmBy(Runnable action) {
        awaitCalm = action;
        return this;
    }

    /** It needs this for the harms that {@linkplain Harm#impairs impair}. */
    public void impairing(Infrastructure target) {
        infrastructure = target;
    }

    /** Only {@link Harm#WIPES_IN_TURN} runs the cluster. */
    public void strike() {
        Harm harm = any(kinds);
        Links links = cluster.links();
        trace.accept(harm.toString());
        if (harm.impairs()) {
            infrastructure.impair(harm, victims());
            return;
        }
        switch (harm) {
            case LOSS -> links.loss(random.nextDouble(0.4));
            case DUPLICATION -> links.duplication(random.nextDouble(0.3));
            case REORDERING -> links.jitter(random.nextInt(300));
            case LATE_PACKETS -> links.lateness(random.nextDouble(0.2), random.nextInt(MAX_LATE_MILLIS));
            case PARTITION, ONE_WAY_PARTITION -> {
                List<SimulatedHost> side = random.nextBoolean() ? victims() : half();
                partition(random.nextInt(3) == 0 ? List.of() : side, harm);
            }
            case JOIN -> addHost.run();
            case LONG_ABSENCE -> sendAwayOrRecall(any(cluster.hosts()));
            case WIPES_IN_TURN -> wipeInTurn();
            default -> victims().forEach(host -> hurt(host, harm));
        }
    }

    /** Perhaps strikes, within a few milliseconds, at a host whose state has just changed or at another. */
    public void aim(Moment moment, SimulatedHost host) {
        List<Harm> aimable = kinds.stream().filter(AIMABLE::contains).toList();
        if (relented || aimable.isEmpty() || aimedStrikes >= MAX_AIMED_STRIKES || random.nextInt(4) > 0) {
            return;
        }
        aimedStrikes++;
        Harm harm = any(aimable);
        SimulatedHost target = random.nextInt(4) == 0 ? any(cluster.hosts()) : host;
        cluster.at(cluster.now() + random.nextInt(1 << random.nextInt(6)), () -> {
            if (!relented) {
                trace.accept(harm + ", aimed at " + moment + " of " + host);
                switch (harm) {
                    case PARTITION, ONE_WAY_PARTITION ->
                        partition(
                                Stream.concat(
                                                Stream.of(target),
                                                random.nextBoolean() ? half().stream() : Stream.empty())
                                        .toList(),
                                harm);
                    case LONG_ABSENCE -> sendAwayOrRecall(target);
                    default -> hurt(target, harm);
                }
            }
        });
    }

    /** Mends the network and the disks, and wakes the paused; but a long absence goes on. */
    public void mend() {
        trace.accept("mend");
        heal().loss(0).duplication(0).jitter(0).lateness(0, 0);
        if (infrastructure != null) {
            infrastructure.mend();
        }
        for (SimulatedHost host : cluster.hosts()) {
            host.failWrites(null);
            if (host.isPaused() && host != absent) {
                host.resume();
            }
        }
    }

    /** Mends everything for good. The first host, which is everyone's seed, and most others restart. */
    public void relent() {
        relented = true;
        recall();
        mend();
        cluster.runFor(1_100);
        FleetChecks.require(
                cluster.runUntil(() -> leaving.stream().noneMatch(SimulatedHost::isRunning), MAX_LEAVE_MILLIS),
                () -> "a host never finishes leaving");
        for (SimulatedHost host : cluster.hosts()) {
            if (!host.isRunning() && (host == fleet.host(0) || random.nextInt(3) > 0)) {
                start(host);
            }
        }
    }

    private Links heal() {
        Links links = cluster.links().heal();
        return absent != null && absent.isRunning() && !absent.isPaused() ? links.partition(absent::equals) : links;
    }

    private void partition(List<SimulatedHost> hosts, Harm harm) {
        Links links = heal();
        Set<SimulatedHost> side = Set.copyOf(hosts);
        if (side.isEmpty()) {
            trace.accept("heal");
        } else if (harm == Harm.PARTITION) {
            trace.accept("cut off " + hosts);
            links.partition(side::contains);
        } else {
            boolean deaf = random.nextBoolean();
            trace.accept((deaf ? "deaf " : "mute ") + hosts);
            links.block((from, to) -> side.contains(from) != deaf && side.contains(to) == deaf);
        }
    }

    private void hurt(SimulatedHost host, Harm harm) {
        if (host == absent) {
            return;
        }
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
            case WIPED_DISK -> host.crash().wipeDisk();
            case QUICK_RESTART -> restartAfter(host.crash(), random.nextInt(1 << random.nextInt(12)));
            case FULL_DISK -> host.failWrites(host.diskError() == null ? "No space left on device" : null);
            case CLOCK_JUMP -> host.shiftClock(random.nextLong(1L << random.nextInt(10, 26)));
            case CORRUPTION -> corrupt(host);
            default -> {
                if (leaving.add(host)) {
                    host.leave();
                }
            }
        }
    }

    private void corrupt(SimulatedHost host) {
        onCorruption.run();
        TableCorruptor.corrupt(host.node(), any(cluster.hosts()).address(), random);
        MeshCorruptor.corrupt(
                host.node(), cluster.hosts().stream().map(SimulatedHost::name).toList(), random);
    }

    private void restartAfter(SimulatedHost host, long millis) {
        cluster.at(cluster.now() + millis, () -> {
            if (!host.isRunning() && host != absent && !relented) {
                start(host);
            }
        });
    }

    private void sendAwayOrRecall(SimulatedHost host) {
        if (absent == null) {
            absent = host;
            int way = host.isRunning() ? random.nextInt(3) : 0;
            trace.accept(List.of("stop ", "pause ", "cut off ").get(way) + host + " for long");
            switch (way) {
                case 0 -> host.crash();
                case 1 -> host.pause();
                default -> cluster.links().partition(host::equals);
            }
        } else if (random.nextInt(4) == 0) {
            recall();
        }
    }

    private void recall() {
        SimulatedHost host = absent;
        absent = null;
        if (host != null) {
            trace.accept("bring back " + host);
            heal();
            if (host.isRunning()) {
                host.resume();
            } else {
                start(host);
            }
        }
    }

    /** Once in a run, as it takes minutes. Most hosts are back before they are evicted. */
    private void wipeInTurn() {
        if (wipedInTurn) {
            return;
        }
        wipedInTurn = true;
        List<SimulatedHost> order = new ArrayList<>(cluster.hosts());
        Collections.shuffle(order, new Random(random.nextLong()));
        for (SimulatedHost host : order) {
            recall();
            mend();
            cluster.hosts().stream().filter(other -> !other.isRunning()).forEach(this::start);
            awaitCalm.run();
            trace.accept("wipe " + host + " in its turn");
            host.crash().wipeDisk();
            cluster.runFor(random.nextInt(random.nextInt(4) == 0 ? 8_000 : 2_000));
        }
        cluster.hosts().stream()
                .filter(host -> !host.isRunning() && host != absent)
                .forEach(this::start);
    }

    private void start(SimulatedHost host) {
        trace.accept("start " + host);
        leaving.remove(host);
        if (kinds.contains(Harm.CLOCK_JUMP)) {
            host.shiftClock(random.nextLong(-1L << 36, 1L << 36));
        }
        host.start();
    }

    /** One host, a few, or a whole zone. */
    private List<SimulatedHost> victims() {
        SimulatedHost one = any(cluster.hosts());
        String zone = Names.parent(one.name());
        return switch (random.nextInt(6)) {
            case 0 -> zone.equals(Names.ROOT) ? half() : fleet.in(zone);
            case 1 ->
                Stream.of(one, any(cluster.hosts()), any(cluster.hosts()))
                        .distinct()
                        .toList();
            default -> List.of(one);
        };
    }

    private List<SimulatedHost> half() {
        return cluster.hosts().stream().filter(host -> random.nextBoolean()).toList();
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
