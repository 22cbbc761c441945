package dev.orrery.protocol.queries;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.OrreryException;
import dev.orrery.api.StandingQuery;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StandingQueryTest {
    private static final String COUNT = "SELECT count(*) FROM hosts";

    private static List<String> names(SimulatedHost host) {
        return host.peek().queries().stream().map(StandingQuery::name).toList();
    }

    @Test
    void aQueryInstalledAnywhereIsWholeAsSoonAsItIsAcknowledged() {
        Fleet fleet = Fleet.of(Fleet.deep(30));
        for (int i = 0; i < 30; i++) {
            fleet.install(fleet.host(i), "q" + i, "SELECT count(*) + " + i + " FROM hosts");
            assertThat(Fleet.row(fleet.get(fleet.host(i), "q" + i, "/"))).containsExactly(30L + i);
        }
    }

    @Test
    void queriesOutliveARestartOfEveryHost() {
        Fleet fleet = Fleet.of(Fleet.zoned(12, 3));
        fleet.cluster.hosts().forEach(SimulatedHost::crash);
        fleet.cluster.runFor(1_000);
        fleet.cluster.hosts().forEach(SimulatedHost::start);
        fleet.settle(5_000);
    }

    @Test
    void anAcknowledgedInstallOutlivesTheDiskOfTheHostThatTookIt() {
        Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
        fleet.install(fleet.host(3), "count", COUNT);
        fleet.cluster.hosts().forEach(SimulatedHost::crash);
        fleet.host(3).wipeDisk();
        fleet.cluster.hosts().forEach(SimulatedHost::start);
        fleet.cluster.runFor(5_000);
        assertThat(fleet.cluster.hosts()).allMatch(host -> names(host).contains("count"));
    }

    @Test
    void anInstallThatNoOtherHostCanStoreIsNotAcknowledged() {
        Fleet fleet = Fleet.of(Fleet.flat(3));
        fleet.host(1).failWrites("no space left");
        fleet.host(2).failWrites("no space left");
        assertThatThrownBy(() -> fleet.install(fleet.host(0), "count", COUNT))
                .hasMessageContaining("no second agent has stored it");
    }

    @Test
    void aRemovalThatWasNotAcknowledgedCanBeRepeatedAsItsErrorSays() {
        Fleet fleet = Fleet.of(Fleet.flat(3));
        SimulatedHost host = fleet.host(0);
        host.failWrites("no space left");
        assertThatThrownBy(() -> fleet.cluster.await(host.node().uninstall("totals")))
                .hasMessageContaining("repeat it to be sure");
        host.failWrites(null);
        fleet.cluster.await(host.node().uninstall("totals"));
        assertThatThrownBy(() -> fleet.cluster.await(host.node().uninstall("totals")))
                .hasMessageContaining("there is no standing query named totals");
        assertThat(names(host.crash().start())).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                COUNT,
                "SELECT count(*) FROM children",
                "SELECT count(*) FROM hosts WHERE v >= (SELECT min(v) FROM hosts)"
            })
    void aWatchOnAZoneThatEmptiesSaysSo(String sql) {
        Fleet fleet = Fleet.of(List.of("/eu/a", "/eu/b", "/us/c"));
        fleet.install(fleet.host(0), "count", sql);
        List<Reading> readings = new ArrayList<>();
        fleet.host(0).node().watch("count", "/us", new Watcher() {
            @Override
            public void changed(Reading reading) {
                readings.add(reading);
            }

            @Override
            public void ended(OrreryException reason) {
                throw new AssertionError(reason);
            }
        });
        fleet.cluster.runFor(100);
        fleet.host(2).leave();
        fleet.cluster.runFor(1_500);
        assertThat(readings.stream().map(reading -> Fleet.row(reading.answer())).distinct())
                .containsExactly(List.of(1L), List.of(0L));
    }

    @Test
    void givingANameOtherSqlNeedsReplace() {
        Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
        fleet.install(fleet.host(1), "TOTALS", Fleet.TOTALS_SQL);
        assertThatThrownBy(() -> fleet.install(fleet.host(1), "totals", COUNT)).hasMessageContaining("--replace");
        fleet.cluster.await(fleet.host(1).node().install("totals", Query.compile(COUNT, Limits.STANDING), true));
        fleet.cluster.runFor(200);
        assertThat(fleet.cluster.hosts())
                .allMatch(host -> Fleet.row(fleet.totals(host)).equals(List.of(6L)));
    }

    @Test
    void installsOfOneNameOnBothSidesOfAPartitionEndAsOne() {
        Fleet fleet = Fleet.of(Fleet.zoned(8, 2));
        fleet.cluster.links().partition(fleet.in("/z0")::contains);
        fleet.install(fleet.host(0), "q", "SELECT min(v) FROM hosts");
        fleet.install(fleet.host(1), "q", "SELECT max(v) FROM hosts");
        fleet.cluster.runFor(10_000);
        fleet.cluster.links().heal();
        fleet.cluster.runFor(10_000);
        assertThat(fleet.cluster.hosts().stream()
                        .map(host -> Fleet.row(fleet.get(host, "q", "/")))
                        .distinct())
                .singleElement()
                .isIn(List.of(1L), List.of(8L));
    }

    @Test
    void theLimitOf256QueriesIsMetAndNamed() {
        Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
        for (int i = 1; i < 256; i++) {
            fleet.install(fleet.host(i % 6), "q" + i, "SELECT sum(v) + " + i + " FROM hosts");
        }
        assertThatThrownBy(() -> fleet.install(fleet.host(3), "more", COUNT)).hasMessageContaining("limit of 256");
        SimulatedHost late = fleet.start("/z0/late");
        fleet.settle(1_000);
        assertThat(Fleet.row(fleet.get(late, "q255", "/"))).containsExactly(28L + 255);
    }

    @Test
    void aStatePastItsLimitFailsOnlyThatQueryAndOnlyWhileItIs() {
        Fleet fleet = Fleet.of(Fleet.zoned(8, 2));
        fleet.cluster.hosts().forEach(host -> host.set("blob", host.name().repeat(80_000)));
        fleet.install(fleet.host(0), "blobs", "SELECT list(blob) FROM hosts");
        assertThat(fleet.get(fleet.host(0), "blobs", "/").hosts()).isEqualTo(8);
        fleet.host(5).set("blob", "x".repeat(1_000_000));
        fleet.change(fleet.host(5));
        fleet.settle(1_000);
        assertThatThrownBy(() -> fleet.get(fleet.host(0), "blobs", "/")).hasMessageContaining("4 MiB");
        fleet.host(5).set("blob", null);
        fleet.cluster.runFor(1_000);
        assertThat(fleet.get(fleet.host(0), "blobs", "/").hosts()).isEqualTo(8);
    }

    @Test
    void aHostThatMissedACompactionDropsWhatWasRemovedAndKeepsTheRest() {
        Fleet fleet = Fleet.of(Fleet.flat(3));
        fleet.install(fleet.host(0), "old", COUNT);
        fleet.cluster.runFor(100);
        SimulatedHost away = fleet.host(2).crash();
        fleet.settle(4_000);
        fleet.cluster.await(fleet.host(0).node().uninstall("old"));
        for (int i = 0; i < 300; i++) {
            fleet.install(fleet.host(0), "brief" + i, Fleet.TOTALS_SQL);
            fleet.cluster.await(fleet.host(0).node().uninstall("brief" + i));
        }
        assertThat(names(away.start())).contains("old");
        fleet.cluster.runFor(5_000);
        assertThat(fleet.cluster.hosts()).allMatch(host -> names(host).equals(List.of("totals")));
    }

    @Test
    void aWatchOnAnotherZoneFollowsItAndEndsWithTheQuery() {
        Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
        List<Object> events = new ArrayList<>();
        fleet.host(0).node().watch("totals", "/z1", new Watcher() {
            @Override
            public void changed(Reading reading) {
                events.add(Fleet.row(reading.answer()));
            }

            @Override
            public void ended(OrreryException reason) {
                events.add(reason.kind());
            }
        });
        fleet.cluster.runFor(100);
        fleet.host(1).set("v", 100);
        fleet.cluster.runFor(500);
        fleet.cluster.await(fleet.host(3).node().uninstall("totals"));
        fleet.cluster.runFor(100);
        assertThat(events.stream().distinct())
                .containsExactly(List.of(3L, 12L, 6L), List.of(3L, 110L, 100L), OrreryException.Kind.NOT_FOUND);
    }
}
