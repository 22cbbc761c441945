package dev.orrery.coordination.locks;

import dev.orrery.sim.cluster.Bottleneck;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * The faults of one {@link Storm}. Each seed uses some of the kinds, since a fault that needs a long run of one kind is
 * hidden by the others. Some strike at random times, and some the moment that a voter's state changes.
 */
final class LockFaults {
    private static final int MAX_AIM_MILLIS = 6;

    enum Kind {
        PARTITION,
        ONE_WAY_LINK,
        PAUSE,
        CRASH,
        QUICK_RESTART,
        POWER_CUT,
        BAD_NETWORK,
        LATE_PACKETS,
        LONG_ABSENCE,
        LOST_LOG,
        COPIED_LOG,
        OTHER_HOST,
        SLOW_DISK,
        LONG_DELAY,
        NARROW_LINK
    }

    final List<Kind> kinds = new ArrayList<>();

    private final Storm storm;
    private final LockFleet fleet;
    private final SimulatedCluster cluster;
    private final SplittableRandom random;
    private final Set<LockFleet.Change> targets = EnumSet.noneOf(LockFleet.Change.class);
    private final Set<SimulatedHost> side = new HashSet<>();

    /** The hosts that are far from all others, with the delay that each adds. */
    private final Map<SimulatedHost, Integer> delays = new HashMap<>();

    /** The hosts that send through a narrow link. */
    private final Map<SimulatedHost, Bottleneck> uplinks = new HashMap<>();

    private boolean latePackets;
    private long nextStrikeMillis;
    private int aimsLeft;
    private boolean absent;

    LockFaults(Storm storm) {
        this.storm = storm;
        this.fleet = storm.fleet;
        this.cluster = fleet.cluster;
        this.random = fleet.random;
        while (kinds.size() < 2) {
            kinds.clear();
            for (Kind kind : Kind.values()) {
                boolean central = kind == Kind.PARTITION || kind == Kind.LOST_LOG || kind == Kind.OTHER_HOST;
                if (random.nextInt(4) < (central ? 3 : 1)) {
                    kinds.add(kind);
                }
            }
        }
        for (LockFleet.Change change : LockFleet.Change.values()) {
            boolean rare = change == LockFleet.Change.SNAPSHOT || change == LockFleet.Change.VOTER_REMOVED;
            if (random.nextInt(6) < (rare ? 2 : 5)) {
                targets.add(change);
            }
        }
    }

    /** Leaves everything mended. */
    void strikeFor(long millis) {
        mend();
        cluster.links().latency(this::latencyMillis).bottlenecks((from, to) -> uplinks.get(from));
        fleet.observer = this::aim;
        for (long left = millis; left > 0; left -= 100) {
            if (cluster.now() >= nextStrikeMillis) {
                nextStrikeMillis = cluster.now() + random.nextInt(2_500);
                aimsLeft = random.nextInt(4) == 0 ? 1 + random.nextInt(4) : 2;
                strike();
            }
            cluster.runFor(100);
        }
        fleet.observer = (host, change) -> {};
        // A fault that was aimed in the last moment must strike before the mending, not after.
        cluster.runFor(MAX_AIM_MILLIS);
        mend();
        cluster.links().loss(0).duplication(0).jitter(0).latency((from, to) -> 1);
        uplinks.clear();
        fleet.hosts.forEach(host -> host.syncMillis = 0);
    }

    private long latencyMillis(SimulatedHost from, SimulatedHost to) {
        long lateMillis = latePackets && random.nextInt(50) == 0 ? random.nextInt(180_000 >> random.nextInt(10)) : 0;
        return 1 + lateMillis + Math.max(delays.getOrDefault(from, 0), delays.getOrDefault(to, 0));
    }

    private void strike() {
        if (random.nextInt(3) == 0 || (!side.isEmpty() && random.nextBoolean())) {
            mend();
            if (kinds.contains(Kind.COPIED_LOG)) {
                storm.replacements.copyOrRestoreLog();
            }
            storm.replacements.resume();
        } else {
            strike(fleet.anyOf(kinds), fleet.anyOf(random.nextBoolean() ? fleet.voters : fleet.hosts));
        }
    }

    /** What an aimed fault has done is left to unfold, so random ones hold off for a while. */
    private void aim(LockFleet.Host host, LockFleet.Change change) {
        List<Kind> sudden = kinds.stream()
                .filter(kind -> kind.compareTo(Kind.POWER_CUT) <= 0)
                .toList();
        int odds = change == LockFleet.Change.SNAPSHOT ? 10 : 1;
        if (targets.contains(change) && !sudden.isEmpty() && aimsLeft > 0 && random.nextInt(odds) == 0) {
            aimsLeft--;
            nextStrikeMillis = cluster.now() + 3_000 + random.nextInt(7_000);
            Kind kind = random.nextInt(3) > 0 ? sudden.get(0) : fleet.anyOf(sudden);
            if (kind == Kind.PARTITION && random.nextInt(4) > 0) {
                // The host is in the middle of a step, whose packets have yet to leave.
                partition(host);
            } else {
                cluster.at(cluster.now() + random.nextInt(MAX_AIM_MILLIS), () -> strike(kind, host));
            }
        }
    }

    private void strike(Kind kind, LockFleet.Host host) {
        switch (kind) {
            case PARTITION -> partition(host);
            case ONE_WAY_LINK -> {
                LockFleet.Host other = fleet.anyOf(fleet.hosts);
                cluster.links().block((from, to) -> from == host.machine && to == other.machine);
            }
            case PAUSE -> {
                if (host.machine.isRunning()) {
                    host.machine.pause();
                }
            }
            case CRASH -> host.crash();
            case QUICK_RESTART -> storm.start(host);
            case POWER_CUT -> fleet.voters.forEach(storm::start);
            case BAD_NETWORK ->
                cluster.links()
                        .loss(random.nextDouble(0.15))
                        .duplication(random.nextDouble(0.1))
                        .jitter(random.nextInt(40));
            case LATE_PACKETS -> latePackets = true;
            case LONG_ABSENCE -> stayAway(host);
            case LOST_LOG -> storm.replacements.loseLog();
            case COPIED_LOG -> storm.replacements.copyOrRestoreLog();
            case OTHER_HOST -> storm.replacements.moveToAnotherHost();
            case SLOW_DISK ->
                oneOrAll(host).forEach(each -> each.syncMillis = random.nextInt(800 >> random.nextInt(5)));
            case LONG_DELAY ->
                oneOrAll(host).forEach(each -> delays.put(each.machine, random.nextInt(400 >> random.nextInt(4))));
            case NARROW_LINK ->
                oneOrAll(host)
                        .forEach(each -> uplinks.put(
                                each.machine, new Bottleneck(32_000L << random.nextInt(6), 50L << random.nextInt(7))));
        }
    }

    private List<LockFleet.Host> oneOrAll(LockFleet.Host host) {
        return random.nextInt(3) == 0 ? fleet.voters : List.of(host);
    }

    /** Cuts the host off with a client and some voters. If the network is split already, a voter leaves its side instead. */
    private void partition(LockFleet.Host host) {
        if (side.isEmpty()) {
            List<LockFleet.Host> others = new ArrayList<>(fleet.voters);
            others.remove(host);
            Collections.shuffle(others, new Random(random.nextLong()));
            int minority = Math.max(1, (fleet.voters.size() - 1) / 2);
            side.add(host.machine);
            others.stream()
                    .limit(random.nextInt(3) > 0 ? minority - 1 : random.nextInt(minority + 1))
                    .forEach(other -> side.add(other.machine));
            side.add(fleet.anyOf(storm.clients).machine);
            return;
        }
        List<LockFleet.Host> beside = fleet.voters.stream()
                .filter(voter -> voter != host && side.contains(voter.machine) == side.contains(host.machine))
                .toList();
        SimulatedHost mover = (beside.isEmpty() ? host : fleet.anyOf(beside)).machine;
        if (!side.remove(mover)) {
            side.add(mover);
        }
    }

    /** Once in a run, for long enough that the others forget the host and that late packets arrive. */
    private void stayAway(LockFleet.Host host) {
        if (!absent) {
            absent = true;
            strike(random.nextBoolean() ? Kind.CRASH : Kind.PAUSE, host);
            cluster.runFor(5_000);
            storm.rest(60_000 + random.nextInt(120_000));
        }
    }

    private void mend() {
        side.clear();
        cluster.links().heal().partition(side::contains);
        for (LockFleet.Host host : fleet.hosts) {
            if (!host.machine.isRunning()) {
                storm.start(host);
            } else if (host.machine.isPaused()) {
                host.machine.resume();
            }
        }
    }
}
