package dev.orrery.protocol.overlay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.Value;
import dev.orrery.base.Hashes;
import dev.orrery.protocol.overlay.zones.TableCorruptor;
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
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A standing answer of rows or groups travels as the rows that changed, in zones and in a mesh. */
class ChangedRowsTest {
    private static final String ITEMS = " FROM hosts, UNNEST(items) AS t(item)";
    private static final String LIST = "SELECT name, item" + ITEMS + " ORDER BY item";
    private static final int HOSTS = 8;
    private static final int CHANGES = 8;

    private final Random random = new Random(1);

    enum Layout {
        ZONES,
        MESH;

        Fleet start() {
            return this == ZONES ? Fleet.of(Fleet.zoned(HOSTS, 2)) : MeshFleet.of(Topologies.grid(4, 2)).fleet;
        }
    }

    @ParameterizedTest
    @CsvSource({"ZONES, 2000", "ZONES, 20000", "MESH, 2000", "MESH, 20000"})
    void oneRowsChangeCostsEachHostUnder300Bytes(Layout layout, int rows) {
        Fleet fleet = withRows(layout.start(), LIST, rows);
        assertThat(bytesPerChangeAndHost(fleet)).isBetween(50.0, 300.0);
        assertExact(fleet, LIST);
    }

    @ParameterizedTest
    @EnumSource
    void groupsWhoseSumsDependOnTheOrderOfMergingTravelAsChangesToo(Layout layout) {
        String sql = "SELECT item % 1000, sum(ln(item + 2))" + ITEMS + " GROUP BY 1";
        Fleet fleet = withRows(layout.start(), sql, 16_000);
        // In a mesh, a parent also sends its total.
        assertThat(bytesPerChangeAndHost(fleet)).isLessThan(layout == Layout.ZONES ? 300 : 600);
        Answer first = fleet.get(fleet.host(0), "rows", "/");
        assertThat(first.rows()).hasSize(1_000);
        assertThat(fleet.cluster.hosts())
                .allMatch(host -> fleet.get(host, "rows", "/").rows().equals(first.rows()));
    }

    @ParameterizedTest
    @EnumSource
    void aBurstOfChangesUnderLossNeverSendsTheListAgain(Layout layout) {
        Fleet fleet = withRows(layout.start(), LIST, 20_000);
        fleet.cluster.links().loss(0.1).jitter(20);
        long before = bytesSent(fleet);
        for (int i = 0; i < 40; i++) {
            changeOneRow(fleet.host(i % 3));
            fleet.cluster.runFor(30);
        }
        fleet.cluster.links().loss(0);
        fleet.cluster.runFor(5_000);
        assertThat((bytesSent(fleet) - before) / 40 / HOSTS).isLessThan(400);
        assertExact(fleet, LIST);
    }

    @Test
    void gossipSendsAHostThatMissedChangesOnlyThose() {
        Fleet fleet = withRows(Layout.ZONES.start(), LIST, 20_000);
        double idle = fleet.idleBytesPerSecond();
        SimulatedHost away = fleet.host(0);
        fleet.cluster.links().partition(away::equals);
        for (int i = 0; i < 20; i++) {
            changeOneRow(fleet.host(1 + i % 2));
            fleet.cluster.runFor(40);
        }
        long before = bytesSent(fleet);
        fleet.cluster.links().heal();
        fleet.cluster.runFor(4_000);
        assertThat(bytesSent(fleet) - before - idle * 4 * HOSTS).isLessThan(15_000);
        assertExact(fleet, LIST);
    }

    @ParameterizedTest
    @CsvSource({"ZONES, false", "ZONES, true", "MESH, false", "MESH, true"})
    void aQueryPastItsLimitHoldsNoRowsAndRecoversWhenTheDataShrinks(Layout layout, boolean grouped) {
        String sql = grouped ? "SELECT item, count(*)" + ITEMS + " GROUP BY item ORDER BY item" : LIST;
        Fleet fleet = withRows(layout.start(), sql, 80_000);
        for (SimulatedHost host : fleet.cluster.hosts()) {
            assertThatThrownBy(() -> fleet.get(host, "rows", "/")).hasMessageContaining("limit of 50,000");
        }
        if (layout == Layout.ZONES) {
            // A host keeps the rows of its own zone, which are an answer too.
            long ownShare = heldBytes(fleet.host(0), sql, "/z0");
            assertThat(heldBytes(fleet.host(0), sql, "/") - ownShare).isLessThan(3_000);
            assertThat(fleet.get(fleet.host(0), "rows", "/z1").rows()).hasSizeGreaterThan(39_000);
        }
        assertThat(bytesPerChangeAndHost(fleet)).isLessThan(layout == Layout.ZONES ? 150 : 30);
        fleet.cluster.hosts().forEach(host -> host.set("items", items(host).subList(0, 50_000 / HOSTS)));
        fleet.cluster.runFor(3_000);
        assertExact(fleet, sql);
    }

    private static long heldBytes(SimulatedHost host, String sql, String zone) {
        Overlay overlay = (Overlay) TableCorruptor.field(host.node(), "overlay");
        return overlay.local(Hashes.of(sql), zone).states().sizeBytes();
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

    private Fleet withRows(Fleet fleet, String sql, int rows) {
        for (SimulatedHost host : fleet.cluster.hosts()) {
            host.set("items", random.longs(rows / HOSTS, 0, 1L << 40).boxed().toList());
        }
        fleet.install(fleet.host(0), "rows", sql);
        fleet.cluster.runFor(10_000);
        return fleet;
    }

    /** Beyond what the fleet sends while idle, with IP headers and acknowledgements. */
    private double bytesPerChangeAndHost(Fleet fleet) {
        double idle = fleet.idleBytesPerSecond();
        double busy = fleet.bytesPerSecond(() -> IntStream.range(0, CHANGES).forEach(i -> {
            changeOneRow(fleet.host(i % HOSTS));
            fleet.cluster.runFor(1_000);
        }));
        return (busy - idle) * HOSTS / (HOSTS - 1);
    }

    private void changeOneRow(SimulatedHost host) {
        List<Value> items = items(host);
        items.set(random.nextInt(items.size()), Value.of(random.nextLong(1L << 40)));
        host.set("items", items);
    }

    private static List<Value> items(SimulatedHost host) {
        return new ArrayList<>(((Value.Array) host.attributes().get("items")).items());
    }

    private static long bytesSent(Fleet fleet) {
        return fleet.cluster.hosts().stream()
                .mapToLong(SimulatedHost::bytesSent)
                .sum();
    }

    private static void assertExact(Fleet fleet, String sql) {
        List<Attributes> hosts =
                fleet.cluster.hosts().stream().map(Attributes::new).toList();
        List<List<Value>> truth =
                Query.compile(sql, Limits.STANDING).answer(hosts).rows();
        for (SimulatedHost host : fleet.cluster.hosts()) {
            assertThat(fleet.get(host, "rows", "/").rows().equals(truth))
                    .as("the answer at %s", host)
                    .isTrue();
        }
    }

    private record Attributes(SimulatedHost host) implements Host {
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
}
