package dev.orrery.sim.zones;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Value;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StudyTest {
    private static Measurements study(int hosts, int fanout, double crashed, Setup.Option... options) {
        Setup setup = new Setup(
                "SELECT count(*), max(load) FROM hosts",
                1,
                5,
                12,
                0,
                crashed,
                Set.of(options),
                LinkSetup.IDEAL,
                HostSetup.IDEAL);
        return Study.run(Machine.tree(hosts, fanout, 1), setup, progress -> {});
    }

    @ParameterizedTest
    @CsvSource({"125,5", "150,1000"})
    void aConvergedStartEndsAsAColdOneDoes(int hosts, int fanout) {
        Measurements cold = study(hosts, fanout, 0.08);
        Measurements converged = study(hosts, fanout, 0.08, Setup.Option.CONVERGED);
        assertThat(converged.answer().sameAs(cold.answer())).isTrue();
        assertThat(converged.answer().failed()).isEqualTo(Math.round(hosts * 0.08));
        assertThat(converged.maxRowsPerHost()).isEqualTo(cold.maxRowsPerHost());
        assertThat((double) converged.idle().mean())
                .isBetween(cold.idle().mean() * 0.85, cold.idle().mean() * 1.2);
    }

    @Test
    void theAnswerIsThatOfTheFlatTable() {
        double most = Machine.tree(64, 4, 1).stream()
                .mapToDouble(
                        machine -> (Double) machine.attributes().get("load").toJava())
                .max()
                .orElseThrow();
        assertThat(study(64, 4, 0).answer().rows()).containsExactly(List.of(Value.of(64), Value.of(most)));
    }

    @Test
    void noChangeArrivesSoonerThanTheLinksAllow() {
        Measurements found = study(64, 4, 0);
        assertThat(found.updateMillis())
                .hasSize(5)
                .allMatch(millis -> millis >= Geography.WORLD_MILLIS && millis < 250);
        assertThat(found.changing().byPair()).containsOnlyKeys("/z0", "/z1", "/z2", "/z3");
    }

    @Test
    void noHostRepresentsAZoneAtMoreThanOneLevel() {
        SimulatedCluster cluster = new SimulatedCluster(1);
        Machine.tree(2 * 8 * 8 * 8, 8, 1).forEach(machine -> cluster.add(machine.name()));
        cluster.startConverged(StoredState.EMPTY, host -> false);
        Query query = Query.compile("SELECT representatives FROM children WHERE kind = 'zone'", Limits.ONE_OFF);
        List<Value> representatives = new ArrayList<>();
        for (String zone : List.of("/", "/z0", "/z0/z0", "/z0/z1", "/z0/z2", "/z0/z3", "/z0/z4")) {
            cluster.await(cluster.hosts().get(0).node().query(query, zone)).answer().rows().stream()
                    .map(row -> (Value.Array) row.get(0))
                    .forEach(names -> representatives.addAll(names.items()));
        }
        assertThat(representatives).hasSize(3 * (2 + 8 + 5 * 8)).doesNotHaveDuplicates();
    }
}
