package dev.orrery.protocol.overlay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.MeshConfig;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.topology.Topologies;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FailureTimeoutTest {
    private static final int HOSTS = 8;

    /** Two zones, or a ring. */
    private static Fleet fleet(String overlay, ToLongFunction<String> timeoutMillis) {
        Fleet fleet = new Fleet(new SimulatedCluster(1));
        MeshConfig mesh =
                overlay.equals("zones") ? null : MeshConfig.DEFAULT.withElection(MeshConfig.Algorithm.valueOf(overlay));
        List<String> names = Fleet.zoned(HOSTS, 2);
        if (mesh != null) {
            new MeshFleet(fleet, mesh).wire(Topologies.ring(HOSTS), names::get);
        }
        fleet.cluster.withSettings(node -> node.mesh(mesh)
                .failureTimeoutMillis(timeoutMillis.applyAsLong(node.build().name())));
        fleet.cluster.hosts().forEach(SimulatedHost::start);
        fleet.start(mesh == null ? names : List.of());
        fleet.cluster.runFor(60_000);
        return fleet;
    }

    @ParameterizedTest
    @CsvSource({"zones, 1000", "zones, 30000", "zones, 120000", "PULSE, 1000", "PULSE, 30000", "PULSE, 120000"})
    void aCrashIsSeenAfterAboutTheTimeoutAndAChangeAtOnce(String overlay, long timeoutMillis) {
        Fleet fleet = fleet(overlay, name -> timeoutMillis);
        fleet.change(fleet.host(3));
        fleet.settle(50);
        fleet.host(5).crash();
        assertThat(fleet.settle(timeoutMillis * 5 / 4)).isGreaterThan(timeoutMillis * 3 / 5);
        fleet.host(5).start();
        fleet.settle(2_000);
    }

    @ParameterizedTest
    @CsvSource({"zones, 0", "zones, 1", "PULSE, 0", "PULSE, 1", "WAVE, 0", "WAVE, 1", "FEEDBACK, 0", "FEEDBACK, 1"})
    void patientAndImpatientHostsKeepEachOtherThroughLossAndThePatientOnesPauses(String overlay, int patientHalf) {
        Predicate<String> isPatient = name -> Fleet.zoned(HOSTS, 2).indexOf(name) / 2 % 2 == patientHalf;
        Fleet fleet = fleet(overlay, name -> isPatient.test(name) ? 60_000 : 1_000);
        fleet.cluster.links().loss(0.05);
        List<Answer> answers = fleet.answersDuring(fleet.cluster.hosts(), () -> {
            for (SimulatedHost host : fleet.cluster.hosts()) {
                if (isPatient.test(host.name())) {
                    host.pause();
                    fleet.cluster.runFor(20_000);
                    host.resume();
                }
                fleet.cluster.runFor(20_000);
            }
        });
        assertThat(answers).map(Answer::hosts).containsOnly((long) HOSTS);
        fleet.change(fleet.host(1));
        fleet.settle(1_000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"zones", "PULSE"})
    void onePatientHostDoesNotSlowDetectionAmongTheOthers(String overlay) {
        Fleet fleet = fleet(overlay, name -> name.equals("/z0/h4") ? 60_000 : 3_000);
        fleet.host(7).crash();
        fleet.settle(3_700);
        fleet.host(7).start();
        fleet.settle(2_000);
        fleet.host(4).crash();
        assertThat(fleet.settle(70_000)).isGreaterThan(35_000);
    }
}
