package dev.orrery.sim.faults;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.MeshConfig;
import dev.orrery.api.Value;
import dev.orrery.protocol.overlay.mesh.MeshCorruptor;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.Harm;
import dev.orrery.protocol.testing.MeshShape;
import dev.orrery.sim.cluster.SimulatedCluster;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Plants faults in a mesh's random run that passes without them, to show that the checker can fail. */
class MeshCheckerTest {
    /** Gives a graph of several hosts, under {@code pulse}, whose links stay. */
    private static final long SHAPE_SEED = 8;

    private final FaultRun run = new FaultRun(
            1,
            unused -> new MeshShape(new SplittableRandom(SHAPE_SEED)),
            unused -> FaultPlan.of(List.of(), Harm.LOSS, Harm.PAUSE));
    private final Fleet fleet = run.fleet;
    private final SimulatedCluster cluster = fleet.cluster;

    @Test
    void itPassesWithNothingPlanted() {
        run.run();
    }

    @Test
    void itNoticesAWriteThatIsLost() {
        assertThatThrownBy(() -> run.run(() -> fleet.host(0).node().set(Map.of("v", Value.of(-1)))))
                .hasMessageContaining("-Dorrery.seed=1")
                .hasMessageContaining("expected [");
    }

    @Test
    void itNoticesAHostThatIsCountedTwice() {
        assertThatThrownBy(() -> run.run(() -> {
                    cluster.runFor(10_000);
                    cluster.hosts().forEach(host -> MeshCorruptor.echo(host.node()));
                }))
                .hasMessageContaining("counted twice");
    }

    @Test
    void itNoticesADeadHostThatIsHidden() {
        assertThatThrownBy(() -> run.run(() -> MeshCorruptor.erase(
                        fleet.host(0).node(), fleet.host(1).crash().name())))
                .hasMessageContaining("not accounted for");
    }

    @Test
    void itNoticesTheWrongLeader() {
        assertThatThrownBy(() -> run.run(() -> {
                    cluster.withSettings(node -> node.mesh(MeshConfig.DEFAULT.withPriority(9)));
                    cluster.runFor(10_000);
                    String leader = fleet.host(0).peek().mesh().leader().orElseThrow();
                    fleet.host(leader.equals(fleet.host(0).name()) ? 1 : 0).start();
                }))
                .hasMessageContaining("should follow");
    }

    @Test
    void itNoticesALinkThatKeepsFlapping() {
        Runnable flapping = () -> {
            for (long millis = 0; millis < 60_000; millis += 200) {
                cluster.at(
                        cluster.now() + millis,
                        () -> MeshCorruptor.restartLink(fleet.host(0).node()));
            }
        };
        assertThatThrownBy(() -> run.run(flapping)).hasMessageContaining("bytes a second");
    }
}
