package dev.orrery.coordination.locks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.HeldLock;
import dev.orrery.api.OrreryException;
import dev.orrery.api.VoterStatus;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sql.Host;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LockScenariosTest {
    private static final long TTL = LockClaim.DEFAULT_TTL_MILLIS;
    private static final long FOREVER = Long.MAX_VALUE;

    private final LockFleet fleet = LockFleet.started(1, 3, 3);
    private final SimulatedCluster cluster = fleet.cluster;
    private final LockFleet.Host ann = fleet.hosts.get(3);
    private final LockFleet.Host bob = fleet.hosts.get(4);

    @Test
    void waitersGetTheLockInTheOrderThatTheyAskedAndAtOnce() {
        LockClaim holder = ann.take("Job", TTL);
        assertThatThrownBy(() -> bob.take("job", TTL)).hasMessage("the lock job is held by " + ann.name());
        List<CompletableFuture<LockClaim>> queue = new ArrayList<>();
        for (LockFleet.Host host : fleet.hosts) {
            queue.add(host.client().take("job", TTL, FOREVER, false));
            cluster.runFor(200);
        }
        assertThat(cluster.await(bob.client().list()))
                .containsExactly(new HeldLock("job", ann.name(), holder.key().fence(), 6));

        for (CompletableFuture<LockClaim> next : queue) {
            assertThat(next).isNotDone();
            ann.client().release(holder.key());
            assertThat(cluster.runUntil(next::isDone, 100)).isTrue();
            assertThat(next.join().key().fence()).isGreaterThan(holder.key().fence());
            holder = next.join();
        }
    }

    @Test
    void aWaiterThatGivesUpOrIsCancelledLeavesTheQueue() {
        ann.take("job", TTL);
        CompletableFuture<LockClaim> cancelled = bob.client().take("job", TTL, FOREVER, false);
        assertThatThrownBy(() -> cluster.await(bob.client().take("job", TTL, 700, false)))
                .hasMessageContaining("held by");
        cancelled.cancel(false);
        cluster.runFor(100);
        assertThat(cluster.await(bob.client().list()).get(0).waiting()).isZero();
    }

    @Test
    void aCancelledRenewalGivesUpAPlaceInTheQueueButNeverALock() {
        LockClaim.Key held = ann.take("job", TTL).key();
        LockClaim.Key queued =
                cluster.await(bob.client().take("job", TTL, 0, true)).key();
        for (LockClaim.Key key : List.of(held, queued)) {
            CompletableFuture<LockClaim> renewal = bob.client().renew(key, FOREVER);
            cluster.runFor(1);
            assertThat(renewal.cancel(false)).isTrue();
            cluster.runFor(100);
        }
        assertThat(cluster.await(bob.client().list()))
                .containsExactly(new HeldLock("job", ann.name(), held.fence(), 0));
    }

    @Test
    void aLeaseThatRanOutWhileTheMachineWasSuspendedIsLostOnWakingAndOneThatDidNotIsKept() {
        List<String> lost = new ArrayList<>();
        LeaseRenewer brief = ann.client().keep(ann.take("brief", 600_000), lost::add);
        LeaseRenewer lasting = ann.client().keep(ann.take("lasting", 3_600_000), lost::add);
        ann.suspendedMillis = 2_400_000;
        assertThat(brief.isHeld(cluster.now())).isFalse();

        cluster.runFor(500);
        assertThat(lost).singleElement().asString().contains("suspended");
        assertThat(brief.isHeld(cluster.now())).isFalse();
        assertThat(lasting.remainingMillis(cluster.now())).isGreaterThan(3_500_000);
    }

    @Test
    void aVoterThatIsAwayOrKnowsNoLeaderIsReportedWithAProblemAndNoListOfLocksIsGiven() {
        LockFleet.Host leader = fleet.leader();
        fleet.followers().forEach(LockFleet.Host::crash);
        cluster.runFor(3_000);
        assertThat(cluster.await(ann.client().voters()))
                .hasSize(3)
                .allMatch(voter -> voter.problem()
                        .endsWith(voter.name().equals(leader.name()) ? "knows of no leader" : "does not answer"));
        assertThatThrownBy(() -> cluster.await(ann.client().list())).hasMessageContaining("no majority");
    }

    @Test
    void aHolderThatIsCutOffIsWarnedBeforeAnotherGetsTheLock() {
        List<String> lost = new ArrayList<>();
        LeaseRenewer renewer = ann.client().keep(ann.take("job", TTL), lost::add);
        CompletableFuture<LockClaim> next = bob.client().take("job", TTL, FOREVER, false);
        cluster.runFor(3 * TTL);
        assertThat(renewer.isHeld(cluster.now())).isTrue();

        cluster.links().partition(ann.machine::equals);
        assertThat(cluster.runUntil(() -> !lost.isEmpty(), TTL)).isTrue();
        assertThat(lost.get(0)).contains("no majority", "does not answer");
        cluster.runFor(TTL / 5);
        assertThat(next).isNotDone();
        assertThat(cluster.runUntil(next::isDone, 500)).isTrue();
        assertThat(renewer.remainingMillis(cluster.now())).isZero();
    }

    @Test
    void aLeaseThatRanOutDuringAPauseIsNotRevivedByAReplyThatWaited() {
        List<String> lost = new ArrayList<>();
        LeaseRenewer renewer = ann.client().keep(ann.take("job", TTL), lost::add);
        cluster.links().latency((from, to) -> from == ann.machine || to == ann.machine ? 400 : 1);
        cluster.links().partition(ann.machine::equals);
        cluster.runFor(TTL / 2);
        cluster.links().heal();
        cluster.runFor(700);

        ann.machine.pause();
        cluster.runFor(TTL / 2 - 700);
        assertThat(renewer.isHeld(cluster.now())).isFalse();
        ann.machine.resume();
        cluster.runFor(10);

        assertThat(renewer.isHeld(cluster.now())).isFalse();
        assertThat(lost).hasSize(1);
    }

    @Test
    void aLeaseOutlivesTheLeaderAndARestartOfEveryVoter() {
        LeaseRenewer renewer = ann.client().keep(ann.take("job", TTL), reason -> {});
        fleet.leader().crash();
        long crashedAt = cluster.now();
        ann.touch("other");
        assertThat(cluster.now() - crashedAt).isLessThan(1_600);

        fleet.voters.forEach(LockFleet.Host::start);
        cluster.runFor(3 * TTL);
        assertThat(renewer.isHeld(cluster.now())).isTrue();
        assertThatThrownBy(() -> bob.take("job", TTL)).hasMessageContaining("held by");
    }

    @Test
    void theMinoritySideOfAPartitionHasNoLockAndSaysWhoIsAway() {
        LockFleet.Host leader = fleet.leader();
        List<LockFleet.Host> followers = fleet.followers();
        cluster.links().partition(machine -> machine == leader.machine || machine == ann.machine);
        assertThatThrownBy(() -> leader.take("job", TTL))
                .hasMessageContainingAll(
                        "no majority",
                        "needs 2 of 3",
                        followers.get(0).name(),
                        followers.get(1).name());
        assertThatThrownBy(() -> ann.take("job", TTL)).hasMessageContaining("majority");
        assertThat(bob.take("job", TTL).held()).isTrue();
    }

    @Test
    void aWipedVoterAbstainsUntilItIsReplaced() {
        LockFleet.Host wiped = fleet.followers().get(0);
        LockFleet.Host other = fleet.followers().get(1);
        long before = ann.touch("job");
        wiped.wipe().start();
        cluster.runFor(5_000);
        assertThat(fleet.roles()).containsEntry(wiped.name(), VoterStatus.Role.ABSTAINING);

        other.crash();
        assertThatThrownBy(() -> ann.take("job", TTL))
                .hasMessageContainingAll("no majority", "`orrery voters replace " + wiped.name() + "`");
        other.start();
        cluster.await(bob.client().replace(wiped.name(), wiped.name()));
        other.crash();
        assertThat(bob.touch("other")).isGreaterThan(before);
    }

    @Test
    void aVoterThatIsWipedAgainStraightAfterItsReplacementIsReplacedAgain() {
        LockFleet.Host wiped = fleet.followers().get(0);
        for (int time = 0; time < 2; time++) {
            wiped.wipe().start();
            cluster.await(bob.client().replace(wiped.name(), wiped.name()));
            assertThat(fleet.roles()).containsEntry(wiped.name(), VoterStatus.Role.FOLLOWER);
        }
    }

    @Test
    void twoWipedVotersDoNotFoundAGroupOfTheirOwnButThreeDoAndTheFenceStillRises() {
        long before = ann.touch("job");
        fleet.voters.get(2).crash();
        fleet.voters.subList(0, 2).forEach(voter -> voter.wipe().start());
        assertThatThrownBy(() -> fleet.voters.get(0).take("job", TTL))
                .hasMessageContainingAll("must all meet", fleet.voters.get(2).name());
        fleet.voters.get(2).start();
        assertThatThrownBy(() -> ann.take("job", TTL)).hasMessageContaining("has lost its log");

        fleet.voters.get(2).wipe().start();
        cluster.runFor(5_000);
        assertThat(ann.touch("job")).isGreaterThan(before);
    }

    @Test
    void everyVoterInTurnCanGiveItsPlaceToAnotherHostWhileALockIsHeld() {
        LeaseRenewer renewer = ann.client().keep(ann.take("job", TTL), reason -> {});
        List<String> names = new ArrayList<>(fleet.voters.get(0).named);
        for (int i = 0; i < 3; i++) {
            LockFleet.Host old = fleet.voters.get(i);
            LockFleet.Host successor = fleet.new Host(cluster.add("/new/v" + i));
            successor.machine.joinThrough(List.of(ann.machine.address()));
            names.set(i, successor.name());
            successor.named = List.copyOf(names);
            successor.start();
            cluster.await(bob.client().replace(old.name(), successor.name()));
            old.crash();
        }
        cluster.runFor(2 * TTL);
        assertThat(fleet.roles()).containsOnlyKeys(names);
        assertThat(renewer.isHeld(cluster.now())).isTrue();
    }

    @Test
    void aReplacementThatMakesNoSenseOrWouldCostTheMajorityChangesNothing() {
        List<LockFleet.Host> followers = fleet.followers();
        String first = followers.get(0).name();
        assertThatThrownBy(() -> replace("/typo", "/typo")).hasMessageContaining("/typo is not a voter");
        assertThatThrownBy(() -> replace(first, followers.get(1).name())).hasMessageContaining("a voter already");
        assertThatThrownBy(() -> replace(first, ann.name())).hasMessageContaining("does not answer as a voter");

        followers.get(1).crash();
        bob.named = List.of(bob.name(), followers.get(1).name(), fleet.leader().name());
        bob.start();
        assertThatThrownBy(() -> replace(first, bob.name())).hasMessageContaining("there would be no majority");
        assertThat(fleet.roles()).containsOnlyKeys(fleet.voters.get(0).named);
        ann.touch("job");
    }

    @Test
    void claimsAndFencesSurviveSnapshotsAndAVoterThatMissedThemCatchesUp() {
        LockFleet.Host laggard = fleet.followers().get(0).crash();
        List<CompletableFuture<LockClaim>> claims = IntStream.range(0, 4_500)
                .mapToObj(i -> ann.client().take("lock-with-a-long-name-" + i, 600_000, 0, false))
                .toList();
        long highest = claims.stream()
                .mapToLong(claim -> cluster.await(claim).key().fence())
                .max()
                .orElseThrow();
        LockFleet.Host leader = fleet.leader();
        LockFleet.Host third = fleet.voters.stream()
                .filter(v -> v != leader && v != laggard)
                .findFirst()
                .orElseThrow();
        leader.crash();
        third.start();
        laggard.start();
        cluster.links().latency((from, to) -> 20);

        assertThat(bob.touch("new")).isGreaterThan(highest);
        third.crash();
        laggard.start();
        leader.start();
        assertThat(cluster.await(bob.client().list())).hasSize(4_500);
        assertThat(fleet.leader()).isSameAs(laggard);
    }

    @Test
    void aVoterWhoseDiskFailsConfirmsNothingMore() {
        List<LockFleet.Host> followers = fleet.followers();
        followers.get(0).diskError = "no space left on device";
        followers.get(1).crash();
        assertThatThrownBy(() -> ann.take("job", TTL)).hasMessageContainingAll("no majority", "no space left");
        followers.get(0).diskError = null;
        followers.get(0).start();
        ann.touch("other");
    }

    @Test
    void aLoneVoterThatBeginsOnAFullDiskSaysSo() {
        LockFleet small = new LockFleet(2, 1, 2);
        small.cluster.links().latency((from, to) -> 100);
        small.voters.get(0).machine.joinThrough(List.of(small.last().machine.address()));
        small.voters.get(0).diskError = "no space left on device";
        small.hosts.forEach(LockFleet.Host::start);
        small.cluster.runFor(10_000);

        assertThatThrownBy(() -> small.voters.get(0).take("job", TTL)).hasMessageContaining("no space left");
    }

    @Test
    void aHostThatIsNoVoterSendsNothingOnceItsLocksAreReleased() {
        LockFleet bare = LockFleet.started(1, 0, 6);
        ann.touch("job");
        assertThat(idleBytes(fleet, ann)).isLessThan(idleBytes(bare, bare.hosts.get(3)) * 12 / 10);
    }

    @Test
    void withNoVotersTheMessageSaysHowToHaveSome() {
        assertThatThrownBy(() -> LockFleet.started(1, 0, 3).last().take("job", TTL))
                .hasMessageContainingAll("no voters", "--voters");
    }

    @Test
    void aHostThatWasNotToldTheVotersFindsThemAgainAfterARestart() {
        LockFleet wide = LockFleet.started(3, 1, 11);
        for (LockFleet.Host host : wide.hosts.subList(2, wide.hosts.size())) {
            // Joining through the voter would renew their channel.
            host.machine.joinThrough(List.of(wide.hosts.get(1).machine.address()));
            host.named = List.of();
            long fence = 0;
            for (int run = 0; run < 2; run++) {
                host.start();
                wide.cluster.runFor(5_000);
                long next = host.touch("job");
                assertThat(next).isGreaterThan(fence);
                fence = next;
            }
        }
    }

    @Test
    void aVoterWithAListOfItsOwnDoesNotFoundASecondGroup() {
        bob.named = List.of(bob.name());
        bob.start();
        cluster.runFor(20_000);
        ann.take("job", TTL);
        assertThatThrownBy(() -> bob.take("job", TTL)).isInstanceOf(OrreryException.class);
        assertThat(bob.log).anyMatch(line -> line.contains("different --voters"));
    }

    @Test
    void aLoneVoterGrantsLocksAndCanHandOver() {
        LockFleet small = LockFleet.started(2, 1, 2);
        long before = small.last().touch("job");
        small.voters.get(0).start();
        LockFleet.Host heir = small.hosts.get(1);
        heir.named = List.of(heir.name(), small.voters.get(0).name());
        heir.start();
        small.cluster.await(small.last().client().replace(small.voters.get(0).name(), heir.name()));
        small.voters.get(0).crash();
        assertThat(small.last().touch("job")).isGreaterThan(before);
    }

    @Test
    void votersOnThreeContinentsElectALeaderAndKeepALease() {
        cluster.links().latency((from, to) -> 150);
        cluster.runFor(5_000);
        LeaseRenewer renewer = ann.client().keep(ann.take("job", TTL), reason -> {});
        fleet.leader().crash();
        cluster.runFor(3 * TTL);
        assertThat(renewer.isHeld(cluster.now())).isTrue();
    }

    @Test
    void inAMeshLocksTravelByNeighboursAndALeaseOutlivesABrokenLink() {
        LockFleet ring = new LockFleet(3, 3, 5).inRing();
        ring.hosts.forEach(LockFleet.Host::start);
        ring.cluster.runFor(10_000);
        LockFleet.Host far = ring.hosts.get(5);
        LeaseRenewer renewer = far.client().keep(far.take("job", 2 * TTL), reason -> {});
        ring.cluster.links().block((from, to) -> from.index() + to.index() == 1);
        ring.cluster.runFor(4 * TTL);
        assertThat(renewer.isHeld(ring.cluster.now())).isTrue();
        assertThatThrownBy(() -> ring.last().take("job", TTL)).hasMessageContaining("held by " + far.name());
    }

    private void replace(String old, String successor) {
        cluster.await(ann.client().replace(old, successor));
    }

    private static long idleBytes(LockFleet of, LockFleet.Host host) {
        of.cluster.runFor(10_000);
        long before = host.machine.bytesSent();
        of.cluster.runFor(60_000);
        return host.machine.bytesSent() - before;
    }
}
