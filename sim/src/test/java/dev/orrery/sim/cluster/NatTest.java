package dev.orrery.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.MeshConfig;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.protocol.transport.Address;
import dev.orrery.sim.topology.Topologies;
import java.util.List;
import org.junit.jupiter.api.Test;

class NatTest {
    private static final Address HOST = Address.ipv4(1, 7460);
    private static final Address PEER = Address.ipv4(2, 7460);
    private static final Address STRANGER = Address.ipv4(3, 7460);

    private final Nat nat = new Nat(30_000);

    @Test
    void theAdvertisedPortIsForwardedAndRepliesLeaveFromIt() {
        assertThat(nat.inbound(HOST, new Nat.Ends(HOST, PEER), 0)).isEqualTo(PEER);
        assertThat(nat.outbound(HOST, PEER, 1)).isEqualTo(new Nat.Ends(HOST, PEER));
    }

    @Test
    void aFlowThatTheHostBeginsLeavesFromAPortThatOnlyItsPeerCanUse() {
        Nat.Ends ends = nat.outbound(HOST, PEER, 0);
        assertThat(ends.outside().port()).isNotEqualTo(HOST.port());
        assertThat(nat.outbound(HOST, STRANGER, 0).outside()).isNotEqualTo(ends.outside());
        assertThat(nat.inbound(HOST, ends, 1)).isEqualTo(PEER);
        assertThat(nat.inbound(HOST, new Nat.Ends(ends.outside(), STRANGER), 1)).isNull();
    }

    @Test
    void twoFlowsWithOnePeerAreEachAnsweredFromThePortThatWasAsked() {
        Nat.Ends outward = nat.outbound(HOST, PEER, 0);
        Address seen = nat.inbound(HOST, new Nat.Ends(HOST, PEER), 1);
        assertThat(nat.outbound(HOST, seen, 2)).isEqualTo(new Nat.Ends(HOST, PEER));
        assertThat(nat.outbound(HOST, PEER, 2)).isEqualTo(outward);
    }

    @Test
    void aMappingLastsWhileItIsUsedAndThenGivesWayToAnother() {
        Nat.Ends ends = nat.outbound(HOST, PEER, 0);
        assertThat(nat.inbound(HOST, ends, 30_000)).isEqualTo(PEER);
        assertThat(nat.outbound(HOST, PEER, 60_000)).isEqualTo(ends);
        assertThat(nat.inbound(HOST, ends, 90_001)).isNull();
        assertThat(nat.outbound(HOST, PEER, 90_001)).isNotEqualTo(ends);
    }

    @Test
    void rebindingEndsEveryMapping() {
        Nat.Ends ends = nat.outbound(HOST, PEER, 0);
        nat.rebind();
        assertThat(nat.inbound(HOST, ends, 1)).isNull();
        assertThat(nat.outbound(HOST, PEER, 1)).isNotEqualTo(ends);
    }

    @Test
    void aFlowLeavesFromTheHostsNewAddress() {
        Address moved = Address.ipv4(4, 7460);
        nat.outbound(HOST, PEER, 0);

        assertThat(nat.outbound(moved, PEER, 1).outside().low()).isEqualTo(moved.low());
    }

    @Test
    void aMeshHostRecognizesANeighbourWhoseBeaconsComeFromAnotherPort() {
        MeshFleet mesh = new MeshFleet(MeshConfig.DEFAULT).wire(Topologies.line(2));
        mesh.cluster.hosts().forEach(host -> host.nat(new Nat(30_000)).start());
        mesh.cluster.runFor(3_000);

        mesh.link(mesh.host(0), mesh.host(1));
        mesh.cluster.runFor(10_000);

        for (SimulatedHost host : mesh.cluster.hosts()) {
            assertThat(host.peek().mesh().neighbors()).hasSize(1);
            assertThat(host.peek().joined()).isTrue();
        }
    }

    @Test
    void hostsThatAreAllBehindNatFormAFleet() {
        Fleet fleet = new Fleet(new SimulatedCluster(1));
        Fleet.zoned(6, 2).forEach(name -> fleet.start(name).nat(new Nat(30_000)));
        fleet.start(List.of());
        assertThat(fleet.query(fleet.host(5), Fleet.TOTALS_SQL, "/").hosts()).isEqualTo(6);
    }

    @Test
    void aHostWhoseNatHasGivenItNewPortsIsAnsweredThereAtOnce() {
        Fleet fleet = new Fleet(new SimulatedCluster(1)).start(Fleet.flat(8));
        SimulatedHost asker = fleet.start("/asker").nat(new Nat(30_000));
        fleet.settle(10_000);
        fleet.query(asker, Fleet.TOTALS_SQL, "/");
        fleet.cluster.runFor(3_000);

        asker.nat().rebind();
        long askedAt = fleet.cluster.now();

        assertThat(fleet.query(asker, Fleet.TOTALS_SQL, "/").hosts()).isEqualTo(9);
        assertThat(fleet.cluster.now() - askedAt).isLessThan(20);
    }
}
