package dev.orrery.sim.locks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.coordination.locks.Claim;
import dev.orrery.coordination.locks.Holding;
import dev.orrery.coordination.locks.VoterStatus;
import dev.orrery.sim.cluster.SimulatedCluster;
import java.util.List;
import java.util.SplittableRandom;

/** Hosts contend for two locks while seeded faults strike, and then the faults are mended. */
final class Storm {
    private static final List<String> LOCKS = List.of("a", "b");

    final LockFleet fleet;
    final History history = new History();

    private final SimulatedCluster cluster;
    private final SplittableRandom random;
    private final int driftPerMille;
    private LockFleet.Host wiped;
    private boolean calm;

    /** @param driftPerMille how much too fast the voters' clocks run; if they do, voters take no locks themselves */
    Storm(long seed, int voters, int driftPerMille) {
        this.fleet = new LockFleet(seed, voters, 3);
        this.cluster = fleet.cluster;
        this.random = fleet.random;
        this.driftPerMille = driftPerMille;
    }

    Storm blow(long millis) {
        fleet.hosts.forEach(this::start);
        cluster.runFor(2_000);
        drift();
        for (long end = cluster.now() + millis; cluster.now() < end; ) {
            strike();
            cluster.runFor(random.nextInt(2_500));
        }
        mend();
        cluster.links().loss(0).duplication(0).jitter(0);
        cluster.runFor(8_000);
        calm = true;
        return this;
    }

    /** Restarts every voter at once amid steady work, with no other fault. */
    Storm cutPower() {
        fleet.hosts.forEach(this::start);
        cluster.runFor(8_000);
        fleet.voters.forEach(this::start);
        cluster.runFor(12_000);
        return this;
    }

    /** With the faults gone, every voter must vote and every host must get each lock. */
    void assertRecovers() {
        if (wiped != null) {
            cluster.await(fleet.last().client().replace(wiped.name(), wiped.name()));
        }
        for (LockFleet.Host host : fleet.hosts) {
            for (String lock : LOCKS) {
                Claim claim = cluster.await(host.client().take(lock, 5_000, 40_000, false));
                cluster.await(host.client().release(claim.key()));
            }
        }
        assertThat(fleet.roles().values()).hasSameSizeAs(fleet.voters).allMatch(VoterStatus.Role::votes);
    }

    private void strike() {
        LockFleet.Host host = fleet.anyOf(random.nextBoolean() ? fleet.voters : fleet.hosts);
        switch (random.nextInt(14)) {
            case 0 -> {
                long side = random.nextLong();
                cluster.links().heal().partition(machine -> (side >> machine.index() & 1) == 0);
            }
            case 1 -> cluster.links().heal().partition(host.machine::equals);
            case 2 -> {
                LockFleet.Host other = fleet.anyOf(fleet.hosts);
                cluster.links().block((from, to) -> from == host.machine && to == other.machine);
            }
            case 3, 4 -> {
                if (host.machine.isRunning()) {
                    host.machine.pause();
                }
            }
            case 5 -> host.crash();
            case 6 -> start(host);
            case 7 -> fleet.voters.forEach(this::start);
            case 8 ->
                cluster.links()
                        .loss(random.nextDouble(0.15))
                        .duplication(random.nextDouble(0.1))
                        .jitter(random.nextInt(40));
            case 9 -> wipeOrReplace();
            default -> mend();
        }
    }

    /** One log at a time is lost, so that a majority remains. A replacement may be cut short at any step. */
    private void wipeOrReplace() {
        LockFleet.Host asker = fleet.last();
        if (wiped == null) {
            wiped = fleet.anyOf(fleet.voters);
            start(wiped.wipe());
        } else if (asker.machine.isRunning()) {
            LockFleet.Host replaced = wiped;
            int life = replaced.life;
            asker.client()
                    .replace(replaced.name(), replaced.name())
                    .thenRun(() -> wiped = wiped == replaced && replaced.life == life ? null : wiped);
        }
    }

    private void mend() {
        cluster.links().heal();
        for (LockFleet.Host host : fleet.hosts) {
            if (!host.machine.isRunning()) {
                start(host);
            } else if (host.machine.isPaused()) {
                host.machine.resume();
            }
        }
    }

    private void drift() {
        if (driftPerMille > 0 && !calm) {
            fleet.voters.forEach(voter -> voter.machine.shiftClock(driftPerMille / 5));
            cluster.at(cluster.now() + 200, this::drift);
        }
    }

    private void start(LockFleet.Host host) {
        host.start();
        if (driftPerMille == 0 || !fleet.voters.contains(host)) {
            LOCKS.forEach(lock -> contend(host, lock));
        }
    }

    private void contend(LockFleet.Host host, String lock) {
        host.later(random.nextInt(100), () -> {
            if (!calm) {
                long waitMillis = random.nextInt(4) == 0 ? 0 : random.nextInt(5_000);
                host.client()
                        .take(lock, 1_000 + random.nextInt(3_000), waitMillis, false)
                        .whenComplete((claim, error) -> {
                            if (error == null) {
                                hold(host, claim);
                            } else {
                                contend(host, lock);
                            }
                        });
            }
        });
    }

    private void hold(LockFleet.Host host, Claim claim) {
        Holding holding = host.client().keep(claim, reason -> {});
        History.Hold hold = history.granted(host.name(), holding, cluster.now());
        host.later(random.nextInt(random.nextInt(12) == 0 ? 6_000 : 60), () -> {
            hold.released(cluster.now());
            host.client().release(claim.key());
            contend(host, claim.key().lock());
        });
    }
}
