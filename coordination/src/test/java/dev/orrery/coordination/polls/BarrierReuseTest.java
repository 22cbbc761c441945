package dev.orrery.coordination.polls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Passage;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Nobody passes a barrier on the strength of an earlier use of its name. */
class BarrierReuseTest {
    private static CompletableFuture<Passage> arrive(Company company, SimulatedHost host, long timeoutMillis) {
        return company.at(host).barriers().await("go", 2, "", Company.HOUR, timeoutMillis);
    }

    private static long pass(Company company, SimulatedHost one, SimulatedHost other) {
        CompletableFuture<Passage> first = arrive(company, one, 10_000);
        company.cluster.runFor(100);
        assertThat(first).isNotDone();
        Passage second = company.await(arrive(company, other, 10_000));
        assertThat(second.passed()).isTrue();
        assertThat(company.await(first)).isEqualTo(second);
        return second.generation();
    }

    @ParameterizedTest
    @CsvSource({"ZONES, false", "MESH, false", "ZONES, true", "MESH, true"})
    void theNewcomerToAChangingGroupWaitsForTheRest(OverlayKind network, boolean certified) {
        Company company = Company.of(network, 5, certified);
        for (int i = 0; i < 4; i++) {
            assertThat(pass(company, company.host(i + 1), company.host(i))).isEqualTo(i + 1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aHostThatLostItsDiskDoesNotPassTheSameGenerationAgain(OverlayKind network) {
        Company company = new Company(network, 4);
        SimulatedHost partner = company.others().get(0);
        List<SimulatedHost> hosts = List.of(company.hub(), company.others().get(1));
        for (SimulatedHost host : hosts) {
            long generation = pass(company, host, partner);
            company.wipe(host, 0);
            assertThat(pass(company, host, partner)).isEqualTo(generation + 1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aWaiterThatIsRestartedTwiceBeforeItIsToldStillPasses(OverlayKind network) {
        Company company = new Company(network, 4);
        SimulatedHost waiter = company.others().get(0);
        for (int i = 0; i < 3; i++) {
            assertThat(company.await(arrive(company, waiter, 0))).isEqualTo(new Passage("go", 1, 1, 2, false, 0));
            company.restart(waiter);
        }
        company.await(arrive(company, company.others().get(1), 1_000));
        assertThat(company.await(arrive(company, waiter, 0))).isEqualTo(new Passage("go", 1, 2, 2, true, 0));
    }

    @ParameterizedTest
    @EnumSource
    void aLateCopyOfAnArrivalDoesNotCountInALaterGeneration(OverlayKind network) {
        Company company = new Company(network, 5);
        List<SimulatedHost> hosts = company.others();
        company.await(company.at(hosts.get(0)).barriers().await("go", 2, "", new RoundOptions(0, 5_000), 0));
        company.cluster.runFor(10_000);
        new Forger(hosts.get(0).node(), "go", 2).repeatFirstRequest("");
        assertThat(company.await(arrive(company, hosts.get(1), 20_000)))
                .isEqualTo(new Passage("go", 2, 1, 2, false, 0));
    }

    @ParameterizedTest
    @EnumSource
    void theHubDoesNotPassOnAnArrivalThatOnlyItHolds(OverlayKind network) {
        Company company = new Company(network, 4);
        SimulatedHost hub = company.hub();
        CompletableFuture<Passage> first = arrive(company, company.others().get(0), Company.LONG);
        company.cluster.runFor(500);
        company.cluster.links().partition(hub::equals);
        CompletableFuture<Passage> last = arrive(company, hub, Company.LONG);
        company.cluster.runFor(20_000);
        assertThat(last).isNotDone();
        company.cluster.links().heal();
        assertThat(company.await(last)).isEqualTo(company.await(first));
    }
}
