package dev.orrery.protocol.overlay;

import static dev.orrery.protocol.overlay.ItemLists.GROUPS;
import static dev.orrery.protocol.overlay.ItemLists.HOSTS;
import static dev.orrery.protocol.overlay.ItemLists.LIST;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.overlay.ItemLists.Layout;
import dev.orrery.protocol.overlay.mesh.MeshCorruptor;
import dev.orrery.protocol.overlay.zones.TableCorruptor;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Patches that are lost, late, repeated or applied to the wrong state. {@code -Dorrery.seeds} runs more seeds. */
class ChangedRowsFaultsTest {
    private static final int ROWS = 2_400;
    private static final int STEPS = 120;
    private static final int HEAL_MILLIS = 60_000;

    static Stream<Arguments> runs() {
        return IntStream.range(0, Integer.getInteger("orrery.seeds", 3))
                .boxed()
                .flatMap(seed -> Stream.of(Layout.values()).map(layout -> Arguments.of(layout, seed)));
    }

    @ParameterizedTest
    @MethodSource("runs")
    void noAnswerEverHasRowsThatAHostNeverHad(Layout layout, int seed) {
        ItemLists lists = new ItemLists(layout, ROWS, seed).install(LIST, GROUPS);
        SimulatedCluster cluster = lists.fleet.cluster;
        Random random = new Random(~seed);
        cluster.links()
                .loss(0.3 * random.nextDouble())
                .duplication(0.1)
                .jitter(60)
                .lateness(0.05, 4_000);
        int checked = 0;
        for (int step = 0; step < STEPS; step++) {
            edit(lists, random);
            disturb(cluster, random);
            cluster.runFor(random.nextBoolean() ? random.nextInt(10) : random.nextInt(600));
            for (SimulatedHost host : cluster.running()) {
                Optional<Reading> reading = peek(host);
                reading.ifPresent(held -> lists.assertWasOnceTrue(held.answer().rows()));
                checked += reading.isPresent() ? 1 : 0;
            }
        }
        assertThat(checked).isGreaterThan(STEPS);
        cluster.links().heal().loss(0).duplication(0).jitter(0).lateness(0, 0);
        cluster.hosts().forEach(ChangedRowsFaultsTest::revive);
        assertHeals(lists);
    }

    @ParameterizedTest
    @MethodSource("runs")
    void corruptedTablesHealWithNoFurtherChange(Layout layout, int seed) {
        ItemLists lists = new ItemLists(layout, ROWS, seed).install(LIST, GROUPS);
        SimulatedCluster cluster = lists.fleet.cluster;
        Random random = new Random(~seed);
        List<String> names = cluster.hosts().stream().map(SimulatedHost::name).toList();
        for (int step = 0; step < STEPS / 4; step++) {
            edit(lists, random);
            SimulatedHost host = any(cluster, random);
            TableCorruptor.corrupt(host.node(), any(cluster, random).address(), random);
            MeshCorruptor.corrupt(host.node(), names, random);
            cluster.runFor(random.nextInt(300));
        }
        assertHeals(lists);
    }

    /** The state keeps its old hash, so nothing can tell until it is patched or merged. */
    @ParameterizedTest
    @MethodSource("runs")
    void aBitThatFlipsInAStateDoesNotOutlastItsNextChange(Layout layout, int seed) {
        ItemLists lists = new ItemLists(layout, ROWS, seed).install(LIST, GROUPS);
        SimulatedCluster cluster = lists.fleet.cluster;
        Random random = new Random(~seed);
        for (int step = 0; step < STEPS / 10; step++) {
            List<Cell> held = ItemLists.heldCells(any(cluster, random), random.nextBoolean() ? LIST : GROUPS, "/");
            if (!held.isEmpty()) {
                byte[] state = held.get(random.nextInt(held.size())).bytes();
                state[random.nextInt(state.length)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
            }
            edit(lists, random);
            cluster.runFor(300);
        }
        cluster.hosts().forEach(host -> lists.edit(host, 1, 1));
        assertHeals(lists);
    }

    private static void assertHeals(ItemLists lists) {
        lists.fleet.cluster.runFor(HEAL_MILLIS);
        lists.assertEveryHostHas(LIST, lists.list());
        lists.assertEveryHostHas(GROUPS, lists.groups());
    }

    /** Mostly a few rows, and now and then so many that the state travels whole. */
    private static void edit(ItemLists lists, Random random) {
        SimulatedHost host = any(lists.fleet.cluster, random);
        if (random.nextInt(20) == 0) {
            lists.replace(host, random.nextInt(2 * ROWS / HOSTS));
        } else {
            lists.edit(host, random.nextInt(4), random.nextInt(4));
        }
    }

    private static void disturb(SimulatedCluster cluster, Random random) {
        SimulatedHost host = any(cluster, random);
        int side = random.nextInt(1 << HOSTS);
        switch (random.nextInt(30)) {
            case 0 -> cluster.links().partition(other -> (side >> other.index() & 1) == 0);
            case 1, 2, 3 -> cluster.links().heal();
            case 4 -> revive(host).crash();
            case 5 -> revive(host).pause();
            case 6, 7, 8 -> cluster.hosts().forEach(ChangedRowsFaultsTest::revive);
            default -> {}
        }
    }

    private static SimulatedHost revive(SimulatedHost host) {
        if (host.isPaused()) {
            host.resume();
        }
        return host.isRunning() ? host : host.start();
    }

    private static Optional<Reading> peek(SimulatedHost host) {
        return host.peek().joined() ? host.peek().peek(ItemLists.nameOf(LIST), "/") : Optional.empty();
    }

    private static SimulatedHost any(SimulatedCluster cluster, Random random) {
        return cluster.hosts().get(random.nextInt(HOSTS));
    }
}
