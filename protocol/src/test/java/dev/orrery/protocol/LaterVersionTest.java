package dev.orrery.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.StandingQuery;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.overlay.zones.Rogue;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A fleet in which one host sends what only a later version would. */
class LaterVersionTest {
    private static final int DEFINITION = 4;
    private static final int ITEM = 6;
    private static final int LATER = 77;
    private static final String SQL = "SELECT count(*) FROM hosts";

    private final Fleet fleet = new Fleet(new SimulatedCluster(1)).start(List.of("/a/later", "/a/b", "/c/d"));
    private final Rogue later = new Rogue(fleet.host(0).node());

    @Test
    void anUnknownMessageIsSkippedWithoutAWarning() {
        later.sendUnknownMessage(fleet.host(1).address());
        fleet.cluster.runFor(1_000);
        assertThat(fleet.host(1).log()).noneMatch(line -> line.contains("ignored"));
    }

    @Test
    void anEntryOfAnUnknownKindReachesEveryHostAndOutlastsARestart() {
        byte[] entry = entry(
                LATER,
                Version.first(1)
                        .write(new ByteWriter().varint(0).text("+setting"))
                        .text("value"));
        later.sendEncodedEntries(fleet.host(1).address(), entry);
        fleet.cluster.runFor(5_000);
        List<SimulatedHost> hosts = List.of(fleet.host(0), fleet.host(1), fleet.host(2));
        hosts.forEach(SimulatedHost::crash);
        hosts.forEach(SimulatedHost::start);
        for (SimulatedHost host : hosts) {
            assertThat(new Rogue(host.node()).catalog().entries().map(Entry::encode))
                    .contains(entry);
        }
    }

    @Test
    void anUnknownKindCannotTakeTheNameOfAQueryOrAKey() {
        for (String name : List.of("q", ":use")) {
            byte[] entry = entry(
                    LATER, Version.first(1).write(new ByteWriter().varint(0).text(name)));
            assertThatThrownBy(() -> Entry.decode(entry)).isInstanceOf(MalformedException.class);
        }
    }

    @Test
    void anUnknownMapAndUnknownFieldsAreSkipped() {
        byte[] ofLaterMap = entry(ITEM, new ByteWriter().varint(LATER).text("anything"));
        byte[] inOpenMap = entry(LATER, new ByteWriter().varint(1).text("anything"));
        byte[] query = entry(
                DEFINITION,
                Version.first(1).write(new ByteWriter().text("q").text(SQL)).text("later"));
        later.sendEncodedEntries(fleet.host(1).address(), ofLaterMap, inOpenMap, query);
        fleet.cluster.runFor(5_000);
        assertThat(fleet.host(2).peek().queries()).contains(new StandingQuery("q", SQL));
        assertThat(fleet.host(1).log()).noneMatch(line -> line.contains("ignored"));
    }

    private static byte[] entry(int kind, ByteWriter body) {
        return new ByteWriter()
                .varint(kind)
                .bytes(body.toByteArray())
                .bytes(new byte[0])
                .toByteArray();
    }
}
