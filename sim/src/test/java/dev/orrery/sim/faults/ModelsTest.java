package dev.orrery.sim.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.Coverage;
import dev.orrery.protocol.testing.FleetChecks;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** When the models excuse a loss, and when they must not. */
class ModelsTest {
    private final SimulatedCluster cluster = new SimulatedCluster(1);
    private final SimulatedHost a = cluster.add("/a");
    private final SimulatedHost b = cluster.add("/b");
    private final SimulatedHost c = cluster.add("/c");
    private final List<SimulatedHost> all = cluster.hosts();
    private final MapModel model = new MapModel("query");

    @Test
    void aWriteOutlivesOneWipeButNotTwo() {
        Copies copies = acknowledged(a);
        copies.wiped(a);
        assertThat(copies.isSurelyWithin(all)).isTrue();
        assertThat(copies.isSurelyWithin(List.of(a, b))).isFalse();
        copies.wiped(b);
        assertThat(copies.isSurelyWithin(all)).isFalse();
    }

    @Test
    void aWriteOutlivesAnyNumberOfWipesWithCalmBetweenThem() {
        Copies copies = acknowledged(a);
        for (SimulatedHost host : all) {
            copies.wiped(host);
            copies.spreadThrough(all, 1);
        }
        assertThat(copies.isSurelyWithin(all)).isTrue();
    }

    @Test
    void calmDoesNotCopyAWriteThatMayBeGone() {
        Copies copies = acknowledged(a);
        copies.wiped(a);
        copies.wiped(b);
        copies.spreadThrough(all, 1);
        assertThat(copies.isSurelyWithin(all)).isFalse();
    }

    @Test
    void ofTwoChangesThatDidNotSeeEachOtherEitherMayStand() {
        model.add("n", "x", acknowledged(a), read(a, Map.of(), List.of(a)));
        model.add("n", "y", acknowledged(b), read(b, Map.of(), List.of(b)));
        model.check(read(c, Map.of("n", "x"), all));
        model.check(read(c, Map.of("n", "y"), all));
        assertThatThrownBy(() -> model.check(read(c, Map.of(), all))).hasMessageContaining("is lost");
    }

    @Test
    void aChangeThatWasSeenAndReplacedMayNotReturn() {
        model.add("n", "x", acknowledged(a), read(a, Map.of(), List.of(a)));
        model.add("n", "y", acknowledged(b), read(b, Map.of("n", "x"), List.of(b)));
        assertThatThrownBy(() -> model.check(read(c, Map.of("n", "x"), all))).hasMessageContaining("is undone");
    }

    @Test
    void aRemovalThatWasNotAcknowledgedMayGoEitherWay() {
        model.add("n", "x", acknowledged(a), read(a, Map.of(), List.of(a)));
        model.add("n", null, new Copies(a, all, Copies.Spread.TWO_HOSTS), read(a, Map.of("n", "x"), List.of(a)));
        model.check(read(c, Map.of("n", "x"), all));
        model.check(read(c, Map.of(), all));
    }

    @Test
    void aHostThatIsCountedTwiceIsNoticed() {
        Answer answer = new Answer("/", List.of(), List.of(), new Coverage(3, List.of(), 0), 0, List.of());
        assertThatThrownBy(() -> FleetChecks.checkCountsOnce(List.of("/a", "/b", "/a"), answer))
                .hasMessageContaining("counted twice");
    }

    private Copies acknowledged(SimulatedHost writer) {
        Copies copies = new Copies(writer, all, Copies.Spread.TWO_HOSTS);
        copies.acknowledge(0);
        return copies;
    }

    private static MapModel.Read read(SimulatedHost host, Map<String, String> values, List<SimulatedHost> reach) {
        return new MapModel.Read(host, values, reach, 1);
    }
}
