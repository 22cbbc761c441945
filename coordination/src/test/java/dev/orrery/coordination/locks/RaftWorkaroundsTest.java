package dev.orrery.coordination.locks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.coordination.locks.LockFleet.Change;
import dev.orrery.coordination.locks.LockFleet.Host;
import dev.orrery.coordination.locks.voter.Logs;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test fails without one of our corrections to MicroRaft. When a release makes one needless, its test shows that. */
class RaftWorkaroundsTest {
    private static final long TTL = LockClaim.DEFAULT_TTL_MILLIS;

    @ParameterizedTest
    @ValueSource(ints = {2, 4, 6})
    void halfOfAnEvenGroupGrantsNothingAndItsLeaderStepsDown(int voters) {
        LockFleet fleet = LockFleet.started(1, voters, 1);
        Host leader = fleet.leader();
        List<Host> followers = fleet.followers();
        followers.subList(0, voters / 2).forEach(Host::crash);

        assertThatThrownBy(() -> leader.take("job", TTL)).hasMessageContaining("no majority");
        assertThat(leader.leads).isFalse();
        followers.get(0).start();
        leader.touch("other");
    }

    @ParameterizedTest
    @ValueSource(ints = {5, 7})
    void halfOfTheGroupThatAReplacementPassesThroughGrantsNothing(int voters) {
        LockFleet fleet = LockFleet.started(1, voters, 2);
        Host leader = fleet.leader();
        List<Host> followers = fleet.followers();
        Host wiped = followers.get(0).wipe();
        wiped.start();
        fleet.onNext(Change.VOTER_REMOVED, host -> fleet.cluster.at(fleet.cluster.now(), fleet.last()::crash));
        fleet.last().client().replace(wiped.name(), wiped.name());
        fleet.cluster.runFor(5_000);
        assertThat(fleet.cluster.await(leader.client().voters()))
                .hasSize(voters - 1)
                .allMatch(voter -> voter.problem().contains("a replacement is not complete"));

        followers.subList(1, 1 + voters / 2).forEach(Host::crash);
        assertThatThrownBy(() -> leader.take("job", TTL)).hasMessageContaining("no majority");
    }

    @Test
    void aLeaderThatRemovedItselfDoesNotCountItsOwnVote() {
        LockFleet fleet = LockFleet.started(1, 4, 1);
        Host leader = fleet.leader();
        Host follower = fleet.followers().get(0);
        Host successor = fleet.startSuccessorTo(leader);
        fleet.onNext(Change.VOTER_REMOVED, host -> fleet.isolate(List.of(leader, follower)));
        fleet.last().client().replace(leader.name(), successor.name());
        fleet.cluster.runFor(3_000);
        leader.log.clear();
        leader.start();
        fleet.cluster.runFor(10_000);

        assertThat(leader.log).doesNotContain("leads the voters");
    }

    @Test
    void aLeaderWhoseRemovalIsOnNoOtherDiskCanStillBeElected() {
        LockFleet fleet = LockFleet.started(1, 2, 1);
        Host leader = fleet.leader();
        Host successor = fleet.startSuccessorTo(leader);
        fleet.onNext(Change.VOTER_REMOVED, host -> fleet.isolate(List.of(leader)));
        CompletableFuture<Void> replaced = fleet.last().client().replace(leader.name(), successor.name());
        fleet.cluster.runFor(1_000);
        leader.start();
        fleet.cluster.links().heal();
        fleet.cluster.runUntil(replaced::isDone, 20_000);

        fleet.cluster.await(fleet.last().client().replace(leader.name(), successor.name()));
        fleet.last().touch("job");
    }

    @Test
    void aVoterWithTheBestLogAndOneWithTheLatestTermElectALeader() {
        LockFleet fleet = LockFleet.started(1, 3, 1);
        Host leader = fleet.leader();
        List<Host> followers = fleet.followers();
        Host behind = followers.get(0).crash();
        long before = fleet.last().touch("job");
        followers.get(1).crash();
        behind.raiseTerm(50);
        leader.start();
        behind.start();
        fleet.cluster.runFor(5_000);
        assertThat(fleet.last().touch("job")).isGreaterThan(before);
    }

    @Test
    void theRefusalOfALateRequestIsNotReportedAsALostLog() {
        LockFleet fleet = LockFleet.started(1, 3, 1);
        Host leader = fleet.leader();
        Host follower = fleet.followers().get(0);
        Logs.refuseLateRequest(follower.machine.node(), follower.copyLog(), leader.copyLog());
        assertThat(RaftErrors.during(() -> fleet.cluster.runFor(100))).isEmpty();
    }

    @Test
    void aRefusalThatLaterConfirmationsOvertookIsNotReportedAsALostLog() {
        LockFleet fleet = LockFleet.started(1, 3, 1);
        Host leader = fleet.leader();
        Host follower = fleet.followers().get(0);
        fleet.last().touch("job");
        fleet.cluster.runFor(100);
        Logs.refuseEarlyRequest(follower.machine.node(), follower.copyLog(), leader.copyLog());
        assertThat(RaftErrors.during(() -> fleet.cluster.runFor(100))).isEmpty();
    }

    @Test
    void aNewLeaderFindsTheEndOfAShortLogInAFewRoundTrips() {
        LockFleet fleet = LockFleet.started(1, 3, 1);
        Host leader = fleet.leader();
        List<Host> followers = fleet.followers();
        followers.get(0).crash();
        takeMany(fleet, 500);
        leader.crash();
        fleet.cluster.links().latency((from, to) -> 20);
        followers.get(0).start();

        assertThat(fleet.last().take("job", TTL).held()).isTrue();
    }

    @Test
    void aCommitCostsOneMessageToEachFollower() {
        LockFleet fleet = LockFleet.started(1, 3, 1);
        Host leader = fleet.leader();
        Host follower = fleet.followers().get(0);
        int[] sent = {0};
        fleet.cluster.tap((from, to, packet) -> sent[0] += from == leader.machine && to == follower.machine ? 1 : 0);
        for (int i = 0; i < 100; i++) {
            fleet.last().take("job" + i, TTL);
            fleet.cluster.runFor(10);
        }
        assertThat(sent[0]).isBetween(80, 130);
    }

    @Test
    void aLeaderThatCrashesIsSucceededWithinTwoSeconds() {
        assertThat(failoverMillis(1)).allMatch(millis -> millis < 2_000);
    }

    @Test
    void tiesAreBrokenAcrossAWideNetwork() {
        assertThat(failoverMillis(150)).allMatch(millis -> millis < 6_000);
    }

    @Test
    void votersThatStartedTogetherRarelyStandForElectionTogether() {
        assertThat(failoverMillis(10)).filteredOn(millis -> millis > 1_500).hasSizeLessThan(6);
    }

    @Test
    void aVoterDoesNotDeposeTheLeaderThatItHasJustElected() {
        assertThat(termsPerFailover(300, 200)).filteredOn(terms -> terms > 1).hasSizeLessThan(3);
    }

    @Test
    void ofTwoVotersWhosePreVotesCrossOnlyOneStands() {
        assertThat(termsPerFailover(150, 0)).containsOnly(1);
    }

    @Test
    void aCandidateThatGetsNoVotesStandsLessAndLessOften() {
        LockFleet fleet = LockFleet.started(1, 3, 0);
        int before = Logs.term(fleet.leader().copyLog());
        List<Host> followers = fleet.followers();
        fleet.leader().crash();
        fleet.cluster.links().latency((from, to) -> 20);
        fleet.cluster.runUntil(() -> followers.stream().anyMatch(voter -> Logs.term(voter.copyLog()) > before), 5_000);
        Host candidate = followers.get(Logs.term(followers.get(0).copyLog()) > before ? 0 : 1);

        fleet.isolate(List.of(candidate));
        fleet.cluster.runFor(60_000);

        assertThat(Logs.term(candidate.copyLog()) - before).isBetween(6, 20);
    }

    @Test
    void votersThatHaveJustStartedDoNotWaitForALeaderThatTheyNeverHad() {
        LockFleet fleet = new LockFleet(1, 3, 0);
        fleet.hosts.forEach(Host::start);
        fleet.cluster.runUntil(() -> fleet.voters.stream().anyMatch(voter -> !voter.log.isEmpty()), 10_000);
        assertThat(fleet.cluster.runUntil(() -> fleet.voters.stream().anyMatch(voter -> voter.leads), 900))
                .isTrue();
    }

    @Test
    void aFlushThatDoesNotBlockStillHoldsBackTheAnswer() {
        LockFleet fleet = LockFleet.started(1, 1, 1);
        fleet.last().touch("job");
        fleet.voters.get(0).syncMillis = 200;
        long askedAt = fleet.cluster.now();
        fleet.last().take("job", TTL);
        assertThat(fleet.cluster.now() - askedAt).isGreaterThanOrEqualTo(200);
    }

    @Test
    void aVoterThatRestartsWithPartOfASnapshotFetchesItAgain() {
        LockFleet fleet = fleetWithALaggard();
        Host laggard = fleet.voters.get(2);
        fleet.cluster.links().latency((from, to) -> 50);
        List<String> errors = RaftErrors.during(() -> {
            for (int millis = 100; millis < 1_500; millis += 50) {
                laggard.start();
                fleet.cluster.runFor(millis);
            }
        });
        assertThat(errors).isEmpty();
        assertThat(Logs.snapshotIsWhole(laggard.copyLog())).isTrue();
    }

    @Test
    void aFormerLeaderServesNoSnapshot() {
        LockFleet fleet = fleetWithALaggard();
        Host laggard = fleet.voters.get(2);
        Host leader = fleet.leader();
        Host third = fleet.voters.get(leader == fleet.voters.get(0) ? 1 : 0);
        fleet.cluster.links().latency((from, to) -> 50);
        laggard.start();
        fleet.cluster.runUntil(() -> Logs.term(laggard.copyLog()) == Logs.term(leader.copyLog()), 10_000);
        fleet.cluster.links().latency((from, to) -> from == laggard.machine ? 1_900 : 1);
        third.crash();

        assertThat(RaftErrors.during(() -> fleet.cluster.runFor(6_000))).isEmpty();
    }

    /** The last voter is stopped, and has missed a snapshot and an election. */
    private static LockFleet fleetWithALaggard() {
        LockFleet fleet = new LockFleet(1, 3, 1);
        fleet.snapshotEntries = 32;
        fleet.hosts.forEach(Host::start);
        fleet.cluster.runFor(3_000);
        fleet.voters.get(2).crash();
        fleet.voters.get(0).start();
        fleet.voters.get(1).start();
        fleet.cluster.runFor(5_000);
        takeMany(fleet, 100);
        return fleet;
    }

    private static void takeMany(LockFleet fleet, int count) {
        IntStream.range(0, count).forEach(i -> fleet.last().take("job" + i, 600_000));
    }

    /** How many terms each of many failovers uses up. */
    private static List<Integer> termsPerFailover(long latencyMillis, long syncMillis) {
        return IntStream.range(0, 20)
                .mapToObj(seed -> {
                    LockFleet fleet = new LockFleet(seed, 3, 0);
                    fleet.cluster.links().latency((from, to) -> latencyMillis);
                    fleet.voters.forEach(voter -> voter.syncMillis = syncMillis);
                    fleet.voters.forEach(Host::start);
                    fleet.cluster.runFor(40_000);
                    Host survivor = fleet.followers().get(0);
                    int before = Logs.term(fleet.leader().crash().copyLog());
                    fleet.cluster.runFor(20_000);
                    return Logs.term(survivor.copyLog()) - before;
                })
                .toList();
    }

    private static List<Long> failoverMillis(long latencyMillis) {
        return LongStream.range(0, 20)
                .mapToObj(seed -> {
                    LockFleet fleet = LockFleet.started(seed, 3, 0);
                    fleet.cluster.links().latency((from, to) -> latencyMillis);
                    fleet.voters.forEach(Host::start);
                    fleet.cluster.runFor(10_000);
                    fleet.leader().crash();
                    long crashedAt = fleet.cluster.now();
                    fleet.cluster.runUntil(() -> fleet.voters.stream().anyMatch(voter -> voter.leads), 20_000);
                    return fleet.cluster.now() - crashedAt;
                })
                .toList();
    }
}
