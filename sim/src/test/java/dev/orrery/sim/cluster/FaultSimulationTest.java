package dev.orrery.sim.cluster;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.protocol.Answer;
import dev.orrery.protocol.Audience;
import dev.orrery.sql.Value;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** {@code -Dorrery.seeds=10000} runs more seeds, and {@code -Dorrery.seed=N} replays one. */
class FaultSimulationTest {
    static LongStream seeds() {
        Long one = Long.getLong("orrery.seed");
        return one != null ? LongStream.of(one) : LongStream.range(0, Long.getLong("orrery.seeds", 100));
    }

    @Test
    void zonesHoldUpUnderRandomFaults() {
        seeds().parallel().forEach(seed -> new FaultRun(seed, ZoneShape::new).run());
    }

    @Test
    void meshesHoldUpUnderRandomFaults() {
        long count = Long.getLong("orrery.seeds", 60);
        seeds().limit(count).parallel().forEach(seed -> new FaultRun(seed, MeshShape::new).run());
    }

    @Test
    void theCheckerNoticesAStandingAnswerThatRepeatsOrHidesAHost() {
        List<String> members = List.of("/a", "/b", "/c");
        assertThatThrownBy(() -> Invariants.checkRollCall(roll(List.of("/a", "/b", "/a"), 0), members))
                .hasMessageContaining("counted twice");
        assertThatThrownBy(() -> Invariants.checkRollCall(roll(List.of("/a"), 1), members))
                .hasMessageContaining("not accounted for");
        Invariants.checkRollCall(roll(List.of("/a"), 2), members);
    }

    @Test
    void theCheckerNoticesAWriteThatIsLost() {
        FaultRun run = new FaultRun(1, ZoneShape::new);
        assertThatThrownBy(() -> run.run(() -> run.fleet.host(0).node().set(Map.of("v", Value.of(-1)))))
                .hasMessageContaining("-Dorrery.seed=1")
                .hasMessageContaining("expected [");
    }

    @Test
    void theCheckerNoticesAPartitionThatNeverHeals() {
        FaultRun run = new FaultRun(1, ZoneShape::new);
        assertThatThrownBy(() -> run.run(() -> run.fleet.cluster.links().partition(run.fleet.host(0)::equals)))
                .hasMessageContaining("expected [");
    }

    @Test
    void theCheckerNoticesTrafficThatNeverDiesDown() {
        FaultRun run = new FaultRun(1, ZoneShape::new);
        SimulatedCluster cluster = run.fleet.cluster;
        Runnable chatter = () -> {
            for (long millis = 0; millis < 60_000; millis += 50) {
                cluster.at(
                        cluster.now() + millis,
                        () -> Fleet.ask(run.fleet.host(0), Audience.EVERYONE, "", new byte[99]));
            }
        };
        assertThatThrownBy(() -> run.run(chatter)).hasMessageContaining("bytes a second");
    }

    @Test
    void theCheckerNoticesAHostCountedTwiceOrHidden() {
        assertThatThrownBy(() -> Invariants.checkCountsOnce(answer(List.of("/a", "/b", "/a"), List.of())))
                .hasMessageContaining("counted twice");
        List<String> members = List.of("/a", "/eu/b", "/us/c");
        assertThatThrownBy(() -> Invariants.checkAccountsFor(answer(List.of("/a"), List.of("/eu")), members))
                .hasMessageContaining("not accounted for");
        Invariants.checkAccountsFor(answer(List.of("/a"), List.of("/eu", "/us/*")), members);
    }

    private static Answer roll(List<String> names, int failed) {
        return new Answer(
                "/",
                List.of("names"),
                List.of(List.of(Value.of(names))),
                names.size(),
                List.of(),
                failed,
                0,
                List.of());
    }

    private static Answer answer(List<String> names, List<String> missing) {
        List<List<Value>> rows =
                names.stream().map(name -> List.of(Value.of(name))).toList();
        return new Answer("/", List.of("name"), rows, names.size(), missing, 0, 0, List.of());
    }
}
