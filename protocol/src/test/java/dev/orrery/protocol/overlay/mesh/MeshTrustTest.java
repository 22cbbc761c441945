package dev.orrery.protocol.overlay.mesh;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.KeyReport;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.NeighborStatus;
import dev.orrery.api.Role;
import dev.orrery.api.StandingQuery;
import dev.orrery.base.SerialNumbers;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.Revocation;
import dev.orrery.protocol.overlay.zones.Rogue;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A ring with an authority. Its first host is the admin and the leader, and its last misbehaves. */
class MeshTrustTest {
    private final Identity authority = Identity.newAuthority();
    private final MeshFleet mesh = new MeshFleet(
                    new Fleet(new SimulatedCluster(1).withAuthority(authority)), MeshConfig.DEFAULT)
            .wire(Topologies.ring(5))
            .start();
    private final SimulatedCluster cluster = mesh.cluster;
    private final SimulatedHost admin = mesh.host(0);
    private final SimulatedHost bad = mesh.host(4);
    private final List<SimulatedHost> honest = List.copyOf(mesh.hosts(0, 4));

    private RogueRelay rogue() {
        return new RogueRelay(bad.node());
    }

    private void revokeAt(SimulatedHost host) {
        cluster.await(host.node()
                .trust()
                .revoke(Revocation.of(authority, bad.identity().certificate(), List.of())));
    }

    /** No honest host's answer so much as flickers. */
    private void assertHarmless(Runnable misdeed) {
        List<Object> truth = Fleet.truth(cluster.hosts());
        List<Answer> answers = mesh.fleet.answersDuring(honest, () -> {
            misdeed.run();
            assertThat(cluster.runUntil(
                            () -> !honest.stream().allMatch(host -> host.peek().joined()), 5_000))
                    .as("a host stops answering")
                    .isFalse();
        });
        assertThat(answers).isNotEmpty().allMatch(answer -> Fleet.row(answer).equals(truth) && answer.failed() == 0);
    }

    @Test
    void theClusterKeyAloneMakesNoLink() {
        SimulatedHost thief = mesh.add("/thief").identity(null);
        mesh.link(thief, admin);
        thief.start();
        cluster.runFor(3_000);
        assertThat(thief.peek().problem().orElseThrow()).contains("give this host an --identity");
        assertThat(admin.peek().mesh().neighbors()).hasSize(2);
    }

    @Test
    void aRelayCannotMakeAHostStandAsideForANamesakeOfItsInvention() {
        assertHarmless(() -> honest.forEach(host -> rogue().poseAsNamesake(host.name())));
    }

    @Test
    void aTrueNamesakeStillStandsAside() {
        List<SimulatedHost> founders = List.copyOf(cluster.hosts());
        SimulatedHost namesake = mesh.add(mesh.host(2).name());
        mesh.link(namesake, admin);
        namesake.start();
        cluster.runFor(2_000);
        assertThat(namesake.peek().problem().orElseThrow())
                .contains("is taken by the agent at " + mesh.host(2).address());
        mesh.settle(founders, 0);
    }

    @Test
    void aHostThatStatesAnothersInstanceIsNotTakenForIt() {
        rogue().sayGoodbyeAs(mesh.host(1).name(), bad.address(), admin.node());
        assertThat(admin.peek().mesh().neighbors()).hasSize(2).allMatch(NeighborStatus::isUp);
    }

    @Test
    void aLeaderThatIsSaidToHaveLeftRefutesIt() {
        assertHarmless(() -> rogue().sayHasLeft(admin.name()));
        mesh.settle(0);
    }

    @Test
    void aRelayCannotInstallAQuery() {
        Rogue rogue = new Rogue(bad.node());
        Entry forged =
                Definition.of("mine", Query.compile("SELECT count(*) FROM hosts", Limits.STANDING), Version.first(1));
        assertHarmless(() -> rogue.sendEntries(admin.address(), forged, rogue.sign(forged)));
        assertThat(admin.peek().queries()).extracting(StandingQuery::name).containsExactly("totals");
    }

    @Test
    void aRelayThatHoldsUpEveryTreeCanStillBeRevokedAndStaysOut() throws ReflectiveOperationException {
        rogue().holdUpTrees();
        for (long millis = 0; millis < 5_000; millis += 250) {
            cluster.at(cluster.now() + millis, () -> honest.forEach(host -> rogue().poseAsNamesake(host.name())));
        }
        cluster.runFor(1_000);
        mesh.fleet.change(mesh.host(3));
        cluster.runFor(3_000);
        assertThat(mesh.fleet.totals(admin).ageMillis()).isGreaterThan(3_000);

        revokeAt(mesh.host(2));
        mesh.settle(honest, 4_000);
        assertThat(honest).allMatch(host -> host.peek().trust().revoked().containsValue(bad.name()));
        assertThat(mesh.fleet.totals(admin).failed()).isEqualTo(1);

        honest.forEach(SimulatedHost::start);
        cluster.runFor(5_000);
        mesh.settle(honest, 0);
    }

    @Test
    void aRevocationReachesAHostThatWasDownAndANewCertificateLetsTheHostBack() {
        mesh.host(3).crash();
        revokeAt(admin);
        cluster.runFor(3_000);
        mesh.host(3).start();
        mesh.settle(honest, 5_000);
        bad.start();
        cluster.runFor(1_000);
        assertThat(bad.peek().problem().orElseThrow()).contains("revoked");

        bad.identity(authority.issue(bad.name(), Role.HOST)).start();
        mesh.settle(3_000);
    }

    @Test
    void theMeshRecoversFromTheGreatestEpochAndVersion() {
        for (long count : new long[] {SerialNumbers.MAX / 2, SerialNumbers.MAX - 1_000, SerialNumbers.MAX}) {
            rogue().openEpoch(count);
            rogue().setVersion(mesh.host(2).name(), count);
            cluster.runFor(20);
        }
        revokeAt(admin);
        mesh.fleet.change(mesh.host(2));
        mesh.settle(honest, 5_000);
    }

    @Test
    void theKeyIsRotatedWithNoAnswerLostAndNoLinkDropped() {
        ClusterKey old = SimulatedCluster.key(0);
        ClusterKey next = SimulatedCluster.key(1);
        assertHarmless(() -> {
            cluster.await(admin.node().trust().installKey(next));
            cluster.await(admin.node().trust().useKey(next.id()));
            assertThat(cluster.await(admin.node().trust().removeKey(old.id(), false))
                            .keys())
                    .containsExactly(new KeyReport.Key(ClusterKey.label(next.id()), 5, 5));
        });
        assertThat(cluster.hosts()).allMatch(host -> host.log().stream().noneMatch(line -> line.contains("is down")));

        cluster.hosts().forEach(SimulatedHost::start);
        mesh.settle(5_000);
        SimulatedHost stale = mesh.add("/stale");
        mesh.link(stale, mesh.host(2));
        stale.start();
        cluster.runFor(2_000);
        assertThat(stale.peek().problem().orElseThrow()).contains("different cluster key");
    }
}
