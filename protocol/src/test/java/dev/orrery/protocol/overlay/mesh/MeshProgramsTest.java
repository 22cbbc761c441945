package dev.orrery.protocol.overlay.mesh;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.fields.Encoding;
import dev.orrery.fields.MeshProgram;
import dev.orrery.fields.Program;
import dev.orrery.fields.Sensor;
import dev.orrery.fields.Spreading;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.topology.Topologies;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Users' own programs, run by the nodes of a mesh. */
class MeshProgramsTest {
    private static final Sensor<Boolean> SOURCE = new Sensor<>("source", false);
    private static final Program<Double> DISTANCE = round -> Spreading.distanceTo(round, "d", round.sense(SOURCE));
    private static final Program<Integer> DEGREE =
            round -> round.neighbors("here", true).size();

    private record Mark(String by) {}

    private final MeshFleet mesh = MeshFleet.of(Topologies.grid(4, 3));
    private final Map<SimulatedHost, Object> results = new HashMap<>();

    private ProgramRun run(SimulatedHost host, MeshProgram<?> program) {
        return host.node().mesh().run(program, result -> results.put(host, result));
    }

    private List<ProgramRun> runEverywhere(MeshProgram<?> program) {
        return mesh.cluster.hosts().stream().map(host -> run(host, program)).toList();
    }

    private boolean distancesAreManhattan() {
        return IntStream.range(0, 12)
                .allMatch(i -> Double.valueOf(i % 4 + i / 4).equals(results.get(mesh.host(i))));
    }

    @Test
    void aProgramSettlesThroughLossAndReordering() {
        mesh.cluster.links().loss(0.2).jitter(100).duplication(0.1);
        runEverywhere(MeshProgram.of("distance", 1, DISTANCE)).get(0).set(SOURCE, true);
        assertThat(mesh.cluster.runUntil(this::distancesAreManhattan, 20_000)).isTrue();
    }

    @Test
    void aReactingProgramSpreadsNewsWithoutWaitingForItsPeriod() {
        List<ProgramRun> runs =
                runEverywhere(MeshProgram.of("distance", 1, DISTANCE).reacting());
        mesh.cluster.runFor(1_500);
        runs.get(0).set(SOURCE, true);
        mesh.host(0).node();
        assertThat(mesh.cluster.runUntil(this::distancesAreManhattan, 5)).isTrue();
    }

    @Test
    void aNeighboursValueLastsForTheRetention() {
        List<ProgramRun> runs = runEverywhere(
                MeshProgram.of("degree", 1, DEGREE).withTiming(Duration.ofMillis(100), Duration.ofSeconds(8)));
        mesh.cluster.runFor(1_000);
        runs.get(1).stop();
        mesh.cluster.runFor(7_500);
        assertThat(results.get(mesh.host(0))).isEqualTo(2);
        mesh.cluster.runFor(1_000);
        assertThat(results.get(mesh.host(0))).isEqualTo(1);
    }

    @Test
    void whateverARoundThrowsIsLogged() {
        runEverywhere(MeshProgram.of("broken", 1, round -> {
            throw new NoClassDefFoundError("Missing");
        }));
        runEverywhere(MeshProgram.of("degree", 1, DEGREE));
        mesh.cluster.runFor(3_000);
        assertThat(mesh.host(0).log()).anyMatch(line -> line.contains("NoClassDefFoundError: Missing"));
        assertThat(results.get(mesh.host(5))).isEqualTo(4);
    }

    @Test
    void anExportThatTheUsersReaderFailsOnIsIgnored() {
        Encoding encoding = Encoding.standard().with(Mark.class, (mark, out) -> out.text(mark.by()), in -> {
            throw new IllegalStateException("cannot read");
        });
        runEverywhere(MeshProgram.of(
                        "marks", 1, round -> round.neighbors("m", new Mark("x")).size())
                .withEncoding(encoding));
        mesh.cluster.runFor(3_000);
        assertThat(mesh.host(0).log())
                .anyMatch(line -> line.contains("ignored a message") && line.contains("cannot read"));
        assertThat(results.get(mesh.host(5))).isEqualTo(0);
    }

    @Test
    void anotherVersionIsIgnoredAndReported() {
        run(mesh.host(0), MeshProgram.of("degree", 1, DEGREE));
        run(mesh.host(1), MeshProgram.of("degree", 2, DEGREE));
        run(mesh.host(4), MeshProgram.of("degree", 1, DEGREE));
        mesh.cluster.runFor(3_000);
        assertThat(results.get(mesh.host(0))).isEqualTo(1);
        assertThat(mesh.host(0).log()).anyMatch(line -> line.contains("/h001 runs version 2 of the program degree"));
    }

    @Test
    void aTypeTravelsOnceTheEncodingHasItAndAFailingProgramHarmsNothingElse() {
        MeshProgram<Integer> marks = MeshProgram.of(
                "marks", 1, round -> round.neighbors("m", new Mark("x")).size());
        List<ProgramRun> runs = runEverywhere(marks);
        mesh.cluster.runFor(3_000);
        assertThat(results).isEmpty();
        assertThat(mesh.host(0).log()).anyMatch(line -> line.contains("add it with Encoding.with"));
        mesh.settle(0);
        runs.forEach(ProgramRun::stop);
        runEverywhere(marks.withEncoding(Encoding.standard().with(Mark.class)));
        mesh.cluster.runFor(3_000);
        assertThat(results.get(mesh.host(5))).isEqualTo(4);
    }
}
