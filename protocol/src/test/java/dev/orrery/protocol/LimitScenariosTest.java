package dev.orrery.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.StandingQuery;
import dev.orrery.api.Value;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.SimulatedCluster;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reported failures of other gossip systems that come from the size or the content of what is sent. */
class LimitScenariosTest {
    private static final int IPV6_AND_UDP_HEADER_BYTES = 48;

    @Test
    void aWideZoneOfLongNamesConvergesWithNoPacketPastAnMtuOf1280() {
        SimulatedCluster cluster = new SimulatedCluster(1);
        int[] largest = {0};
        cluster.tap((from, to, packet) -> largest[0] = Math.max(largest[0], packet.length));
        new Fleet(cluster)
                .start(Fleet.flat(64).stream()
                        .map(name -> name + "x".repeat(500))
                        .toList());
        assertThat(largest[0] + IPV6_AND_UDP_HEADER_BYTES).isBetween(1_200, 1_280);
    }

    @Test
    void attributesJustUnderTheLimitSpreadAndJustOverItAreRefusedWhenWritten() {
        Fleet fleet = Fleet.of(Fleet.zoned(4, 2));
        int fits = (4 << 20) - 100;
        fleet.host(1).set("blob", "x".repeat(fits));
        assertThatThrownBy(() -> fleet.host(1).set("more", "x".repeat(100))).hasMessageContaining("limit of 4 MiB");
        Answer answer = fleet.query(fleet.host(0), "SELECT blob, more FROM hosts WHERE blob IS NOT NULL", "/");
        assertThat(answer.rows()).containsExactly(List.of(Value.of("x".repeat(fits)), Value.NULL));
    }

    @Test
    void sqlJustUnderItsLimitSpreadsAndJustOverItIsRefused() {
        Fleet fleet = Fleet.of(Fleet.zoned(4, 2));
        String sql = "SELECT count(*) FROM hosts --";
        String longest = sql + "x".repeat((64 << 10) - sql.length());
        fleet.install(fleet.host(0), "long", longest);
        assertThat(fleet.cluster.hosts())
                .allMatch(host -> host.peek().queries().contains(new StandingQuery("long", longest)));
        assertThatThrownBy(() -> fleet.install(fleet.host(0), "longer", longest + "x"))
                .hasMessageContaining("64 KiB");
    }

    @ParameterizedTest
    @ValueSource(ints = {126, 127, 128, 254, 255, 256, 16_383, 16_384, 65_534, 65_535, 65_536})
    void countsAndLengthsAroundEachByteBoundaryRoundTrip(int size) {
        Fleet fleet = Fleet.of(Fleet.zoned(2, 2));
        List<Value> values = Stream.of(size, -size, "x".repeat(size), Collections.nCopies(size, true))
                .map(Value::of)
                .toList();
        fleet.host(1).set("all", values);
        Answer answer = fleet.query(fleet.host(0), "SELECT \"all\" FROM hosts", "/z1");
        assertThat(answer.rows()).containsExactly(List.of(Value.of(values)));
    }

    @Test
    void controlCharactersAreRefusedInNamesAndQuotesAndMarkupStayText() {
        String hostile = "<script>'; --\"";
        Fleet fleet = Fleet.of(List.of("/plain", "/" + hostile));
        assertThatThrownBy(() -> fleet.cluster.add("/a\u001b[2J")).hasMessageContaining("U+001B");
        assertThatThrownBy(() -> fleet.host(1).set("a\nb", 1)).hasMessageContaining("U+000A");
        fleet.host(1).set("note", hostile + "\u001b[2J");
        assertThat(Fleet.row(fleet.query(fleet.host(0), "SELECT name, note FROM hosts WHERE note IS NOT NULL", "/")))
                .containsExactly("/" + hostile, hostile + "\u001b[2J");
    }
}
