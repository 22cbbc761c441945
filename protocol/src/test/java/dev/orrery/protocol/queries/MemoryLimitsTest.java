package dev.orrery.protocol.queries;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.OrreryException;
import dev.orrery.base.MemoryBudget;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Some hosts have a budget of 4 MiB, and the rest have plenty. */
class MemoryLimitsTest {
    private static final long SMALL_BYTES = 4 << 20;
    private static final String TOO_LITTLE = " has too little memory for ";
    private static final String CONSTANT = "SELECT count(*) FROM hosts WHERE name <> repeat('x', %d)";
    private static final String PADDED = "SELECT length(max(repeat('x', size) || name)) FROM hosts";

    private final Map<String, MemoryBudget> budgets = new HashMap<>();
    private long smallBytes = SMALL_BYTES;
    private Fleet fleet;

    private static final class Events implements Watcher {
        final List<String> held = new ArrayList<>();
        final List<String> ended = new ArrayList<>();
        Reading latest;

        @Override
        public void changed(Reading reading) {
            latest = reading;
        }

        @Override
        public void held(OrreryException reason) {
            held.add(reason.getMessage());
        }

        @Override
        public void ended(OrreryException reason) {
            ended.add(reason.getMessage());
        }
    }

    /** In a mesh, the hosts are in a line. */
    private void start(boolean mesh, List<String> names, Predicate<String> small) {
        MeshFleet line = mesh ? new MeshFleet(MeshConfig.DEFAULT) : null;
        fleet = mesh ? line.fleet : new Fleet(new SimulatedCluster(1));
        fleet.cluster.withSettings(settings -> {
            String name = settings.build().name();
            budgets.put(name, new MemoryBudget(small.test(name) ? smallBytes : 512 << 20));
            return settings.memory(budgets.get(name)).mesh(mesh ? MeshConfig.DEFAULT : null);
        });
        if (mesh) {
            names.forEach(line::add);
            for (int i = 1; i < names.size(); i++) {
                line.link(line.host(i), line.host(i - 1));
            }
            line.start();
        } else {
            fleet.start(names);
        }
    }

    private Answer settled(SimulatedHost at, String query) {
        fleet.cluster.runFor(5_000);
        return fleet.get(at, query, "/");
    }

    private void setSize(int size) {
        fleet.cluster.hosts().forEach(host -> host.set("size", size));
    }

    private void uninstall(String query) {
        fleet.cluster.await(fleet.host(0).node().uninstall(query));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHostWithNoRoomForAOneOffQueryIsMissingWithTheReason(boolean mesh) {
        start(mesh, Fleet.flat(4), "/h2"::equals);
        Answer answer = fleet.query(fleet.host(0), CONSTANT.formatted(3_000_000), "/");
        assertThat(Fleet.row(answer)).containsExactly(3L);
        assertThat(answer.missing()).containsExactly("/h2");
        assertThat(answer.warnings()).singleElement().asString().startsWith("/h2" + TOO_LITTLE + "this query");
    }

    @Test
    void aRepresentativeWithNoRoomForTheRepliesRefusesAndNoOtherIsAsked() {
        start(false, Fleet.zoned(10, 2), name -> name.startsWith("/z1"));
        assertThatThrownBy(() -> fleet.query(fleet.host(0), "SELECT repeat(name, 80000) FROM hosts", "/"))
                .isInstanceOf(OrreryException.class)
                .hasMessageContaining(TOO_LITTLE);
        fleet.cluster.runFor(20_000);
        assertThat(fleet.in("/z1"))
                .filteredOn(host -> budgets.get(host.name()).refusals() > 0)
                .hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFloodOfQueriesLeavesNothingReservedAndAModestStandingQueryCurrent(boolean mesh) {
        start(mesh, Fleet.zoned(6, 2), name -> true);
        setSize(8_000);
        fleet.install(fleet.host(0), "padded", PADDED);
        Query query = Query.compile("SELECT repeat(name, 10000) FROM hosts", Limits.ONE_OFF);
        List<CompletableFuture<Reading>> asked = new ArrayList<>();
        for (int i = 0; i < 120; i++) {
            asked.add(fleet.host(i % 6).node().query(query, "/"));
        }
        setSize(9_000);
        List<Answer> during = new ArrayList<>();
        fleet.cluster.runUntil(
                () -> {
                    during.add(fleet.host(3)
                            .peek()
                            .peek("totals", "/")
                            .orElseThrow()
                            .answer());
                    return asked.stream().allMatch(CompletableFuture::isDone);
                },
                30_000);
        assertThat(asked).allMatch(CompletableFuture::isDone).anyMatch(CompletableFuture::isCompletedExceptionally);
        assertThat(during).allMatch(answer -> answer.hosts() == 6);
        fleet.cluster.runFor(30_000);
        assertThat(Fleet.row(fleet.get(fleet.host(3), "padded", "/"))).containsExactly(9_006L);
        assertThat(budgets.values()).allMatch(budget -> budget.usedBytes() < SMALL_BYTES / 10);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHostWithNoRoomForConstantsIsMissingUntilAnUninstallMakesRoom(boolean mesh) {
        start(mesh, Fleet.flat(3), "/h2"::equals);
        fleet.install(fleet.host(0), "first", CONSTANT.formatted(450_001));
        fleet.install(fleet.host(0), "second", CONSTANT.formatted(450_002));
        Answer answer = settled(fleet.host(0), "second");
        assertThat(answer.missing()).containsExactly("/h2");
        assertThat(answer.warnings()).singleElement().asString().startsWith("/h2" + TOO_LITTLE);
        assertThatThrownBy(() -> fleet.get(fleet.host(2), "second", "/")).hasMessageContaining(TOO_LITTLE);
        assertThat(fleet.get(fleet.host(2), "first", "/").hosts()).isEqualTo(3);

        uninstall("first");
        assertThat(Fleet.row(settled(fleet.host(2), "second"))).containsExactly(3L);
        assertThat(settled(fleet.host(0), "second").warnings()).isEmpty();
    }

    @Test
    void aHostRefusesToInstallWhatItHasNoRoomFor() {
        start(false, Fleet.flat(2), name -> true);
        assertThatThrownBy(() -> fleet.install(fleet.host(0), "large", CONSTANT.formatted(3_000_000)))
                .hasMessageContaining("/h0" + TOO_LITTLE);
        assertThat(fleet.host(1).peek().queryNames()).containsExactly("totals");
    }

    @Test
    void theSqlOfAllStandingQueriesHasALimit() {
        start(false, Fleet.flat(1), name -> false);
        String sql = "SELECT count(*) FROM hosts WHERE name <> '" + "x".repeat(65_000) + "'";
        for (int i = 0; i < 32; i++) {
            fleet.install(fleet.host(0), "q" + i, sql);
        }
        assertThatThrownBy(() -> fleet.install(fleet.host(0), "more", sql)).hasMessageContaining("2 MiB in all");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHostWithNoRoomForItsOwnStateIsMissingUntilTheStateShrinks(boolean mesh) {
        start(mesh, Fleet.flat(3), "/h2"::equals);
        setSize(10);
        fleet.host(2).set("size", 1_000_000);
        fleet.install(fleet.host(0), "padded", PADDED);
        Answer answer = settled(fleet.host(0), "padded");
        assertThat(answer.missing()).containsExactly("/h2");
        assertThat(answer.warnings()).singleElement().asString().startsWith("/h2" + TOO_LITTLE);

        setSize(20);
        fleet.cluster.runFor(10_000);
        assertThat(settled(fleet.host(0), "padded").hosts()).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHostDropsTheLargestStatesOfOthersAndFetchesThemWhenThereIsRoom(boolean mesh) {
        start(mesh, Fleet.flat(8), "/h7"::equals);
        setSize(mesh ? 100_000 : 80_000);
        fleet.install(fleet.host(0), "smaller", PADDED);
        fleet.install(fleet.host(0), "larger", PADDED.replace("size", "size + 30000"));
        SimulatedHost small = fleet.host(7);
        Answer answer = settled(small, "larger");
        assertThat(answer.missing()).isNotEmpty();
        assertThat(answer.warnings()).singleElement().asString().startsWith("/h7" + TOO_LITTLE);
        assertThat(budgets.get("/h7").usedBytes()).isLessThan(SMALL_BYTES / 2);
        assertThat(fleet.idleBytesPerSecond()).isLessThan(2_000);
        fleet.change(fleet.host(3));
        fleet.settle(1_000);

        uninstall("smaller");
        fleet.cluster.runFor(5_000);
        assertThat(settled(small, "larger").hosts()).isEqualTo(8);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void statesTooLargeForOneMessageDoNotHoldUpTheOthersOrARestart(boolean mesh) {
        smallBytes = 12 << 20;
        start(mesh, Fleet.flat(2), "/h1"::equals);
        setSize(10);
        for (int i = 0; i < 8; i++) {
            fleet.install(fleet.host(0), "q" + i, PADDED.replace("size", "size + " + i));
        }
        fleet.host(0).set("size", 1_000_000);
        fleet.change(fleet.host(0));
        fleet.cluster.runFor(1_000);
        fleet.settle(20_000);
        SimulatedHost small = fleet.host(1).crash().start();
        fleet.settle(20_000);
        assertThat(settled(small, "q7").warnings()).singleElement().asString().contains(TOO_LITTLE);

        setSize(20);
        fleet.cluster.runFor(40_000);
        assertThat(fleet.get(small, "q7", "/").hosts()).isEqualTo(2);
    }

    @Test
    void hostsBehindASmallRepresentativeFetchWhatItDropped() {
        start(false, Fleet.zoned(12, 6), name -> name.equals("/z1/h1"));
        setSize(10);
        fleet.install(fleet.host(0), "padded", PADDED);
        for (int size : new int[] {200_000, 200_001, 300_000}) {
            fleet.cluster.hosts().stream()
                    .filter(host -> !host.name().startsWith("/z1"))
                    .forEach(host -> host.set("size", size));
            fleet.cluster.runFor(40_000);
            assertThat(fleet.get(fleet.host(1), "padded", "/").missing()).isNotEmpty();
            assertThat(fleet.get(fleet.host(7), "padded", "/").hosts()).isEqualTo(12);
        }
        setSize(10);
        fleet.cluster.runFor(40_000);
        assertThat(fleet.cluster.hosts())
                .allMatch(host -> fleet.get(host, "padded", "/").hosts() == 12);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHostThatCannotKnowASubquerysResultIsMissingAndSpoilsNoAnswer(boolean mesh) {
        start(mesh, Fleet.flat(8), "/h7"::equals);
        setSize(mesh ? 600_000 : 220_000);
        fleet.host(7).set("size", 10);
        for (int i = 0; i < 8; i++) {
            fleet.host(i).set("rank", i);
        }
        fleet.install(
                fleet.host(0),
                "lowest",
                "SELECT count(*) FROM hosts WHERE rank = "
                        + "(SELECT min(rank) FROM hosts HAVING max(repeat('x', size) || name) > '')");
        fleet.cluster.runFor(10_000);
        Answer answer = settled(fleet.host(0), "lowest");
        assertThat(Fleet.row(answer)).containsExactly(1L);
        assertThat(answer.missing()).containsExactly("/h7");
        assertThat(answer.warnings()).singleElement().asString().startsWith("/h7" + TOO_LITTLE);

        setSize(10);
        fleet.cluster.runFor(35_000);
        Answer recovered = settled(fleet.host(0), "lowest");
        assertThat(Fleet.row(recovered)).containsExactly(1L);
        assertThat(recovered.hosts()).isEqualTo(8);
        assertThat(recovered.warnings()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/", "/z1"})
    void aWatchOutlastsAShortageOfMemory(String zone) {
        start(false, Fleet.zoned(4, 2), "/z0/h0"::equals);
        String sql =
                "SELECT count(*) + %d FROM hosts WHERE name <> repeat('x', 400000) AND name >= (SELECT min(name) FROM hosts)";
        fleet.install(fleet.host(1), "counted", sql.formatted(0));
        fleet.cluster.runFor(2_000);
        Events events = new Events();
        fleet.host(0).node().watch("counted", zone, events);
        fleet.cluster.runFor(2_000);
        long before = (Long) Fleet.row(events.latest.answer()).get(0);

        try (Reservation flood = budgets.get("/z0/h0").open()) {
            flood.resize(SMALL_BYTES);
            fleet.cluster.await(
                    fleet.host(1).node().install("counted", Query.compile(sql.formatted(100), Limits.STANDING), true));
            fleet.cluster.runFor(3_000);
        }
        fleet.cluster.runFor(15_000);
        assertThat(events.ended).isEmpty();
        assertThat(events.held).isNotEmpty().allMatch(reason -> reason.contains(TOO_LITTLE));
        assertThat(Fleet.row(events.latest.answer())).containsExactly(before + 100);
    }

    @Test
    void aWatchThatAsksOtherHostsSaysWhenItsAnswerNoLongerFits() {
        start(false, Fleet.zoned(4, 2), "/z0/h0"::equals);
        String sql = "SELECT max(repeat('x', size)) FROM hosts WHERE name >= (SELECT min(name) FROM hosts)";
        setSize(10);
        fleet.install(fleet.host(1), "longest", sql);
        Events events = new Events();
        fleet.host(0).node().watch("longest", "/z1", events);
        fleet.cluster.runFor(2_000);

        budgets.get("/z0/h0").open().resize(SMALL_BYTES - 100_000);

        fleet.host(1).set("size", 90_000);
        fleet.cluster.runFor(5_000);
        assertThat(events.ended).isEmpty();
        assertThat(events.held).isNotEmpty().allMatch(reason -> reason.contains(TOO_LITTLE));
    }

    @Test
    void theReasonsOfAZonesHostsReachOtherZones() {
        start(false, Fleet.zoned(6, 2), name -> name.startsWith("/z1"));
        fleet.install(fleet.host(0), "large", CONSTANT.formatted(3_000_000));
        Answer answer = settled(fleet.host(0), "large");
        assertThat(answer.missing()).containsExactly("/z1/h1", "/z1/h3", "/z1/h5");
        assertThat(answer.warnings()).isNotEmpty().allMatch(reason -> reason.contains(TOO_LITTLE));
    }

    @Test
    void installsAtOneMomentDoNotAllFindTheSameRoom() {
        start(false, Fleet.flat(2), name -> true);
        List<CompletableFuture<Void>> installs = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            Query query = Query.compile(CONSTANT.formatted(450_000 + i), Limits.STANDING);
            installs.add(fleet.host(0).node().install("q" + i, query, false));
        }
        fleet.cluster.runFor(5_000);
        assertThatThrownBy(() -> fleet.cluster.await(installs.get(7))).hasMessageContaining(TOO_LITTLE);
    }

    @Test
    void anInstallThatTheCatalogRefusesKeepsNoMemory() {
        smallBytes = 128 << 10;
        start(false, Fleet.flat(2), "/h0"::equals);
        String padded = "SELECT count(*) + %d AS n /* " + "x".repeat(4_000) + " */ FROM hosts";
        IntFunction<CompletableFuture<Void>> install =
                i -> fleet.host(0).node().install("q" + i, Query.compile(padded.formatted(i), Limits.STANDING), false);
        IntStream.range(0, 10).forEach(install::apply);
        fleet.cluster.runFor(5_000);
        long usedBytes = budgets.get("/h0").usedBytes();

        for (int i = 10; i < 20; i++) {
            CompletableFuture<Void> refused = install.apply(i);
            assertThatThrownBy(() -> fleet.cluster.await(refused)).hasMessageContaining("more standing queries");
        }
        assertThat(budgets.get("/h0").usedBytes()).isLessThanOrEqualTo(usedBytes);
    }
}
