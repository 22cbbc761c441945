package dev.orrery.sim.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.testing.Harm;
import dev.orrery.protocol.testing.Infrastructure;
import dev.orrery.protocol.testing.MeshShape;
import dev.orrery.protocol.testing.Moment;
import dev.orrery.protocol.testing.Shape;
import dev.orrery.protocol.testing.ZoneShape;
import java.util.List;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;

/** Random fleets under random faults. {@link FaultRuns} says how to run more seeds, or replay one. */
class FaultSimulationTest {
    @Test
    void zonesHoldUpUnderRandomFaults() {
        assertPass(FaultRuns.of("zones", ZoneShape::new, ZoneShape::new, 100));
    }

    @Test
    void meshesHoldUpUnderRandomFaults() {
        assertPass(FaultRuns.of("meshes", MeshShape::new, MeshShape::new, 100));
    }

    @Test
    void aSeedReplaysExactly() {
        for (Function<RandomGenerator, Shape> shapes :
                List.<Function<RandomGenerator, Shape>>of(ZoneShape::new, MeshShape::new)) {
            assertThat(traceOfEverything(shapes)).isEqualTo(traceOfEverything(shapes));
        }
    }

    private static List<String> traceOfEverything(Function<RandomGenerator, Shape> shapes) {
        FaultPlan plan = new FaultPlan(
                List.of(Feature.values()),
                List.of(Harm.LOSS, Harm.QUICK_RESTART, Harm.PARTITION, Harm.LOSS_BURSTS, Harm.NEW_ADDRESS),
                List.of(Infrastructure.Trait.values()),
                List.of(Moment.values()),
                true,
                false,
                6,
                80);
        FaultRun run = new FaultRun(1, shapes, unused -> plan);
        run.run();
        run.fleet.cluster.hosts().forEach(host -> run.context.note(host + " sent " + host.bytesSent()));
        return run.context.trace;
    }

    private static void assertPass(FaultRuns runs) {
        runs.failures.values().stream().findFirst().ifPresent(first -> {
            throw new AssertionError("the seeds " + runs.failures.keySet() + " fail; " + first.getMessage(), first);
        });
        if (runs.isLargeEnoughForFloors()) {
            assertThat(runs.counts.shortfalls())
                    .as("checks that were switched on too seldom")
                    .isEmpty();
        }
    }
}
