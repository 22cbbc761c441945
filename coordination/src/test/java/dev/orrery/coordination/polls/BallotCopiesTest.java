package dev.orrery.coordination.polls;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Passage;
import dev.orrery.api.Quorum;
import dev.orrery.api.VoteCount;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What is acknowledged stays, through empty disks, full disks, lost peers and late packets. */
class BallotCopiesTest {
    private static CompletableFuture<Long> vote(Company company, SimulatedHost host, String choice) {
        return company.at(host).votes().vote("ship", choice, 1, Company.HOUR);
    }

    private static List<String> voters(Company company, SimulatedHost asker) {
        VoteCount count = company.await(company.at(asker).votes().tally("ship", 0, Quorum.NONE, TallyRules.NONE, 0));
        return count.choices().stream()
                .flatMap(choice -> choice.voters().stream())
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"ZONES, false", "MESH, false", "ZONES, true", "MESH, true"})
    void ballotsAndArrivalsOutliveEveryDiskInTurn(OverlayKind network, boolean certified) {
        Company company = Company.of(network, 6, certified);
        List<SimulatedHost> order = new ArrayList<>(company.cluster.hosts());
        for (SimulatedHost host : order.subList(0, 5)) {
            company.await(vote(company, host, "yes"));
            company.await(company.at(host).barriers().await("go", 6, "", Company.HOUR, 0));
        }
        for (int seed = 0; seed < (certified ? 1 : 3); seed++) {
            Collections.shuffle(order, new Random(seed));
            for (SimulatedHost host : order) {
                company.wipe(host, seed == 0 ? 0 : 1_500);
            }
        }
        assertThat(voters(company, company.host(2))).hasSize(5);
        company.assertRefused(vote(company, company.host(1), "no"), CONFLICT, "has voted 'yes'");
        assertThat(company.await(company.at(5).barriers().await("go", 6, "", Company.HOUR, 1_000)))
                .isEqualTo(new Passage("go", 1, 6, 6, true, 0));
    }

    @ParameterizedTest
    @EnumSource
    void theHubsBackupsGetTheirCopiesBackThoughNobodyVotes(OverlayKind network) {
        Company company = new Company(network, 6);
        SimulatedHost hub = company.hub();
        company.await(vote(company, hub, "yes"));
        company.others().forEach(host -> company.wipe(host, 0));
        hub.crash();
        company.settle();
        assertThat(voters(company, company.hub())).containsExactly(hub.name());
    }

    @ParameterizedTest
    @EnumSource
    void copiesAtRestCostNoPackets(OverlayKind network) {
        Company company = new Company(network, 6);
        long[] packets = {0};
        company.cluster.tap((from, to, packet) -> packets[0]++);
        company.cluster.runFor(300_000);
        long idle = packets[0];
        company.cluster.hosts().forEach(host -> company.await(vote(company, host, "yes")));
        company.wipe(company.hub(), 0);
        company.cluster.runFor(60_000);
        packets[0] = 0;
        company.cluster.runFor(300_000);
        assertThat(packets[0]).isLessThan(idle * 21 / 20);
    }

    @ParameterizedTest
    @EnumSource
    void aHostThatIsCutOffAcknowledgesNothingUntilItsPeersAreBackOrForgotten(OverlayKind network) {
        Company company = new Company(network, 2);
        SimulatedHost voter = company.host(1);
        company.cluster.links().partition(voter::equals);
        company.cluster.runFor(15_000);
        CompletableFuture<Passage> patient =
                company.at(voter).barriers().await("go", 1, "", Company.HOUR, Company.LONG);
        company.assertRefused(vote(company, voter, "yes"), UNAVAILABLE, "cut off", "orrery forget");
        company.assertRefused(
                company.at(voter).barriers().await("brief", 1, "", Company.HOUR, 100), UNAVAILABLE, "cut off");
        assertThat(patient).isNotDone();
        company.cluster.links().heal();
        assertThat(company.await(patient).passed()).isTrue();

        company.host(0).crash();
        company.cluster.runFor(15_000);
        company.await(voter.node().forget("/z0"));
        assertThat(company.await(vote(company, voter, "no"))).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"ZONES, false", "MESH, false", "ZONES, true", "MESH, true"})
    void aHostThatLostItsDiskGetsItsBallotBackAndCannotSpoilItInAPartition(OverlayKind network, boolean certified) {
        Company company = Company.of(network, 8, certified);
        String hub = company.hub().name();
        List<String> backups = company.hub().peek().services().membership().peers();
        SimulatedHost voter = company.others().stream()
                .filter(host -> !List.of(hub, backups.get(0), backups.get(backups.size() - 1))
                        .contains(host.name()))
                .findFirst()
                .orElseThrow();
        company.await(vote(company, voter, "yes"));
        company.wipe(voter, 0);
        company.cluster.links().partition(voter::equals);
        company.cluster.runFor(15_000);
        company.assertRefused(vote(company, voter, "no"), CONFLICT, "has voted 'yes'");
        company.cluster.links().heal();
        company.cluster.runFor(30_000);
        assertThat(voters(company, voter)).containsExactly(voter.name());
    }

    @ParameterizedTest
    @CsvSource({"ZONES, false", "MESH, false", "ZONES, true", "MESH, true"})
    void aFullDiskAtTheHubStopsOnlyItsOwnBallotsAndTheErrorSaysThatTheyMayCount(
            OverlayKind network, boolean certified) {
        Company company = Company.of(network, 4, certified);
        SimulatedHost hub = company.hub();
        List<SimulatedHost> others = company.others();
        company.disk(hub).error = "no space left";
        others.forEach(host -> company.await(vote(company, host, "yes")));
        List<CompletableFuture<Passage>> waiters = others.stream()
                .map(host -> company.at(host).barriers().await("go", 3, "", Company.HOUR, 5_000))
                .toList();
        assertThat(waiters).allMatch(waiter -> company.await(waiter).passed());
        company.assertRefused(vote(company, hub, "yes"), UNAVAILABLE, "no space left", "may count");

        company.cluster.hosts().forEach(SimulatedHost::crash);
        company.disk(others.get(0)).entries.clear();
        company.cluster.hosts().forEach(company::start);
        company.settle();
        assertThat(voters(company, hub))
                .containsAll(others.stream().map(SimulatedHost::name).toList());
    }

    @Test
    void aVotersOwnDiskDoesNotCountTwice() {
        Company company = new Company(OverlayKind.ZONES, 2);
        company.disk(company.hub()).error = "no space left";
        company.assertRefused(vote(company, company.others().get(0), "yes"), UNAVAILABLE, "no space left", "may count");
    }

    @ParameterizedTest
    @EnumSource
    void aLateCopyOfABallotIsNotCastInALaterGeneration(OverlayKind network) {
        Company company = new Company(network, 4);
        List<SimulatedHost> others = company.others();
        SimulatedHost voter = others.get(0);
        assertThat(company.await(vote(company, voter, "yes"))).isEqualTo(1);
        company.await(company.at(others.get(1)).votes().vote("ship", "no", 1, new RoundOptions(2, 3_600_000)));
        new Forger(voter.node(), "ship", 0).repeatFirstRequest("yes");
        company.cluster.runFor(1_000);
        assertThat(voters(company, voter)).containsExactly(others.get(1).name());
    }

    @ParameterizedTest
    @CsvSource({"18014398509481982", "4611686018427387903"})
    void noMessageUsesUpTheGenerations(long generation) {
        Company company = new Company(OverlayKind.ZONES, 3);
        SimulatedHost hub = company.hub();
        SimulatedHost bad = company.others().get(0);
        new Forger(bad.node(), "ship", 0).expired(generation).copyTo(hub.name());
        company.cluster.runFor(1_000);
        assertThat(company.await(vote(company, company.others().get(1), "yes"))).isEqualTo(1);
        company.restart(hub);
        assertThat(voters(company, hub)).hasSize(1);
    }

    @Test
    void theGenerationsGoOnPastTheLastThatCanBeNamed() {
        Company company = new Company(OverlayKind.ZONES, 3);
        long last = (1L << 53) - 1;
        company.await(company.at(1).barriers().await("go", 1, "", new RoundOptions(last, 3_600_000), 0));
        assertThat(company.await(company.at(1).barriers().await("go", 1, "", Company.HOUR, 0))
                        .generation())
                .isEqualTo(last + 1);
    }

    @Test
    void aMemberCannotRaiseTheCountOfAnothersBarrier() {
        Company company = Company.of(OverlayKind.ZONES, 4, true);
        List<SimulatedHost> others = company.others();
        CompletableFuture<Passage> waiter =
                company.at(others.get(0)).barriers().await("go", 3, "", Company.HOUR, 5_000);
        company.cluster.runFor(500);
        new Forger(others.get(1).node(), "go", 1_000_000)
                .claim(0, 3_600_000)
                .copyTo(company.hub().name());
        company.cluster.runFor(500);
        company.await(company.at(others.get(2)).barriers().await("go", 3, "", Company.HOUR, 5_000));
        assertThat(company.await(waiter).passed()).isTrue();
    }
}
