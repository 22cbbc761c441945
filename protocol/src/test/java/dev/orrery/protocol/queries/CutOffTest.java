package dev.orrery.protocol.queries;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Connectivity;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a watcher that acts on its answers is given, when hosts die and when its own host is the one cut off. */
class CutOffTest {
    private static final int SEEDS = Integer.getInteger("orrery.seeds", 6);

    enum Shape {
        FLAT,
        ZONED,
        DEEP,
        MESH
    }

    /** The counts of hosts that a watcher was given, without repeats. */
    private static final class Counts implements Watcher {
        final List<Long> given = new ArrayList<>();
        final List<String> held = new ArrayList<>();

        @Override
        public void changed(Reading reading) {
            long count = (Long) Fleet.row(reading.answer()).get(0);
            if (given.isEmpty() || last() != count) {
                given.add(count);
            }
        }

        @Override
        public void held(OrreryException reason) {
            held.add(reason.getMessage());
        }

        @Override
        public void ended(OrreryException reason) {
            throw new AssertionError(reason);
        }

        long last() {
            return given.get(given.size() - 1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void noStepOfAPartitionOrItsHealingReachesTheSmallerSide(Shape shape) {
        for (int seed = 1; seed <= SEEDS; seed++) {
            Random random = new Random(31L * seed + 7_919L * seed * seed);
            int size = 3 + random.nextInt(14);
            Fleet fleet = fleet(shape, size, seed);
            List<SimulatedHost> hosts = new ArrayList<>(fleet.cluster.hosts());
            Collections.shuffle(hosts, random);
            List<SimulatedHost> side = hosts.subList(0, 1 + random.nextInt((size - 1) / 2));
            List<Counts> watchers =
                    side.stream().map(host -> watch(fleet, host, "/")).toList();
            String run = "seed " + seed + ", " + side + " of " + size;

            fleet.cluster.links().partition(side::contains);
            fleet.cluster.runFor(30_000);
            assertThat(side).as(run).allMatch(host -> connectivity(host) == Connectivity.CUT_OFF);
            assertThat(watchers).as(run).allSatisfy(counts -> {
                assertThat(counts.given).containsExactly((long) size);
                assertThat(counts.held).singleElement().asString().contains("the last answer stands");
            });

            fleet.cluster.links().heal();
            fleet.cluster.runFor(45_000);
            assertThat(side).as(run).allMatch(host -> connectivity(host) == Connectivity.CONNECTED);
            assertThat(watchers)
                    .as(run)
                    .allSatisfy(counts -> assertThat(counts.given).containsExactly((long) size));
        }
    }

    @ParameterizedTest
    @EnumSource
    void hostsThatDieOneAtATimeGoWithinARoundTripOfTheirEviction(Shape shape) {
        Fleet fleet = fleet(shape, 6, 1);
        Counts acting = watch(fleet, fleet.host(0), "/");
        Counts plain = new Counts();
        fleet.host(0).node().watch("totals", "/", plain);
        for (int victim : List.of(2, 4, 5, 1, 3)) {
            fleet.host(victim).crash();
            long left = fleet.cluster.running().size();
            assertThat(fleet.cluster.runUntil(() -> !plain.given.isEmpty() && plain.last() == left, 10_000))
                    .isTrue();
            assertThat(fleet.cluster.runUntil(() -> acting.last() == left, 50))
                    .as("%d are left, and it was given %s", left, acting.given)
                    .isTrue();
        }
        assertThat(acting.held).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void oldFailuresDoNotHoldUpANewWatchOrANewHost(Shape shape) {
        Fleet fleet = fleet(shape, 6, 1);
        for (int victim : List.of(2, 4, 5, 3)) {
            fleet.host(victim).crash();
            fleet.settle(10_000);
        }
        assertThat(watch(fleet, fleet.host(0), "/").given).containsExactly(2L);

        SimulatedHost joiner = fleet.cluster
                .add("/new")
                .set("v", 100)
                .joinThrough(List.of(fleet.host(0).address()))
                .start();
        fleet.settle(20_000);
        assertThat(watch(fleet, joiner, "/").given).containsExactly(3L);
    }

    @ParameterizedTest
    @EnumSource
    void mostHostsMayLeaveAtOnce(Shape shape) {
        Fleet fleet = fleet(shape, 6, 1);
        Counts counts = watch(fleet, fleet.host(0), "/");
        List.of(2, 3, 4, 5).forEach(index -> fleet.host(index).leave());
        fleet.cluster.runFor(10_000);
        assertThat(fleet.host(0).peek().headcount().failed()).isZero();
        assertThat(counts.last()).isEqualTo(2);
    }

    @Test
    void whenMostHostsDieAtOnceTheAnswerStandsUntilTheyAreForgotten() {
        Fleet fleet = fleet(Shape.FLAT, 6, 1);
        Counts counts = watch(fleet, fleet.host(0), "/");
        List.of(2, 3, 4, 5).forEach(index -> fleet.host(index).crash());
        fleet.cluster.runFor(600_000);
        assertThat(counts.given).containsExactly(6L);

        Counts late = watch(fleet, fleet.host(1), "/");
        assertThat(late.given).isEmpty();
        assertThat(late.held).singleElement().asString().contains("no answer to act on yet", "orrery forget /");

        fleet.cluster.await(fleet.host(0).node().forget("/"));
        fleet.cluster.runFor(2_000);
        assertThat(counts.given).containsExactly(6L, 2L);
        assertThat(late.given).containsExactly(2L);
    }

    @ParameterizedTest
    @EnumSource
    void aHostThatRestartsOutOfReachGivesNoAnswerUntilItIsBack(Shape shape) {
        Fleet fleet = fleet(shape, 5, 1);
        SimulatedHost host = fleet.host(0);
        fleet.cluster.runFor(60_000);
        host.crash();
        fleet.cluster.links().partition(host::equals);
        host.start();
        assertThat(fleet.cluster.runUntil(() -> host.peek().joined(), 30_000)).isTrue();
        Counts counts = watch(fleet, host, "/");
        fleet.cluster.runFor(20_000);
        assertThat(connectivity(host)).isEqualTo(Connectivity.ALONE);

        fleet.cluster.links().heal();
        fleet.cluster.runFor(45_000);
        assertThat(counts.given).containsExactly(5L);
    }

    @Test
    void aWatchOfAnotherZoneKeepsItsAnswerAndOneOfAWholeZoneGoesOn() {
        Fleet fleet = fleet(Shape.ZONED, 9, 1);
        SimulatedHost host = fleet.host(0);
        Counts far = watch(fleet, host, "/z1");
        Counts near = watch(fleet, host, "/z0");
        fleet.cluster.links().partition(other -> other.name().startsWith("/z0/"));
        fleet.cluster.runFor(20_000);
        fleet.cluster
                .add("/z0/new")
                .set("v", 100)
                .joinThrough(List.of(host.address()))
                .start();
        fleet.cluster.runFor(5_000);
        assertThat(far.given).containsExactly(3L);
        assertThat(near.given).containsExactly(3L, 4L);
    }

    @ParameterizedTest
    @EnumSource
    void replacingAQueryDoesNotEmptyItsAnswerOnTheWay(Shape shape) {
        Fleet fleet = fleet(shape, 6, 1);
        Counts counts = watch(fleet, fleet.host(0), "/");
        Query other = Query.compile("SELECT count(*), min(v) FROM hosts", Limits.STANDING);
        fleet.cluster.await(fleet.host(0).node().install("totals", other, true));
        fleet.cluster.runFor(5_000);
        assertThat(counts.given).containsExactly(6L);
    }

    @Test
    void aLargeFleetDropsOneHostAtOnceAndHoldsThroughAPartition() {
        Fleet fleet = new Fleet(new SimulatedCluster(1)).start(Fleet.zoned(280, 14));
        SimulatedHost host = fleet.host(0);
        Counts acting = watch(fleet, host, "/");
        fleet.host(20).crash();
        assertThat(fleet.cluster.runUntil(() -> host.peek().headcount().failed() == 1, 10_000))
                .isTrue();
        fleet.cluster.runFor(1);
        assertThat(acting.given).containsExactly(280L, 279L);

        fleet.cluster.links().partition(other -> other.name().matches("/z[012]/.*"));
        fleet.cluster.runFor(20_000);
        assertThat(connectivity(host)).isEqualTo(Connectivity.CUT_OFF);
        assertThat(acting.given).containsExactly(280L, 279L);
    }

    private static Connectivity connectivity(SimulatedHost host) {
        return host.peek().connectivity(false);
    }

    private static Counts watch(Fleet fleet, SimulatedHost host, String zone) {
        Counts counts = new Counts();
        host.node().watchLastGood("totals", zone, counts);
        fleet.cluster.runFor(100);
        return counts;
    }

    private static Fleet fleet(Shape shape, int size, long seed) {
        Fleet fleet = new Fleet(new SimulatedCluster(seed));
        return switch (shape) {
            case FLAT -> fleet.start(Fleet.flat(size));
            case ZONED -> fleet.start(Fleet.zoned(size, 3));
            case DEEP -> fleet.start(Fleet.deep(size));
            case MESH -> mesh(fleet, size);
        };
    }

    /** A ring, in which each host also reaches those three places away. */
    private static Fleet mesh(Fleet fleet, int size) {
        fleet.cluster.withSettings(settings -> settings.mesh(MeshConfig.DEFAULT));
        Fleet.flat(size).forEach(name -> fleet.cluster.add(name).set("v", 1));
        for (int i = 0; i < size; i++) {
            int across = size > 3 ? 3 : 2;
            fleet.host(i)
                    .joinThrough(List.of(
                            fleet.host((i + 1) % size).address(),
                            fleet.host((i + across) % size).address()));
        }
        fleet.cluster.hosts().forEach(SimulatedHost::start);
        return fleet.start(List.of());
    }
}
