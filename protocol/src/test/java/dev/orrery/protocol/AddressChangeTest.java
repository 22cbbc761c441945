package dev.orrery.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.Member;
import dev.orrery.api.MeshConfig;
import dev.orrery.base.Time;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Priority;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A running host takes another address. */
class AddressChangeTest {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachHostOfATreeOfZonesMovesAndNoAnswerLacksIt(boolean authority) {
        Fleet fleet = fleet(authority).start(Fleet.deep(10));
        fleet.cluster.hosts().forEach(host -> moveUnnoticed(fleet, host));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachHostOfAMeshMovesAndNoAnswerLacksIt(boolean authority) {
        Fleet fleet = new MeshFleet(fleet(authority), MeshConfig.DEFAULT)
                .wire(Topologies.line(4))
                .start()
                .fleet;
        fleet.cluster.hosts().forEach(host -> moveUnnoticed(fleet, host));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 5})
    void aHostThatWasEvictedWhileItHadNoAddressReturnsAtItsNewOne(int index) {
        Fleet fleet = Fleet.of(Fleet.deep(10));
        moveAfterOutage(fleet, fleet.host(index));
    }

    @Test
    void aHostOfAMeshFindsTheNeighbourThatNamedItsOldAddress() {
        // The first host names nobody.
        Fleet fleet = MeshFleet.of(Topologies.line(3)).fleet;
        SimulatedHost moved = fleet.host(0);
        moveAfterOutage(fleet, moved);

        fleet.cluster.links().partition(moved::equals);
        fleet.cluster.runFor(20_000);
        fleet.cluster.links().heal();
        fleet.settle(10_000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/z0", "/z1", "/z2"})
    void theHostsOfAZoneThatAllMoveAtOnceFindEachOther(String zone) {
        Fleet fleet = Fleet.of(Fleet.zoned(9, 3));

        for (SimulatedHost host : fleet.in(zone)) {
            host.changeAddress(fleet.cluster.freshAddress());
            fleet.change(host);
        }

        fleet.settle(10_000);
        fleet.in(zone).forEach(host -> assertEveryHostLists(fleet, host));
    }

    @Test
    void twoHostsSwapAddresses() {
        Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
        Address first = fleet.host(1).address();
        fleet.host(1).changeAddress(fleet.host(2).address());
        fleet.host(2).changeAddress(first);
        fleet.change(fleet.host(1));
        fleet.change(fleet.host(2));
        fleet.settle(3_000);
        assertEveryHostLists(fleet, fleet.host(1));
        assertEveryHostLists(fleet, fleet.host(2));
    }

    @Test
    void aMessageFollowsItsHostAndIsNotLeftWithTheOneThatTookItsAddress() {
        Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
        SimulatedHost to = fleet.host(2);
        List<String> senders = new ArrayList<>();
        to.node().services().messenger().handle("test", (from, in) -> senders.add(from));
        Address first = to.address();
        to.node().services().messenger().send(fleet.host(0).name(), "test", new byte[0]);
        fleet.cluster.runFor(100);
        to.changeAddress(fleet.host(4).address());
        fleet.host(4).changeAddress(first);
        fleet.settle(3_000);
        fleet.cluster.runFor(3_000);
        fleet.host(0).node().services().messenger().deliver(to.name(), "test", new byte[0], Priority.BULK, Time.NEVER);
        fleet.cluster.runFor(3_000);
        assertThat(senders).containsExactly(fleet.host(0).name());
    }

    @ParameterizedTest
    @CsvSource({"0, 2", "1, 2", "1, 4", "3, 4", "4, 7"})
    void noHostAnswersForTheOneWhoseAddressItHasJustTaken(int one, int other) {
        Fleet fleet = Fleet.of(Fleet.zoned(9, 3));
        Address first = fleet.host(one).address();
        fleet.host(one).changeAddress(fleet.host(other).address());
        fleet.host(other).changeAddress(first);
        Query query = Query.compile("SELECT name FROM hosts", Limits.ONE_OFF);
        List<CompletableFuture<Reading>> asked = fleet.cluster.hosts().stream()
                .map(host -> host.node().query(query, "/"))
                .toList();
        for (CompletableFuture<Reading> reading : asked) {
            Answer answer = fleet.cluster.await(reading).answer();
            assertThat(answer.rows()).doesNotHaveDuplicates().hasSize((int) answer.hosts());
            assertThat(answer.hosts() == 9 || !answer.missing().isEmpty())
                    .as("%s", answer)
                    .isTrue();
        }
        fleet.settle(10_000);
    }

    private static Fleet fleet(boolean authority) {
        SimulatedCluster cluster = new SimulatedCluster(1);
        return new Fleet(authority ? cluster.withAuthority(Identity.newAuthority()) : cluster);
    }

    private static void moveUnnoticed(Fleet fleet, SimulatedHost host) {
        List<SimulatedHost> all = fleet.cluster.hosts();
        List<Answer> answers = fleet.answersDuring(all, () -> {
            fleet.change(host.changeAddress(fleet.cluster.freshAddress()));
            fleet.settle(500);
            fleet.cluster.runFor(8_000);
        });
        assertThat(answers).extracting(Answer::hosts).containsOnly((long) all.size());
        assertEveryHostLists(fleet, host);
    }

    private static void moveAfterOutage(Fleet fleet, SimulatedHost host) {
        fleet.cluster.links().partition(host::equals);
        fleet.cluster.runFor(30_000);
        fleet.cluster.links().heal();
        fleet.change(host.changeAddress(fleet.cluster.freshAddress()));
        fleet.settle(5_000);
        assertEveryHostLists(fleet, host);
    }

    private static void assertEveryHostLists(Fleet fleet, SimulatedHost host) {
        for (SimulatedHost asker : fleet.cluster.hosts()) {
            List<Member> members =
                    fleet.cluster.await(asker.node().members("/")).members();
            assertThat(members)
                    .filteredOn(member -> member.name().equals(host.name()))
                    .extracting(member -> member.status() + " at " + member.address())
                    .containsExactly("ALIVE at " + host.address());
            assertThat(asker.peek().unreachableReason()).isEmpty();
        }
    }
}
