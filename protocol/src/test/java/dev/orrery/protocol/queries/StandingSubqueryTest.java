package dev.orrery.protocol.queries;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.Consistency;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Queries of several passes, against the answer of one host that holds every row. */
class StandingSubqueryTest {
    private static final String ABOVE_MEAN =
            "SELECT name FROM hosts WHERE v > (SELECT avg(v) FROM hosts) ORDER BY name";
    private static final String AT_PEAK = "SELECT count(*) FROM hosts WHERE v = (SELECT max(v) FROM hosts)";
    private static final List<String> QUERIES = List.of(
            ABOVE_MEAN,
            "SELECT count(*), min(v) FROM hosts WHERE v > (SELECT avg(v) FROM hosts WHERE v > (SELECT avg(v) FROM hosts))",
            "SELECT name FROM hosts WHERE role IN (SELECT role FROM hosts GROUP BY role HAVING max(v) > 80) ORDER BY name",
            "WITH peak AS (SELECT role, max(v) AS top FROM hosts GROUP BY role)"
                    + " SELECT name, top FROM hosts JOIN peak ON hosts.role = peak.role WHERE v = top ORDER BY name",
            "SELECT role, sum(v) - (SELECT sum(v) FROM hosts) FROM hosts GROUP BY role ORDER BY role");

    private final SplittableRandom random = new SplittableRandom(5);

    private record Row(SimulatedHost host) implements Host {
        @Override
        public Value get(String column) {
            return column.equals("name")
                    ? Value.of(host.name())
                    : host.attributes().getOrDefault(column, Value.NULL);
        }

        @Override
        public Collection<String> columns() {
            return host.attributes().keySet();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void oneOffAndStandingAnswersAreThoseOfOneTableInEveryZone(boolean mesh) {
        Fleet fleet = fleet(mesh);
        for (int i = 0; i < QUERIES.size(); i++) {
            fleet.install(fleet.host(i), "q" + i, QUERIES.get(i));
        }
        for (int round = 0; round < 4; round++) {
            fleet.cluster.running().forEach(this::shuffle);
            fleet.host(15 - round).crash();
            fleet.cluster.runFor(12_000);
            for (SimulatedHost at : List.of(fleet.host(round), fleet.host(11))) {
                for (int i = 0; i < QUERIES.size(); i++) {
                    checkEveryWay(fleet, at, "q" + i, QUERIES.get(i));
                }
            }
        }
        assertThat(fleet.idleBytesPerSecond()).isLessThan(mesh ? 1_000 : 600);
    }

    @Test
    void aStandingAnswerHasThisHostsOwnWriteInEveryPass() {
        Fleet fleet = Fleet.of(Fleet.flat(1));
        SimulatedHost only = fleet.host(0);
        fleet.install(
                only,
                "peak",
                "SELECT max(v) FROM hosts WHERE v = (SELECT max(v) FROM hosts WHERE v = (SELECT max(v) FROM hosts))");
        for (long v = 2; v < 100; v++) {
            Answer answer = fleet.get(only.set("v", v), "peak", "/");
            assertThat(Fleet.row(answer)).containsExactly(v);
            assertThat(answer.warnings()).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStandingAnswerIsExactOnceItIsInstalled(boolean mesh) {
        Fleet fleet = fleet(mesh);
        fleet.install(fleet.host(3), "above", ABOVE_MEAN);
        assertThat(fleet.get(fleet.host(3), "above", "/").rows()).isEqualTo(truth(fleet, ABOVE_MEAN, "/"));
    }

    @Test
    void aWatchOfAZoneFollowsThatZonesOwnSubquery() {
        Fleet fleet = fleet(false);
        fleet.install(fleet.host(0), "above", ABOVE_MEAN);
        List<Reading> readings = new ArrayList<>();
        fleet.host(0).node().watch("above", "/z1", new Watcher() {
            @Override
            public void changed(Reading reading) {
                readings.add(reading);
            }

            @Override
            public void ended(OrreryException reason) {
                throw reason;
            }
        });
        for (int round = 0; round < 3; round++) {
            fleet.cluster.running().forEach(this::shuffle);
            fleet.cluster.runFor(1_200);
            assertThat(readings.get(readings.size() - 1).answer().rows()).isEqualTo(truth(fleet, ABOVE_MEAN, "/z1"));
        }
    }

    @Test
    void aMovingSubqueryCostsEachHostOnlyAFewStatesASecond() {
        Fleet fleet = fleet(false);
        Runnable churn = () -> {
            for (int i = 0; i < 1_000; i++) {
                fleet.host(0).set("load", i);
                fleet.cluster.runFor(10);
            }
        };
        fleet.install(fleet.host(0), "mean", "SELECT avg(load) FROM hosts");
        double onePass = fleet.bytesPerSecond(churn);
        String sql = "SELECT sum(v - (SELECT avg(load) FROM hosts)) FROM hosts";
        fleet.install(fleet.host(0), "spread", sql);
        assertThat(fleet.bytesPerSecond(churn)).isLessThan(4 * onePass);
        fleet.cluster.runFor(3_000);
        assertThat(fleet.get(fleet.host(7), "spread", "/").rows()).isEqualTo(truth(fleet, sql, "/"));
    }

    @Test
    void aChildsColumnSaysThatItsSubqueryCoversTheFleet() {
        Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
        fleet.install(fleet.host(0), "at_peak", AT_PEAK);
        fleet.cluster.runFor(3_000);
        String sql =
                "SELECT name, at_peak FROM children WHERE members = (SELECT max(members) FROM children) ORDER BY name";
        Answer answer = fleet.query(fleet.host(0), sql, "/");
        assertThat(answer.rows()).hasToString("[[/z0, 0], [/z1, 1]]");
        assertThat(answer.warnings()).singleElement().asString().contains("whole fleet");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyASnapshotReadsTheSameValuesInEveryPass(boolean mesh) {
        Fleet fleet = fleet(mesh);
        for (Consistency level : Consistency.values()) {
            CompletableFuture<Reading> reading = fleet.host(0).node().query(oneOff(AT_PEAK), "/", level);
            while (!reading.isDone()) {
                fleet.host(5).set("v", fleet.cluster.now());
                fleet.cluster.runFor(1);
            }
            assertThat(Fleet.row(reading.join().answer())).containsExactly(level == Consistency.SNAPSHOT ? 1L : 0L);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aHostThatGoesBetweenPassesIsInNoneOfThem(Consistency level) {
        for (int millis = 0; millis < 40; millis += 6) {
            for (boolean cleanly : List.of(false, true)) {
                Fleet fleet = Fleet.of(Fleet.flat(4));
                SimulatedHost peak = fleet.host(3);
                fleet.cluster.links().latency((from, to) -> from.index() + to.index() == 1 ? 10 : 1);
                CompletableFuture<Reading> reading = fleet.host(0).node().query(oneOff(AT_PEAK), "/", level);
                fleet.cluster.at(fleet.cluster.now() + millis, cleanly ? peak::leave : peak::crash);
                Answer answer = fleet.cluster.await(reading).answer();
                assertThat(Fleet.row(answer)).containsExactly(1L);
                if (!cleanly) {
                    assertThat(answer.hosts() + answer.missing().size() + answer.failed())
                            .isEqualTo(4);
                }
            }
        }
    }

    @Test
    void aSubqueryPastItsLimitFailsTheQueryAndCanStillBeExplained() {
        Fleet fleet = Fleet.of(Fleet.flat(3));
        fleet.cluster.hosts().forEach(host -> host.set("big", host.name().repeat(200_000)));
        String sql = "SELECT name FROM hosts WHERE big IN (SELECT big FROM hosts)";
        assertThatThrownBy(() -> fleet.query(fleet.host(0), sql, "/")).isInstanceOf(SqlException.class);
        Answer explained = fleet.cluster
                .await(fleet.host(0).node().explain(oneOff(sql), "/", Consistency.FRESH))
                .answer();
        assertThat((Long) Fleet.row(explained).get(explained.columns().indexOf("bytes")))
                .isGreaterThan(1_800_000);
    }

    private static void checkEveryWay(Fleet fleet, SimulatedHost at, String name, String sql) {
        for (String zone : List.of("/", "/z0", "/z1")) {
            List<CompletableFuture<Reading>> ways = List.of(
                    at.node().get(name, zone),
                    at.node().get(name, zone, 0),
                    at.node().query(oneOff(sql), zone, Consistency.FRESH),
                    at.node().query(oneOff(sql), zone, Consistency.SNAPSHOT));
            for (CompletableFuture<Reading> way : ways) {
                Answer answer = fleet.cluster.await(way).answer();
                assertThat(answer.rows()).as("%s in %s", sql, zone).isEqualTo(truth(fleet, sql, zone));
                assertThat(answer.hosts()).isEqualTo(live(fleet, zone).size());
                assertThat(answer.missing()).isEmpty();
                assertThat(answer.warnings()).isEmpty();
            }
        }
    }

    private Fleet fleet(boolean mesh) {
        Fleet fleet = mesh
                ? new MeshFleet(MeshConfig.DEFAULT)
                        .wire(Topologies.grid(4, 4), i -> "/z" + i % 3 + "/h" + i)
                        .start()
                        .fleet
                : Fleet.of(Fleet.zoned(16, 3));
        fleet.cluster.hosts().forEach(this::shuffle);
        return fleet;
    }

    private void shuffle(SimulatedHost host) {
        host.set("v", random.nextInt(100)).set("role", "role" + random.nextInt(4));
    }

    private static List<List<Value>> truth(Fleet fleet, String sql, String zone) {
        return oneOff(sql).answer(live(fleet, zone)).rows();
    }

    private static List<Row> live(Fleet fleet, String zone) {
        return fleet.in(zone).stream()
                .filter(SimulatedHost::isRunning)
                .map(Row::new)
                .toList();
    }

    private static Query oneOff(String sql) {
        return Query.compile(sql, Limits.ONE_OFF);
    }
}
