package dev.orrery.coordination.locks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.VoterStatus.Role;
import dev.orrery.coordination.locks.LockFleet.Change;
import dev.orrery.coordination.locks.LockFleet.Host;
import dev.orrery.sim.cluster.SimulatedCluster;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Voters on copies of their logs, and voters that have all lost them. */
class LostLogsTest {
    private static final long TTL = LockClaim.DEFAULT_TTL_MILLIS;

    private final LockFleet fleet = LockFleet.started(1, 3, 2);
    private final SimulatedCluster cluster = fleet.cluster;
    private final Host ann = fleet.hosts.get(3);
    private final Host bob = fleet.hosts.get(4);

    @Test
    void aCopyThatWaitsUnderAVotersNameAbstainsWhenTheOriginalStops() {
        Host original = fleet.followers().get(0);
        Host copy = fleet.new Host(cluster.add(original.name()));
        copy.named = original.named;
        copy.machine.joinThrough(List.of(ann.machine.address()));
        copy.restoreLog(original.copyLog()).start();
        LeaseRenewer renewer = ann.client().keep(ann.take("job", TTL), reason -> {});
        cluster.runFor(10_000);
        original.crash();
        cluster.runFor(15_000);

        assertThat(fleet.roles()).containsEntry(original.name(), Role.ABSTAINING);
        assertThat(copy.log).anyMatch(line -> line.contains("old copy"));
        assertThat(renewer.isHeld(cluster.now())).isTrue();
    }

    @Test
    void aFollowerStopsAnOldCopyOfAnotherEvenAfterRestartsWithTheLeaderGone() {
        Host leader = fleet.leader();
        List<Host> followers = fleet.followers();
        Host restored = followers.get(0);
        List<byte[]> backup = restored.copyLog();
        ann.client().keep(ann.take("warm", TTL), reason -> {});
        cluster.runFor(5_000);
        followers.get(1).crash();
        ann.take("job", 600_000);
        leader.crash();
        restored.restoreLog(backup);
        for (int run = 0; run < 30; run++) {
            restored.start();
            cluster.runFor(100);
        }
        followers.get(1).start();
        cluster.runFor(10_000);

        assertThatThrownBy(() -> bob.take("job", TTL)).hasMessageContaining("no majority");
        leader.start();
        cluster.runFor(5_000);
        cluster.await(bob.client().replace(restored.name(), restored.name()));
        assertThatThrownBy(() -> bob.take("job", TTL)).hasMessageContaining("held by");
    }

    @Test
    void aCopyThatTheFileSystemGivesAwayWaitsForEveryOtherVoterThroughRestarts() {
        Host leader = fleet.leader();
        List<Host> followers = fleet.followers();
        Host restored = followers.get(0);
        followers.get(1).crash();
        List<byte[]> backup = restored.copyLog();
        ann.take("job", 600_000);
        leader.crash();
        restored.restoreLog(backup).knownCopy = true;
        restored.start();
        followers.get(1).start();
        cluster.runFor(3_000);
        restored.start();
        cluster.runFor(5_000);

        assertThatThrownBy(() -> bob.take("job", TTL))
                .hasMessageContainingAll("no majority", "a copy of its data directory", "heard from " + leader.name());
    }

    /** The leader crashes before it has stored that the follower confirmed the take, so nobody can tell that the copy is old. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void aCopyThatLacksOnlyTheLastEntryElectsNoLeaderThatLacksItToo(long seed) {
        LockFleet three = LockFleet.started(seed, 3, 2);
        Host leader = three.leader();
        Host restored = three.followers().get(0);
        Host behind = three.followers().get(1).crash();
        List<byte[]> backup = restored.copyLog();
        three.hosts.get(3).take("job", 600_000);
        leader.crash();
        restored.restoreLog(backup).knownCopy = true;
        restored.start();
        behind.start();
        three.cluster.runFor(3_000);
        three.cluster.links().block((from, to) -> from == leader.machine && to == behind.machine);
        three.cluster.links().latency((from, to) -> from == leader.machine ? 300 : 1);
        leader.start();
        three.cluster.runFor(8_000);
        three.cluster.links().heal().latency((from, to) -> 1);
        three.cluster.runFor(10_000);

        assertThatThrownBy(() -> three.last().take("job", TTL)).hasMessageContaining("held by");
        assertThat(three.roles().values()).allMatch(Role::votes);
    }

    @Test
    void votersWhoseDirectoriesWereMovedWholeCarryOn() {
        fleet.followers().get(0).crash();
        ann.take("job", 600_000);
        fleet.voters.forEach(voter -> voter.crash().knownCopy = true);
        fleet.voters.forEach(Host::start);
        cluster.runFor(8_000);

        assertThat(fleet.roles().values()).allMatch(Role::votes);
        assertThatThrownBy(() -> bob.take("job", TTL)).hasMessageContaining("held by");
    }

    @Test
    void copiesThatAreBehindElectTheOneThatIsNotAndCatchUp() {
        ann.touch("job");
        fleet.followers().forEach(Host::crash);
        ann.client().take("uncommitted", TTL, 0, false);
        cluster.runFor(100);
        fleet.voters.forEach(voter -> voter.crash().knownCopy = true);
        fleet.voters.forEach(Host::start);
        cluster.runFor(8_000);
        assertThat(fleet.roles().values()).allMatch(Role::votes);
        bob.touch("job");
    }

    @Test
    void aVoterThatRestartsMoreOftenThanItKeepsCountOfIsNotTakenForACopy() {
        Host restless = fleet.followers().get(0);
        fleet.isolate(List.of(restless));
        for (int run = 0; run < 100; run++) {
            restless.start();
            cluster.runFor(100);
        }
        cluster.links().heal();
        cluster.runFor(20_000);
        assertThat(fleet.roles()).containsEntry(restless.name(), Role.FOLLOWER);
    }

    @Test
    void aLoneVoterOnACopyAbstains() {
        LockFleet small = LockFleet.started(1, 1, 1);
        small.voters.get(0).crash().knownCopy = true;
        small.voters.get(0).start();
        assertThatThrownBy(() -> small.last().take("job", TTL)).hasMessageContaining("without its locks.log");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void votersThatHaveAllLostTheirLogsOutwaitTheLeasesThatTheyGranted(int voters) {
        LockFleet wiped = LockFleet.started(1, voters, 2);
        Host holder = wiped.hosts.get(voters);
        holder.touch("released");
        LockClaim claim = holder.take("job", 60_000);
        wiped.voters.forEach(voter -> {
            voter.machine.joinThrough(List.of(holder.machine.address()));
            voter.wallClockLagMillis = wiped.cluster.now() + 60_000;
            voter.wipe().start();
        });
        wiped.cluster.runFor(10_000);
        assertThatThrownBy(() -> wiped.last().take("job", TTL))
                .hasMessageContaining("a lease of " + holder.name() + " to run out");

        wiped.cluster.runFor(claim.validMillis(wiped.cluster.now()) + 5_000);
        assertThat(wiped.last().touch("job")).isGreaterThan(claim.key().fence());
    }

    @Test
    void aNewcomerWhoseAdmissionWasUndoneIsAdmittedWhenTheCommandIsRepeated() {
        LockFleet five = LockFleet.started(1, 5, 1);
        Host leader = five.leader();
        Host wiped = five.followers().get(0).wipe();
        wiped.start();
        five.cluster.runFor(3_000);
        five.onNext(Change.VOTER_ADDED, host -> five.isolate(List.of(leader, wiped)));
        five.last().client().replace(wiped.name(), wiped.name());
        five.cluster.runFor(20_000);
        five.cluster.links().heal();
        five.cluster.runFor(10_000);

        five.cluster.await(five.last().client().replace(wiped.name(), wiped.name()));
        assertThat(five.roles().values()).hasSize(5).allMatch(Role::votes);
    }

    @Test
    void aReplacedFollowerThatStaysUpSaysSoAndNamesItsSuccessors() {
        Host old = fleet.followers().get(0);
        Host successor = fleet.startSuccessorTo(old);
        cluster.await(bob.client().replace(old.name(), successor.name()));
        cluster.runFor(5_000);
        assertThat(old.log).contains(old.name() + " has been replaced as a voter");
    }
}
