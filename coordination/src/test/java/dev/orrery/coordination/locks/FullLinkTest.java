package dev.orrery.coordination.locks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.coordination.locks.LockFleet.Host;
import dev.orrery.coordination.locks.voter.Logs;
import dev.orrery.sim.cluster.Bottleneck;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The holder of a lock and one voter are behind a narrow link, which answers too large for it keep full. */
class FullLinkTest {
    private static final int SEEDS = Integer.getInteger("locks.seeds", 2);

    @ParameterizedTest
    @CsvSource({
        "false, 256, 50, 30",
        "false, 256, 5000, 30",
        "false, 2000, 1000, 30",
        "true, 256, 50, 30",
        "true, 256, 5000, 30",
        "true, 2000, 1000, 30",
        "true, 256, 50, 1"
    })
    void aLeaseAndTheLeaderOutliveIt(boolean mesh, int kilobits, int queueMillis, int oneWayMillis) {
        for (int seed = 0; seed < SEEDS; seed++) {
            LockFleet fleet = new LockFleet(seed, 3, 3);
            if (mesh) {
                fleet.inRing();
            }
            Bottleneck inward = new Bottleneck(kilobits * 1_000L, queueMillis);
            Bottleneck outward = new Bottleneck(kilobits * 1_000L, queueMillis);
            fleet.cluster
                    .links()
                    .latency((from, to) -> isFar(from) == isFar(to) ? 1 : oneWayMillis)
                    .bottlenecks((from, to) -> isFar(from) == isFar(to) ? null : isFar(from) ? inward : outward);
            fleet.hosts.forEach(Host::start);
            fleet.cluster.runFor(20_000);
            Host holder = fleet.hosts.get(4);
            holder.machine.set("blob", "x".repeat(1_000_000));
            List<String> losses = new ArrayList<>();
            LockClaim claim = holder.take("job", LockClaim.DEFAULT_TTL_MILLIS);
            holder.client().keep(claim, losses::add);
            List<Integer> terms = terms(fleet);
            long before = inward.offeredBytes();

            for (int i = 0; i < 12; i++) {
                fleet.hosts
                        .get(i % 2)
                        .machine
                        .node()
                        .query(Query.compile("SELECT name, blob FROM hosts", Limits.ONE_OFF), "/");
                fleet.cluster.runFor(2_500);
            }

            assertThat(inward.offeredBytes() - before).isGreaterThan(kilobits * 125L * 20);
            assertThat(losses).as("seed %d", seed).isEmpty();
            assertThat(terms(fleet)).as("seed %d", seed).isEqualTo(terms);
        }
    }

    private static boolean isFar(SimulatedHost host) {
        return host.index() >= 2 && host.index() <= 4;
    }

    private static List<Integer> terms(LockFleet fleet) {
        return fleet.voters.stream().map(voter -> Logs.term(voter.copyLog())).toList();
    }
}
