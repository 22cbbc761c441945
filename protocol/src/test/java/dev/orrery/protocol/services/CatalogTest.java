package dev.orrery.protocol.services;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.OrreryException;
import dev.orrery.api.StandingQuery;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a caller is told of a change to the standing queries, and that it stays true. */
class CatalogTest {
    private static final String COUNT = "SELECT count(*) FROM hosts";
    private static final String SUM = "SELECT sum(v) FROM hosts";

    private Fleet fleet;

    private CompletableFuture<Void> put(int host, String name, String sql) {
        return fleet.host(host).node().install(name, Query.compile(sql, Limits.STANDING), true);
    }

    private void remove(int host, String name) {
        fleet.cluster.await(fleet.host(host).node().uninstall(name));
    }

    private void churn(int host, int removals) {
        for (int i = 0; i < removals; i++) {
            fleet.install(fleet.host(host), "brief" + i, Fleet.TOTALS_SQL);
            remove(host, "brief" + i);
        }
    }

    private void assertEveryHostHas(String... names) {
        for (SimulatedHost host : fleet.cluster.running()) {
            assertThat(host.peek().queries())
                    .as(host.name())
                    .extracting(StandingQuery::name)
                    .containsExactly(names);
        }
    }

    private void assertFails(CompletableFuture<?> change, OrreryException.Kind kind, String... words) {
        assertThatThrownBy(() -> fleet.cluster.await(change))
                .isInstanceOfSatisfying(
                        OrreryException.class, e -> assertThat(e.kind()).isEqualTo(kind))
                .hasMessageContainingAll(words);
    }

    private void cutOff(int firstHosts) {
        fleet.cluster.links().partition(host -> host.index() < firstHosts);
        fleet.cluster.runFor(15_000);
    }

    private void heal() {
        fleet.cluster.links().heal();
        fleet.settle(30_000);
        fleet.cluster.runFor(5_000);
    }

    @Test
    void compactionOnOneSideOfAPartitionUndoesNothingOnEither() {
        fleet = Fleet.of(Fleet.flat(4));
        Stream.of("left", "right").forEach(name -> fleet.install(fleet.host(0), name, COUNT));
        cutOff(2);
        fleet.install(fleet.host(0), "mine", COUNT);
        remove(0, "left");
        remove(2, "right");
        churn(2, 2_100);
        heal();
        assertEveryHostHas("mine", "totals");
    }

    @Test
    void ofTwoInstallsAtOnceTheLoserIsToldAndNeverComesBack() {
        fleet = Fleet.of(Fleet.flat(4));
        List<String> sql = List.of(COUNT, SUM);
        List<CompletableFuture<Void>> installs = List.of(put(0, "q", COUNT), put(1, "q", SUM));
        fleet.cluster.runFor(3_000);
        int winner = sql.indexOf(fleet.host(3).peek().queries().get(0).sql());
        fleet.cluster.await(installs.get(winner));
        assertFails(installs.get(1 - winner), CONFLICT, "the change to q lost");
        remove(2, "q");
        fleet.cluster.runFor(3_000);
        assertEveryHostHas("totals");
    }

    @Test
    void twoInstallsOfTheSameSqlAtOnceBothSucceed() {
        fleet = Fleet.of(Fleet.flat(3));
        List.of(put(0, "q", COUNT), put(1, "q", COUNT)).forEach(fleet.cluster::await);
        remove(2, "q");
        fleet.cluster.runFor(3_000);
        assertEveryHostHas("totals");
    }

    @Test
    void aRemovalThatLosesToAReplacementIsTold() {
        fleet = Fleet.of(Fleet.flat(3));
        fleet.install(fleet.host(0), "q", COUNT);
        CompletableFuture<Void> removal = fleet.host(0).node().uninstall("q");
        fleet.cluster.await(put(1, "q", SUM));
        assertFails(removal, CONFLICT, "lost");
        assertEveryHostHas("q", "totals");
    }

    @Test
    void aHostThatIsCutOffSaysThatOnlyItsDiskHasAChangeAndKeepsIt() {
        fleet = Fleet.of(Fleet.flat(3));
        fleet.install(fleet.host(0), "old", COUNT);
        cutOff(1);
        assertFails(put(0, "mine", COUNT), UNAVAILABLE, "is in effect", "cut off", "orrery forget");
        for (int i = 0; i < 2; i++) {
            assertFails(fleet.host(0).node().uninstall("old"), UNAVAILABLE, "cut off");
        }
        fleet.host(0).start();
        fleet.cluster.runFor(20_000);
        assertFails(put(0, "mine", COUNT), UNAVAILABLE, "cut off");
        heal();
        fleet.cluster.await(put(0, "mine", COUNT));
        assertEveryHostHas("mine", "totals");
    }

    @Test
    void aServiceCanRepeatItsInstallWhileItsPeerIsDownAndMakeOthersOnceThatIsForgotten() {
        fleet = Fleet.of(Fleet.flat(2));
        fleet.host(1).crash();
        fleet.host(0).start();
        fleet.cluster.runFor(20_000);
        fleet.install(fleet.host(0), "totals", Fleet.TOTALS_SQL);
        fleet.cluster.await(fleet.host(0).node().forget("/"));
        fleet.install(fleet.host(0), "q", COUNT);
        assertEveryHostHas("q", "totals");
    }

    /** The second disk missed a replacement, which the first may since have compacted. */
    @ParameterizedTest
    @ValueSource(ints = {0, 300})
    void anAcknowledgedRemovalNeedsNothingFromItsWritersDisk(int removals) {
        fleet = new Fleet(new SimulatedCluster(1).withSettings(settings -> settings.pushBytesPerSecond(0)))
                .start(Fleet.flat(2));
        fleet.install(fleet.host(0), "q", COUNT);
        fleet.cluster.links().partition(fleet.host(0)::equals);
        put(0, "q", SUM).cancel(false);
        for (int i = 0; i < removals; i++) {
            put(0, "brief", Fleet.TOTALS_SQL).cancel(false);
            fleet.host(0).node().uninstall("brief").cancel(false);
        }
        fleet.cluster.runFor(30_000);
        // Pings would repair the catalog before the removal was acknowledged.
        fleet.cluster.links().heal();
        fleet.cluster.runUntil(
                () -> !fleet.host(0).peek().services().membership().peers().isEmpty(), 30_000);
        remove(0, "q");
        fleet.host(0).crash();
        assertEveryHostHas("totals");
    }

    @Test
    void aCopyOnAHostThatHasSinceRestartedIsMadeAgain() {
        fleet = Fleet.of(Fleet.flat(3));
        // The install waits for this host's state, and so is still open when the other comes back.
        fleet.host(2).pause();
        CompletableFuture<Void> install = put(0, "q", COUNT);
        fleet.cluster.runFor(700);
        assertThat(install).isNotDone();
        fleet.host(1).wipeDisk().start().failWrites("no space left");
        assertFails(install, UNAVAILABLE, "no second agent");
    }
}
