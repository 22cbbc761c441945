package dev.orrery.coordination.locks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.HeldLock;
import dev.orrery.coordination.locks.LockFleet.Host;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
import dev.orrery.coordination.locks.wire.LockReply;
import dev.orrery.coordination.locks.wire.LockRequest;
import dev.orrery.coordination.locks.wire.Topics;
import dev.orrery.protocol.services.RpcCall;
import dev.orrery.sim.cluster.SimulatedCluster;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One host sends requests by hand, and sends them again later, as a relay or a slow network may. */
class LateRequestsTest {
    private final LockFleet fleet = new LockFleet(1, 3, 2);
    private final SimulatedCluster cluster = fleet.cluster;
    private final Host sender = fleet.hosts.get(3);
    private final Host other = fleet.last();
    private final List<LockReply> replies = new ArrayList<>();

    LateRequestsTest() {
        fleet.snapshotEntries = 32;
        fleet.hosts.forEach(Host::start);
        cluster.runFor(3_000);
    }

    /** After 100 other takes the voters have forgotten its id. */
    @ParameterizedTest
    @ValueSource(ints = {0, 20, 100})
    void aTakeThatWasReleasedMakesNoClaimAgainAfterMinutesAndRestarts(int otherTakes) {
        LockRequest take = request(take(60_000));
        assertThat(send(take)).isInstanceOf(LockOutcome.Place.class);
        send(request(new LockOperation.Release("job", 7, "")));
        IntStream.range(0, otherTakes).forEach(i -> other.touch("other"));
        fleet.voters.forEach(Host::start);
        cluster.runFor(120_000);

        assertThat(send(take)).isEqualTo(new LockOutcome.Stale());
        assertThat(locks()).isEmpty();
    }

    @Test
    void aTakeThatWasRefusedOrOvertakenByItsReleaseMakesNoClaimLater() {
        LockClaim.Key key = other.take("job", 60_000).key();
        LockRequest refused = request(take(60_000));
        assertThat(send(refused)).isInstanceOf(LockOutcome.Refused.class);
        cluster.await(other.client().release(key));
        LockRequest overtaken = request(new LockOperation.Take("job", 8, sender.name(), 60_000, false));
        send(request(new LockOperation.Release("job", 8, "")));

        send(refused);
        send(overtaken);
        assertThat(locks()).isEmpty();
    }

    @Test
    void copiesOfATakeAndARenewalDoNotKeepADeadHoldersLease() {
        LockRequest take = request(take(3_000));
        LockOutcome.Place place = (LockOutcome.Place) send(take);
        LockRequest renew = request(new LockOperation.Renew("job", 7, place.fence(), ""));
        assertThat(send(renew)).isEqualTo(place);
        for (long end = cluster.now() + 4_000; cluster.now() < end; ) {
            send(take);
            send(renew);
        }
        assertThat(locks()).isEmpty();
    }

    @Test
    void aTakeFromBeforeEveryLogWasLostMakesNoClaim() {
        LockRequest take = request(take(1_000));
        send(take);
        fleet.voters.get(0).machine.joinThrough(List.of(other.machine.address()));
        fleet.voters.forEach(voter -> voter.wipe().start());
        cluster.runFor(15_000);

        assertThat(send(take)).isEqualTo(new LockOutcome.Stale());
    }

    @Test
    void copiesOfARequestToReplaceAVoterChangeNothing() {
        Host old = fleet.followers().get(0);
        LockOperation.Replace first = new LockOperation.Replace(old.name(), "/new/v5", 7, new byte[0], 0);
        long challenge = ((LockOutcome.Working) send(request(first))).challenge();
        LockRequest second = request(first.answering(challenge));
        cluster.runFor(60_000);
        assertThat(fleet.startSuccessorTo(old).name()).isEqualTo(first.successor());
        for (int copy = 0; copy < 10; copy++) {
            send(second);
        }
        assertThat(fleet.roles()).containsOnlyKeys(old.named);
    }

    private LockOperation.Take take(long ttlMillis) {
        return new LockOperation.Take("job", 7, sender.name(), ttlMillis, false);
    }

    private LockRequest request(LockOperation operation) {
        send(new LockRequest(0, 0, new LockOperation.Show("")));
        return new LockRequest(0, replies.get(0).position(), operation);
    }

    @Test
    void aRequestOfALaterVersionIsRefusedAndChangesNothing() {
        assertThat(send(new LockRequest(0, 0, new LockOperation.Unknown(99))))
                .isInstanceOfSatisfying(
                        LockOutcome.Refused.class,
                        refused -> assertThat(refused.message()).contains("upgrade the voters"));
        assertThat(locks()).isEmpty();
    }

    private LockOutcome send(LockRequest request) {
        String leader = fleet.leader().name();
        replies.clear();
        RpcCall call = sender.machine
                .node()
                .services()
                .rpc()
                .call(Topics.REQUEST, request::encode)
                .onReply((voter, in) -> replies.add(LockReply.read(in)))
                .sendUntilEnded(() -> leader);
        cluster.runUntil(() -> !replies.isEmpty(), 5_000);
        call.cancel();
        cluster.runFor(100);
        return replies.get(0).outcome();
    }

    private List<HeldLock> locks() {
        return cluster.await(other.client().list());
    }
}
