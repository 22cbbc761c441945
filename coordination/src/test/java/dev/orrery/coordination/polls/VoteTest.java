package dev.orrery.coordination.polls;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Quorum;
import dev.orrery.api.VoteCount;
import dev.orrery.coordination.testing.Company;
import dev.orrery.coordination.testing.OverlayKind;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class VoteTest {
    private static CompletableFuture<Long> vote(Company company, SimulatedHost host, String choice) {
        return company.at(host).votes().vote("ship", choice, 1, Company.HOUR);
    }

    private static VoteCount tally(Company company, SimulatedHost host, Quorum quorum) {
        return company.await(company.at(host).votes().tally("ship", 0, quorum, TallyRules.NONE, 0));
    }

    private static Map<String, Long> weights(VoteCount count) {
        return count.choices().stream().collect(Collectors.toMap(VoteCount.Choice::choice, VoteCount.Choice::weight));
    }

    @ParameterizedTest
    @EnumSource
    void aHostHasOneBallotAcrossRestartsAndAWipedDisk(OverlayKind network) {
        Company company = new Company(network, 6);
        SimulatedHost voter = company.others().get(2);
        assertThat(company.await(vote(company, voter, "yes"))).isEqualTo(1);
        company.restart(voter);
        assertThat(company.await(vote(company, voter, "yes"))).isEqualTo(1);
        company.disk(voter).entries.clear();
        company.restart(voter);
        company.assertRefused(vote(company, voter, "no"), CONFLICT, "has voted 'yes'");
        assertThat(weights(tally(company, company.host(0), Quorum.NONE))).isEqualTo(Map.of("yes", 1L));
    }

    @ParameterizedTest
    @EnumSource
    void aBallotOutlivesItsHostAndEachHostThatHeldIt(OverlayKind network) {
        Company company = new Company(network, 7);
        SimulatedHost voter = company.hub();
        company.await(company.at(voter).votes().vote("ship", "yes", 5, Company.HOUR));
        while (company.cluster.running().size() > 2) {
            company.hub().crash();
            company.cluster.runFor(15_000);
        }
        VoteCount count = tally(company, company.cluster.running().get(0), Quorum.of(5));
        assertThat(count.choices()).containsExactly(new VoteCount.Choice("yes", 5, List.of(voter.name())));
        assertThat(count.winner()).contains("yes");
    }

    @ParameterizedTest
    @EnumSource
    void aMinorityHasNoQuorumHoweverUnanimous(OverlayKind network) {
        Company company = new Company(network, 9);
        company.cluster.links().partition(host -> host.index() < 4);
        company.cluster.runFor(15_000);
        for (int i = 0; i < 9; i++) {
            company.await(vote(company, company.host(i), i < 4 || i == 8 ? "yes" : "no"));
        }
        VoteCount minority = tally(company, company.host(0), Quorum.majorityOf(9));
        assertThat(weights(minority)).isEqualTo(Map.of("yes", 4L));
        assertThat(minority.winner()).isEmpty();

        CompletableFuture<VoteCount> waiting =
                company.at(0).votes().tally("ship", 0, Quorum.majorityOf(9), TallyRules.NONE, Company.LONG);
        company.cluster.links().heal();
        assertThat(company.await(waiting).winner()).contains("yes");
        company.settle();
        company.assertRefused(
                company.at(0).votes().tally("ship", 0, Quorum.of(4), TallyRules.NONE, 0), CONFLICT, "both");
        company.assertRefused(
                company.at(0).votes().tally("ship", 0, Quorum.majorityOf(7), TallyRules.NONE, 0),
                CONFLICT,
                "electorate of 7");
    }

    @ParameterizedTest
    @EnumSource
    void aHostThatVotesTwiceUnseenSpoilsItsBallot(OverlayKind network) {
        Company company = new Company(network, 6);
        SimulatedHost voter = company.others().get(3);
        company.await(vote(company, voter, "yes"));
        company.cluster.links().partition(voter::equals);
        company.cluster.runFor(15_000);
        company.assertRefused(vote(company, voter, "no"), CONFLICT, "has voted 'yes'");

        company.disk(voter).entries.clear();
        company.restart(voter.joinThrough(List.of()).wipeDisk());
        company.await(vote(company, voter, "no"));
        company.cluster.links().heal();
        voter.joinThrough(List.of(company.host((voter.index() + 1) % 6).address()));
        company.cluster.runFor(30_000);
        VoteCount count = tally(company, company.host(1), Quorum.of(1));
        assertThat(count.choices()).isEmpty();
        assertThat(count.warnings()).containsExactly(voter.name() + " cast two different ballots, so neither counts");
    }

    @ParameterizedTest
    @EnumSource
    void anExpiredVoteIsAnErrorAndItsNameStartsAfresh(OverlayKind network) {
        Company company = new Company(network, 4);
        company.assertRefused(
                company.at(0).votes().tally("ship", 0, Quorum.NONE, TallyRules.NONE, 0),
                NOT_FOUND,
                "no host has a ballot");
        company.await(company.at(1).votes().vote("ship", "yes", 1, new RoundOptions(0, 20_000)));
        company.cluster.hosts().forEach(SimulatedHost::crash);
        company.cluster.runFor(21_000);
        company.cluster.hosts().forEach(company::start);
        company.settle();

        company.assertRefused(
                company.at(2).votes().tally("ship", 0, Quorum.of(1), TallyRules.NONE, 0),
                NOT_FOUND,
                "generation 1",
                "expired");
        company.assertRefused(
                company.at(2).votes().vote("ship", "no", 1, new RoundOptions(1, 20_000)), NOT_FOUND, "expired");
        assertThat(company.await(vote(company, company.host(1), "no"))).isEqualTo(2);
        assertThat(weights(tally(company, company.host(3), Quorum.NONE))).isEqualTo(Map.of("no", 1L));
        company.assertRefused(
                company.at(2).votes().tally("ship", 1, Quorum.of(1), TallyRules.NONE, 0), NOT_FOUND, "expired");
    }

    @ParameterizedTest
    @EnumSource
    void aWrongClockAtARestartEndsNoVote(OverlayKind network) {
        Company company = new Company(network, 4);
        SimulatedHost hub = company.hub();
        company.await(vote(company, company.others().get(0), "yes"));
        company.disk(hub).clockErrorMillis = 86_400_000;
        company.restart(hub);
        assertThat(company.await(vote(company, hub, "yes"))).isEqualTo(1);
        assertThat(weights(tally(company, hub, Quorum.NONE))).isEqualTo(Map.of("yes", 2L));
    }

    @ParameterizedTest
    @EnumSource
    void aBallotIsOnTwoDisksWhenItIsAcknowledgedAndAFullDiskRefusesIt(OverlayKind network) {
        Company company = new Company(network, 4);
        company.disk(company.hub()).error = "no space left";
        company.assertRefused(vote(company, company.hub(), "yes"), UNAVAILABLE, "no space left");
        company.disk(company.hub()).error = null;
        company.await(vote(company, company.hub(), "yes"));
        company.await(vote(company, company.others().get(0), "yes"));
        company.cluster.hosts().forEach(SimulatedHost::crash);
        company.disk(company.host(0)).entries.clear();
        company.cluster.hosts().forEach(company::start);
        company.settle();
        assertThat(weights(tally(company, company.host(3), Quorum.NONE))).isEqualTo(Map.of("yes", 2L));
    }

    @Test
    void aBackupWhoseDiskWasFullForThousandsOfVotesCatchesUp() {
        Company company = new Company(OverlayKind.ZONES, 3);
        SimulatedHost hub = company.hub();
        SimulatedHost late = company.others().get(0);
        company.disk(late).error = "no space left";
        company.await(vote(company, hub, "yes"));
        for (int i = 0; i < 4_500; i++) {
            company.await(company.at(hub).votes().vote("brief", "x", 1, new RoundOptions(i + 1, 1_000)));
            company.cluster.runFor(50);
        }
        company.disk(late).error = null;
        company.settle();
        company.cluster.hosts().forEach(SimulatedHost::crash);
        company.cluster.hosts().stream()
                .filter(host -> !host.equals(late))
                .forEach(host -> company.disk(host).entries.clear());

        company.cluster.hosts().forEach(company::start);
        company.settle();
        assertThat(weights(tally(company, hub, Quorum.NONE))).isEqualTo(Map.of("yes", 1L));
    }

    @Test
    void thousandsOfVotesLeaveABoundedJournalAndNoTraffic() {
        Company company = new Company(OverlayKind.ZONES, 3);
        long idle = company.idleBytes();
        for (int i = 0; i < 5_000; i++) {
            company.await(company.at(1).votes().vote("ship", "x".repeat(250), 1, new RoundOptions(i + 1, 1_000)));
            company.cluster.runFor(50);
        }
        assertThat(company.disk(company.hub()).bytes()).isLessThan(1_200_000);
        company.assertRefused(
                company.at(2).votes().tally("ship", 17, Quorum.NONE, TallyRules.NONE, 0),
                NOT_FOUND,
                "generation 17",
                "expired");
        assertThat(company.idleBytes()).isLessThan(idle * 6 / 5);
    }

    @Test
    void aHubWithNoRoomRefusesNewVotesUntilSomeExpireAndStillTakesBallotsInThoseBegun() {
        Company company = new Company(OverlayKind.ZONES, 3);
        company.limitMemory(company.cluster.hosts(), 256 << 10);
        SimulatedHost voter = company.others().get(0);
        RoundOptions minute = new RoundOptions(0, 60_000);
        List<CompletableFuture<Long>> votes = new ArrayList<>();
        for (int i = 0; i < 80; i++) {
            votes.add(company.at(voter).votes().vote("v" + i, "yes", 1, minute));
            company.cluster.runFor(50);
        }
        company.assertRefused(votes.get(79), UNAVAILABLE, company.hub().name() + " has too little memory", "--retain");
        assertThat(company.await(company.at(company.others().get(1)).votes().vote("v0", "no", 1, minute)))
                .isEqualTo(1);

        company.cluster.runFor(60_000);
        assertThat(company.await(vote(company, voter, "yes"))).isEqualTo(1);
    }

    @Test
    void storedBallotsLoadIntoABudgetThatIsTooSmallForThem() {
        Company company = new Company(OverlayKind.ZONES, 3);
        for (int i = 0; i < 80; i++) {
            company.await(company.at(0).votes().vote("v" + i, "yes", 1, Company.HOUR));
        }
        company.limitMemory(company.cluster.hosts(), 128 << 10);
        assertThat(weights(company.await(company.at(1).votes().tally("v79", 0, Quorum.NONE, TallyRules.NONE, 0))))
                .isEqualTo(Map.of("yes", 1L));
        assertThatThrownBy(() -> vote(company, company.host(0), "yes"))
                .hasMessageContaining("/z0/h0 has too little memory");
    }
}
