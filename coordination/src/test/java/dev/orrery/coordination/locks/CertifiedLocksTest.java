package dev.orrery.coordination.locks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.HeldLock;
import dev.orrery.api.VoterStatus;
import dev.orrery.base.ByteWriter;
import dev.orrery.coordination.locks.voter.Usurper;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
import dev.orrery.coordination.locks.wire.LockRequest;
import dev.orrery.coordination.locks.wire.Topics;
import dev.orrery.protocol.Impostor;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.sim.cluster.SimulatedCluster;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Locks in a cluster with an authority, one of whose members misbehaves. The first voter is the admin. */
class CertifiedLocksTest {
    private static final long TTL = 60_000;

    private LockFleet fleet;
    private SimulatedCluster cluster;
    private LockFleet.Host ann;
    private LockFleet.Host bad;

    private void start(int voters, boolean mesh) {
        cluster = new SimulatedCluster(1).withAuthority(Identity.newAuthority());
        fleet = new LockFleet(cluster, 1, voters, 2);
        ann = fleet.hosts.get(voters);
        bad = fleet.last();
        ann.named = fleet.voters.get(0).named;
        bad.named = ann.named;
        (mesh ? fleet.inRing() : fleet).hosts.forEach(LockFleet.Host::start);
        cluster.runFor(5_000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHostThatLearnsAnothersLeaseCannotReleaseOrRenewItUnderEitherName(boolean mesh) {
        start(3, mesh);
        LockClaim.Key key = ann.take("job", TTL).key();
        assertThatThrownBy(() -> cluster.await(bad.client().release(key)))
                .hasMessageContaining("only that host's agent");
        assertThatThrownBy(() -> cluster.await(bad.client().renew(key, 0)))
                .hasMessageContaining("only that host's agent");
        String leader = fleet.leader().name();
        for (LockOperation operation : List.of(
                new LockOperation.Release("job", key.id(), ann.name()),
                new LockOperation.Expire("job", key.id(), key.fence()),
                new LockOperation.Take("other", 7, ann.name(), TTL, false))) {
            for (LockFleet.Host alias : List.of(ann, bad)) {
                new Impostor(bad.machine.node(), alias.name())
                        .call(leader, Topics.REQUEST, new LockRequest(0, key.fence(), operation).encode());
            }
        }
        cluster.runFor(1_000);
        assertThat(cluster.await(ann.client().list()))
                .extracting(HeldLock::holder)
                .containsExactly(ann.name(), bad.name());
        cluster.await(ann.client().release(key));
        assertThat(bad.touch("job")).isGreaterThan(key.fence());
    }

    @Test
    void aHostCannotPassItselfOffAsTheVotersLeader() {
        start(3, false);
        fleet.voters.get(0).take("job", TTL);
        Services services = bad.machine.node().services();
        services.rpc()
                .serve(
                        Topics.REQUEST,
                        (caller, in) -> services.rpc()
                                .reply(
                                        caller,
                                        LockRequest.read(in).reply(new LockOutcome.Place(1, TTL, true, caller.host()))
                                                ::write));
        ByteWriter claim = new ByteWriter();
        new LockOutcome.Status(VoterStatus.Role.LEADER, bad.name(), List.of(bad.name()), "").write(claim);
        services.messenger().send(ann.name(), Topics.NEWS, claim.toByteArray());
        new Impostor(bad.machine.node(), fleet.voters.get(1).name()).send(ann.name(), Topics.NEWS, claim.toByteArray());
        cluster.runFor(500);
        assertThatThrownBy(() -> ann.take("job", TTL)).hasMessageContaining("is held by");
    }

    @Test
    void anAgentThatWasToldOfNoVotersBelievesNone() {
        start(3, false);
        ann.named = List.of();
        ann.start();
        assertThatThrownBy(() -> ann.take("job", TTL)).hasMessageContaining("start it with their names in --voters");
    }

    @Test
    void onlyAnAdminReplacesAVoterAndOneThatWasAwayComesToBelieveTheNewcomer() {
        start(5, false);
        LockFleet.Host admin = fleet.voters.get(0);
        LockFleet.Host old = fleet.voters.get(1);
        LockFleet.Host away = fleet.voters.get(4).crash();
        ann.named = Stream.concat(fleet.voters.stream().filter(voter -> voter != old), Stream.of(ann))
                .map(LockFleet.Host::name)
                .toList();
        ann.start();
        cluster.runFor(5_000);
        assertThatThrownBy(() -> cluster.await(ann.client().replace(old.name(), ann.name())))
                .hasMessageContaining("admin certificate");
        cluster.await(admin.client().replace(old.name(), ann.name()));
        old.crash();
        for (int tries = 0; tries < 20 && fleet.leader() != ann; tries++) {
            fleet.leader().start();
            cluster.runFor(5_000);
        }
        assertThat(fleet.leader()).isEqualTo(ann);
        away.start();
        cluster.runFor(3_000);
        fleet.voters.subList(2, 4).forEach(LockFleet.Host::crash);
        assertThat(bad.take("job", TTL).held()).isTrue();
    }

    /**
     * A voter tells any host its member id and its group, which is all that is needed to address a Raft message to it.
     */
    @Test
    void aHostThatIsNoVoterCannotWriteToAVotersLog() {
        start(3, false);
        LockClaim.Key key = ann.take("job", TTL).key();
        for (LockFleet.Host voter : fleet.voters) {
            Usurper.depose(bad.machine.node(), voter.name());
        }
        cluster.runFor(100);
        assertThat(fleet.roles()).containsValue(VoterStatus.Role.LEADER).hasSize(3);
        assertThat(cluster.await(ann.client().renew(key, 0)).held()).isTrue();
    }
}
