package dev.orrery.coordination.polls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.MeshConfig;
import dev.orrery.api.Passage;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Barriers and votes under other failure timeouts than the default. */
class MixedTimeoutsTest {
    @ParameterizedTest
    @CsvSource({"3000, 120000", "1000, 30000", "120000, 1000"})
    void aWaiterPassesAsSoonAsTheLastArrives(long hubMillis, long waiterMillis) {
        Company company = new Company(OverlayKind.ZONES, 6);
        String hub = company.hub().name();
        company.cluster.withSettings(
                node -> node.failureTimeoutMillis(node.build().name().equals(hub) ? hubMillis : waiterMillis));
        company.cluster.hosts().forEach(company::restart);
        assertThat(company.hub().name()).isEqualTo(hub);

        CompletableFuture<Passage> first = arrive(company, company.others().get(0));
        company.cluster.runFor(17_000);
        arrive(company, company.others().get(1));

        company.until(first::isDone, 50);
        assertThat(first.join().passed()).isTrue();
    }

    @Test
    void aVoteEndsInHalfAMinuteThoughItsDeadHubIsCountedForLonger() {
        Company company = new Company(OverlayKind.MESH, 6);
        company.cluster.withSettings(node -> node.mesh(MeshConfig.DEFAULT).failureTimeoutMillis(120_000));
        company.cluster.hosts().forEach(company::restart);
        SimulatedHost voter = company.others().get(0);
        company.hub().crash();

        CompletableFuture<Long> vote = company.at(voter).votes().vote("ship", "yes", 1, Company.HOUR);
        company.cluster.runFor(35_000);

        assertThat(vote).isDone();
    }

    private static CompletableFuture<Passage> arrive(Company company, SimulatedHost host) {
        return company.at(host).barriers().await("go", 2, "", Company.HOUR, Company.LONG);
    }
}
