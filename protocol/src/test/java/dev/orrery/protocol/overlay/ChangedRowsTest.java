package dev.orrery.protocol.overlay;

import static dev.orrery.protocol.overlay.ItemLists.FROM;
import static dev.orrery.protocol.overlay.ItemLists.GROUPS;
import static dev.orrery.protocol.overlay.ItemLists.HOSTS;
import static dev.orrery.protocol.overlay.ItemLists.LIST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Value;
import dev.orrery.protocol.overlay.ItemLists.Layout;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.topology.Topologies;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A standing answer of rows or groups travels as the rows that changed, in zones and in a mesh. */
class ChangedRowsTest {
    @ParameterizedTest
    @CsvSource({"ZONES, 2000", "ZONES, 20000", "ZONES, 50000", "MESH, 2000", "MESH, 20000", "MESH, 50000"})
    void oneRowsChangeCostsEachHostUnder300Bytes(Layout layout, int rows) {
        ItemLists lists = new ItemLists(layout, rows, 1).install(LIST);
        assertThat(bytesPerChangeAndHost(lists)).isBetween(50.0, 300.0);
        lists.assertEveryHostHas(LIST, lists.list());
    }

    @ParameterizedTest
    @EnumSource
    void aListWithASubqueryTravelsAsChangesToo(Layout layout) {
        String sql = "SELECT name, item" + FROM + " WHERE v >= (SELECT min(v) FROM hosts) ORDER BY item";
        ItemLists lists = new ItemLists(layout, 2_000, 1).install(sql);
        assertThat(bytesPerChangeAndHost(lists)).isBetween(50.0, 300.0);
        lists.assertEveryHostHas(sql, lists.list());
    }

    @ParameterizedTest
    @EnumSource
    void aChangeToTwoGroupsCostsEachHostUnder300Bytes(Layout layout) {
        ItemLists lists = new ItemLists(layout, 16_000, 1).install(GROUPS);
        assertThat(bytesPerChangeAndHost(lists)).isBetween(50.0, 300.0);
        lists.assertEveryHostHas(GROUPS, lists.groups());
    }

    @ParameterizedTest
    @EnumSource
    void groupsWhoseSumsDependOnTheOrderOfMergingTravelAsChangesToo(Layout layout) {
        String sql = "SELECT item % 1000, sum(ln(item + 2))" + FROM + " GROUP BY 1";
        ItemLists lists = new ItemLists(layout, 16_000, 1).install(sql);
        // In a mesh, a parent also sends its total.
        assertThat(bytesPerChangeAndHost(lists)).isLessThan(layout == Layout.ZONES ? 300 : 600);
        List<List<Value>> first = lists.rowsAt(lists.fleet.host(0), sql);
        assertThat(first).hasSize(1_000);
        lists.assertEveryHostHas(sql, first);
    }

    @ParameterizedTest
    @EnumSource
    void aBurstOfChangesUnderLossNeverSendsTheListAgain(Layout layout) {
        ItemLists lists = new ItemLists(layout, 20_000, 1).install(LIST);
        Fleet fleet = lists.fleet;
        fleet.cluster.links().loss(0.1).jitter(20);
        long before = lists.bytesSent();
        for (int i = 0; i < 40; i++) {
            lists.edit(fleet.host(i % 3), 1, 1);
            fleet.cluster.runFor(30);
        }
        fleet.cluster.links().loss(0);
        fleet.cluster.runFor(5_000);
        assertThat((lists.bytesSent() - before) / 40 / HOSTS).isLessThan(400);
        lists.assertEveryHostHas(LIST, lists.list());
    }

    @Test
    void aHostThatMissedChangesIsSentOnlyThose() {
        ItemLists lists = new ItemLists(Layout.ZONES, 20_000, 1).install(LIST);
        Fleet fleet = lists.fleet;
        double idle = fleet.idleBytesPerSecond();
        fleet.cluster.links().partition(fleet.host(0)::equals);
        for (int i = 0; i < 20; i++) {
            lists.edit(fleet.host(1 + i % 2), 1, 1);
            fleet.cluster.runFor(40);
        }
        long before = lists.bytesSent();
        fleet.cluster.links().heal();
        fleet.cluster.runFor(4_000);
        assertThat(lists.bytesSent() - before - idle * 4 * HOSTS).isLessThan(15_000);
        lists.assertEveryHostHas(LIST, lists.list());
    }

    @ParameterizedTest
    @EnumSource
    void oneRowPastTheLimitIsAnErrorThatCostsNoMoreThanTheAnswer(Layout layout) {
        ItemLists lists = new ItemLists(layout, 50_000, 1).install(LIST);
        long before = lists.bytesSent();
        lists.edit(lists.fleet.host(3), 0, 1);
        lists.fleet.cluster.runFor(1_000);
        assertPastTheLimit(lists, LIST);
        lists.edit(lists.fleet.host(6), 1, 0);
        lists.fleet.cluster.runFor(1_000);
        assertThat((lists.bytesSent() - before) / HOSTS).isLessThan(2_000);
        lists.assertEveryHostHas(LIST, lists.list());
        lists.edit(lists.fleet.host(3), 0, 1);
        assertThat(bytesPerChangeAndHost(lists)).isLessThan(300);
    }

    @ParameterizedTest
    @CsvSource({"ZONES, false", "ZONES, true", "MESH, false", "MESH, true"})
    void aQueryFarPastItsLimitHoldsNoRowsAndRecoversWhenTheDataShrinks(Layout layout, boolean grouped) {
        String sql = grouped ? "SELECT item, count(*)" + FROM + " GROUP BY item" : LIST;
        ItemLists lists = new ItemLists(layout, 80_000, 1).install(sql);
        Fleet fleet = lists.fleet;
        assertPastTheLimit(lists, sql);
        if (layout == Layout.ZONES) {
            // A host keeps the rows of its own zone, which are an answer too.
            long ownShare = heldBytes(fleet.host(0), sql, "/z0");
            assertThat(heldBytes(fleet.host(0), sql, "/") - ownShare).isLessThan(3_000);
            assertThat(fleet.get(fleet.host(0), ItemLists.nameOf(sql), "/z1").rows())
                    .hasSize(40_000);
        }
        assertThat(bytesPerChangeAndHost(lists)).isLessThan(layout == Layout.ZONES ? 150 : 30);
        fleet.cluster.hosts().forEach(host -> lists.edit(host, 30_000 / HOSTS, 0));
        fleet.cluster.runFor(3_000);
        List<List<Value>> groups = lists.all().stream()
                .map(item -> List.of(Value.of(item), Value.of(1)))
                .toList();
        lists.assertEveryHostHas(sql, grouped ? groups : lists.list());
    }

    @ParameterizedTest
    @EnumSource
    void statesThatPassTheirSharedLimitLoseOnlyTheLargest(Layout layout) {
        Fleet fleet = layout == Layout.ZONES ? Fleet.of(Fleet.flat(2)) : MeshFleet.of(Topologies.line(2)).fleet;
        fleet.host(1).set("blob", "x".repeat(1_000_000));
        for (int i = 0; i < 6; i++) {
            fleet.install(fleet.host(0), "q" + i, "SELECT blob, blob || 1, blob || repeat('y', " + i + ") FROM hosts");
        }
        fleet.cluster.runFor(15_000);
        assertThat(fleet.get(fleet.host(0), "q4", "/").rows()).hasSize(2);
        assertThat(fleet.get(fleet.host(0), "q5", "/").missing()).hasSize(1);
        assertThat(fleet.host(1).log()).anyMatch(line -> line.contains("17 MiB"));
    }

    private static void assertPastTheLimit(ItemLists lists, String sql) {
        for (SimulatedHost host : lists.fleet.cluster.hosts()) {
            assertThatThrownBy(() -> lists.rowsAt(host, sql)).hasMessageContaining("limit of 50,000");
        }
    }

    private static long heldBytes(SimulatedHost host, String sql, String zone) {
        return ItemLists.heldCells(host, sql, zone).stream()
                .mapToLong(Cell::sizeBytes)
                .sum();
    }

    /** Beyond what the fleet sends while idle, with IP headers and acknowledgements. */
    private static double bytesPerChangeAndHost(ItemLists lists) {
        Fleet fleet = lists.fleet;
        double idle = fleet.idleBytesPerSecond();
        double busy = fleet.bytesPerSecond(() -> IntStream.range(0, HOSTS).forEach(i -> {
            lists.edit(fleet.host(i), 1, 1);
            fleet.cluster.runFor(1_000);
        }));
        return (busy - idle) * HOSTS / (HOSTS - 1);
    }
}
