package dev.orrery.coordination.locks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.VoterStatus;
import dev.orrery.sim.cluster.SimulatedCluster;
import java.util.List;
import java.util.SplittableRandom;

/** Hosts contend for two locks while seeded faults strike, and then the faults are mended. */
final class Storm {
    private static final List<String> LOCKS = List.of("a", "b");

    final LockFleet fleet;
    final List<LockFleet.Host> clients;
    final History history = new History();
    final Replacements replacements;
    final LockFaults faults;

    private final SimulatedCluster cluster;
    private final SplittableRandom random;
    private final int driftPerMille;
    private long restUntilMillis;
    private boolean calm;

    /** @param driftPerMille how much too fast the voters' clocks run; if they do, voters take no locks themselves */
    Storm(long seed, int voters, int driftPerMille, boolean ring) {
        this.fleet = new LockFleet(seed, voters, 3);
        this.cluster = fleet.cluster;
        this.random = fleet.random;
        this.driftPerMille = driftPerMille;
        this.clients = List.copyOf(fleet.hosts.subList(voters, voters + 3));
        this.replacements = new Replacements(fleet, this::start, ring);
        this.faults = new LockFaults(this);
        fleet.snapshotEntries = 32 << random.nextInt(5);
        if (ring) {
            fleet.inRing();
        }
    }

    /** The seed chooses the number of voters, their clocks, the overlay and the kinds of fault. */
    static Storm of(long seed) {
        return new Storm(seed, 1 + (int) (seed % 7), seed % 3 == 2 ? 15 : 0, seed % 5 == 4);
    }

    Storm blow(long millis) {
        fleet.hosts.forEach(this::start);
        cluster.runFor(2_000);
        drift();
        faults.strikeFor(millis);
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
        replacements.finish();
        for (LockFleet.Host host : fleet.hosts) {
            for (String lock : LOCKS) {
                LockClaim claim = cluster.await(host.client().take(lock, 5_000, 40_000, false));
                cluster.await(host.client().release(claim.key()));
            }
        }
        assertThat(fleet.roles())
                .containsOnlyKeys(
                        fleet.voters.stream().map(LockFleet.Host::name).toList())
                .allSatisfy((name, role) -> assertThat(role).matches(VoterStatus.Role::votes));
    }

    /** Lets time pass with no new requests, which is cheap. */
    void rest(long millis) {
        restUntilMillis = cluster.now() + millis;
        cluster.runFor(millis);
    }

    void start(LockFleet.Host host) {
        host.start();
        if (driftPerMille == 0 || clients.contains(host)) {
            LOCKS.forEach(lock -> contend(host, lock));
        }
    }

    private void drift() {
        if (driftPerMille > 0 && !calm) {
            fleet.voters.forEach(voter -> voter.machine.shiftClock(driftPerMille / 5));
            cluster.at(cluster.now() + 200, this::drift);
        }
    }

    private void contend(LockFleet.Host host, String lock) {
        long pauseMillis = random.nextInt(clients.contains(host) ? 400 : 3_000);
        host.later(Math.max(0, restUntilMillis - cluster.now()) + pauseMillis, () -> {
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

    private void hold(LockFleet.Host host, LockClaim claim) {
        LeaseRenewer renewer = host.client().keep(claim, reason -> {});
        History.Hold hold = history.granted(host.name(), renewer, cluster.now());
        host.later(random.nextInt(random.nextInt(10) == 0 ? 6_000 : 100), () -> {
            hold.released(cluster.now());
            host.client().release(claim.key());
            contend(host, claim.key().lock());
        });
    }
}
