package dev.orrery.coordination.calls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.CallReply;
import dev.orrery.api.CallResult;
import dev.orrery.base.ByteWriter;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.protocol.Impostor;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Services;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A handler runs at most once, and not long after its caller gave up, whatever becomes of the call's packets. */
class CallReplayTest {
    private final List<Long> runs = new ArrayList<>();
    private Company company;
    private SimulatedHost caller;
    private SimulatedHost callee;

    private void start(OverlayKind network, boolean certified) {
        company = Company.of(network, 4, certified);
        caller = company.host(1);
        callee = company.host(2);
        handle();
    }

    private void handle() {
        company.at(callee).calls().handle("restart", (call, reply) -> {
            runs.add(company.cluster.now());
            reply.accept(CallReply.Status.OK, new byte[0]);
        });
    }

    private CallResult call(long timeoutMillis) {
        return company.await(
                company.at(caller).calls().call("restart", new byte[0], Audience.host(callee.name()), timeoutMillis));
    }

    private void assertRuns() {
        assertThat(call(5_000).replies()).extracting(CallReply::status).containsExactly(CallReply.Status.OK);
    }

    /** Sends one signed call each time that it is run, as a relay that had kept it could. */
    private Runnable recorded(long id, long timeoutMillis, long aheadMillis) {
        company.cluster.runFor(1_000);
        Services services = caller.node().services();
        byte[] call = new ByteWriter()
                .fixed64(id)
                .fixed64(services.membership().run())
                .signed(services.scheduler().now() + aheadMillis)
                .varint(Math.min(timeoutMillis, 15_000))
                .text("restart")
                .bytes(new byte[0])
                .varint(timeoutMillis)
                .toByteArray();
        return () -> {
            new Impostor(caller.node(), caller.name()).ask(callee.name(), "call", call);
            company.cluster.runFor(100);
        };
    }

    @ParameterizedTest
    @EnumSource
    void aClockThatLeapsAfterARestartDoesNotAdmitACallAgain(OverlayKind network) {
        start(network, false);
        Runnable repeat = recorded(1, 3_600_000, 0);
        repeat.run();
        company.start(callee.crash());
        handle();
        company.cluster.runFor(1_500);
        callee.shiftClock(60_000);
        company.cluster.runFor(3_000);
        repeat.run();
        company.cluster.runFor(2_000);
        assertThat(runs).hasSize(1);
        assertRuns();
    }

    @ParameterizedTest
    @EnumSource
    void aFirstPacketThatComesHalfAMinuteLateRunsNothing(OverlayKind network) {
        start(network, false);
        assertRuns();
        company.cluster.runFor(500);
        company.delayNext(caller, 31_000);
        assertRuns();
        company.cluster.runFor(25_000);
        assertRuns();
        company.cluster.runFor(20_000);
        assertThat(runs).hasSize(3);
    }

    @ParameterizedTest
    @CsvSource({"ZONES, false", "MESH, false", "ZONES, true", "MESH, true"})
    void aRepeatedCallRunsOnceThroughTimeAndRestarts(OverlayKind network, boolean certified) {
        start(network, certified);
        Runnable repeat = recorded(1, 3_600_000, 0);
        repeat.run();
        repeat.run();
        assertThat(runs).hasSize(1);

        company.start(callee.crash());
        handle();
        for (int i = 0; i < 20; i++) {
            repeat.run();
            company.cluster.runFor(i < 10 ? 500 : 10_000);
        }
        assertRuns();
        company.restart(caller);
        repeat.run();
        assertRuns();
        company.cluster.runFor(40_000);
        assertThat(runs).hasSize(3);
    }

    @ParameterizedTest
    @EnumSource
    void aCallDoesNotStartLongAfterItsTimeout(OverlayKind network) {
        start(network, false);
        for (int id = 0; id < 2; id++) {
            Runnable brief = recorded(id, 500, 0);
            Runnable patient = recorded(10 + id, 3_600_000, 0);
            company.cluster.runFor(1_000);
            brief.run();
            company.cluster.runFor(15_000);
            patient.run();
        }
        company.cluster.runFor(20_000);
        assertThat(runs).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void onlyACallersFirstCallWaitsForARoundTrip(OverlayKind network) {
        start(network, false);
        company.await(caller.node().members("/"));
        company.cluster.links().latency((from, to) -> 50);
        assertRuns();
        company.cluster.runFor(5_000);
        long before = company.cluster.now();
        assertRuns();
        assertThat(runs.get(1) - before).isEqualTo(50);
    }

    @ParameterizedTest
    @EnumSource
    void aHostTakesCallsAsSoonAsItIsBack(OverlayKind network) {
        start(network, false);
        assertRuns();
        company.start(callee.crash());
        handle();
        company.cluster.runFor(3_000);
        assertRuns();
        company.start(caller.crash());
        company.cluster.runFor(3_000);
        assertRuns();
    }

    @Test
    void timeForWhichTheMachinesWereSuspendedCountsTowardACallsAge() {
        start(OverlayKind.ZONES, false);
        assertRuns();
        Runnable stale = recorded(1, 10_000, 0);
        List.of(caller, callee).forEach(host -> host.reportSuspension(3_600_000));
        stale.run();
        assertThat(runs).hasSize(1);
        assertRuns();
    }

    @Test
    void aCallStampedInTheFutureNeitherRunsNorHoldsUpLaterOnes() {
        start(OverlayKind.ZONES, false);
        assertRuns();
        recorded(1, 1_000, 1L << 50).run();
        for (int i = 0; i < 3; i++) {
            company.cluster.runFor(31_000);
            assertRuns();
        }
        assertThat(runs).hasSize(4);
    }

    @Test
    void aCallThatFoundNoHandlerDoesNotRunOneThatIsAddedLater() {
        start(OverlayKind.ZONES, false);
        company.restart(callee);
        Runnable repeat = recorded(1, 10_000, 0);
        repeat.run();
        handle();
        repeat.run();
        assertThat(runs).isEmpty();
    }

    @Test
    void aCallIsNotRepeatedOnceAFloodHasPushedItFromMemory() {
        start(OverlayKind.ZONES, false);
        Runnable repeat = recorded(1, 10_000, 0);
        repeat.run();
        for (int burst = 0; burst < 66; burst++) {
            for (int i = 0; i < 999; i++) {
                company.at(callee)
                        .calls()
                        .call("restart", new byte[0], Audience.host(callee.name()), 1_000)
                        .isDone();
            }
            company.cluster.runFor(5);
        }
        repeat.run();
        company.cluster.runFor(20_000);
        assertThat(runs).hasSize(1 + 66 * 999);
    }
}
