package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.sql.plan.Bindings;
import dev.orrery.sql.plan.Pass;
import dev.orrery.sql.plan.Query;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a query with subqueries is split into passes, and how a standing one settles. */
class PassesTest {
    private static final String ABOVE_AVERAGE = "SELECT list(v) FROM hosts WHERE v > (SELECT avg(v) FROM hosts)";

    private final Random random = new Random(1);

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '§', textBlock = """
            SELECT median(v), histogram(v) FROM hosts, unnest(l) JOIN (VALUES (1)) t(v2) ON true => 1
            SELECT max(n) FROM (SELECT count(*) AS n FROM hosts GROUP BY v) => 1
            SELECT v, count(*) / (SELECT count(*) FROM hosts) FROM hosts GROUP BY v => 1
            WITH up AS (FROM hosts WHERE v > 0) SELECT count(*) FROM up => 1
            SELECT 1 FROM hosts WHERE v BETWEEN (SELECT min(v) FROM hosts) AND (SELECT avg(w) FROM hosts) => 2
            SELECT 1 FROM hosts WHERE v > (SELECT avg(v) FROM hosts WHERE v > (SELECT min(v) FROM hosts)) => 3
            """)
    void hostsAreAskedOnlyAsOftenAsTheyMustBe(String sql, int passes) {
        assertThat(Query.compile(sql, Limits.ONE_OFF).passes()).isEqualTo(passes);
    }

    @Test
    void aQueryWithNoSubqueriesSendsNothingMore() {
        Query query = Query.compile("SELECT count(*), sum(v) FROM hosts", Limits.ONE_OFF);
        Host host = Fleet.of("v=3").hosts().get(0);
        Pass pass = query.firstPass();
        assertThat(pass.bindings()).isEmpty();
        assertThat(pass.encode(pass.lift(host)))
                .isEqualTo(query.encode(query.lift(host)))
                .hasSize(5);
    }

    @Test
    void onlyTheTablesThatHostsReadAreSent() {
        Query query = Query.compile(
                "SELECT count(*), (SELECT list(name) FROM hosts) FROM hosts, (VALUES ('a long constant')) WHERE v > (SELECT max(v) FROM hosts)",
                Limits.ONE_OFF);
        Pass first = query.firstPass();
        Pass second = first.next(first.merge(
                LimitsTest.numbered(100).hosts().stream().map(first::lift).toList()));
        assertThat(second.bindings()).hasSize(4);
    }

    @Test
    void aStandingAnswerSaysThatItIsSettlingUntilItIsExact() {
        Query query = Query.compile(ABOVE_AVERAGE, Limits.STANDING);
        Fleet fleet = Fleet.of("v=1", "v=2", "v=9");
        State unbound = fleet.fold(query, random);
        assertThat(query.finish(unbound).settling()).isTrue();
        assertThat(query.finish(unbound).warnings()).anyMatch(warning -> warning.contains("still settling"));

        Bindings old = query.bindings(unbound);
        State exact = fleet.fold(query, old, random);
        assertThat(query.finish(exact)).isEqualTo(query.answer(fleet.hosts()));
        assertThat(query.bindings(exact)).isEqualTo(old);

        Fleet changed = Fleet.of("v=1", "v=2", "v=0");
        State stale = changed.fold(query, old, random);
        assertThat(query.finish(stale).settling()).isTrue();
        Bindings fresh = query.bindings(stale);
        List<Host> hosts = changed.hosts();
        State mixed = query.merge(List.of(
                query.lift(hosts.get(0), fresh), query.lift(hosts.get(1), old), query.lift(hosts.get(2), fresh)));
        assertThat(query.finish(mixed).settling()).isTrue();
        assertThat(query.finish(changed.fold(query, fresh, random))).isEqualTo(query.answer(hosts));
    }

    @Test
    void aHostThatStaysOnItsSideOfAThresholdHasNothingToSend() {
        Query query = Query.compile(ABOVE_AVERAGE, Limits.STANDING);
        Bindings four = query.bindings(Fleet.of("v=1", "v=2", "v=9").fold(query, random));
        Fleet moved = Fleet.of("v=1", "v=2", "v=12");
        Bindings five = query.bindings(moved.fold(query, random));
        assertThat(five).isNotEqualTo(four);
        for (Host host : moved.hosts()) {
            assertThat(query.encode(query.lift(host, five))).isEqualTo(query.encode(query.lift(host, four)));
        }
        assertThat(query.finish(moved.fold(query, four, random))).isEqualTo(query.answer(moved.hosts()));
    }

    @Test
    void aZoneIsComparedWithTheWholeFleet() {
        Query query = Query.compile(ABOVE_AVERAGE, Limits.STANDING);
        Fleet fleet = Fleet.of("v=1", "v=8", "v=9");
        Bindings bindings = query.bindings(fleet.settled(query, random));
        Result zone = query.finish(new Fleet(fleet.hosts().subList(1, 3)).fold(query, bindings, random), bindings);
        assertThat(zone.rows()).hasToString("[[[8,9]]]");
        assertThat(zone.settling()).isFalse();
        assertThat(zone.warnings()).singleElement().asString().contains("the whole fleet");
    }

    @Test
    void aLaterPassThatIsTooLargeLeavesTheBindingsAlone() {
        Query query = Query.compile(
                "SELECT list(repeat('x', 300) || name) FROM hosts WHERE v IN (SELECT v FROM hosts)",
                new Limits(1000, 3050));
        Fleet fleet = LimitsTest.numbered(10);
        Bindings bindings = query.bindings(fleet.fold(query, random));
        State full = fleet.fold(query, bindings, random);
        assertThat(query.encode(full).length).isLessThanOrEqualTo(3050);
        assertThat(query.bindings(full)).isEqualTo(bindings);
        assertThatThrownBy(() -> query.finish(full)).hasMessageContaining("limit of 3,050 bytes");
    }

    @Test
    void aSubqueryThatFailsIsNamedWhenTheAnswerIsRead() {
        Query query = Query.compile("SELECT name FROM hosts WHERE v = (SELECT v FROM hosts)", Limits.STANDING);
        Fleet fleet = Fleet.of("v=1", "v=2");
        assertThatThrownBy(() -> query.answer(fleet.hosts())).hasMessageContainingAll("more than one row", "column 35");
        State state = fleet.settled(query, random);
        assertThatThrownBy(() -> query.finish(state)).hasMessageContaining("more than one row");
    }

    @Test
    void oneHostCannotDecideAFilterOverOthers() {
        assertThatThrownBy(() -> Query.filter("v > (SELECT avg(v) FROM hosts)")).hasMessageContaining("as a parameter");
        assertThat(Fleet.of("v=1", "v=2").hosts())
                .map(Query.filter("v IN (VALUES (2), (3))")::matches)
                .containsExactly(false, true);
    }

    @Test
    void explainShowsEachStateWithItsBoundAndItsSize() {
        Query query = Query.compile(
                "SELECT max(n) FROM (SELECT zone, count(*) AS n FROM hosts WHERE v > (SELECT avg(v) FROM hosts) GROUP BY 1)",
                Limits.STANDING);
        assertThat(query.explain().rows()).allMatch(row -> row.get(6).isNull());
        Result explained = query.explain(Fleet.of("v=1", "v=3").settled(query, random));
        assertThat(explained.columns()).containsExactly("step", "pass", "query", "uses", "holds", "max_bytes", "bytes");
        assertThat(explained.rows())
                .map(row -> row.stream()
                        .filter(cell -> !cell.display().startsWith("SELECT"))
                        .toList()
                        .toString())
                .containsExactly(
                        "[1, 1, [], avg(v): up to 37 bytes, 39, 5]",
                        "[2, 2, [1], for each zone: count(*): up to 8 bytes, 4194304, 7]",
                        "[3, NULL, [2], nothing: worked out after pass 2, 0, NULL]");
    }

    @Test
    void theKeysOfAnAnswerAreKnown() {
        assertThat(Query.compile("SELECT count(*) AS n, n + 1, v + 1 FROM hosts GROUP BY v", Limits.STANDING)
                        .keyColumns())
                .containsExactly(2);
        assertThat(Query.compile("SELECT DISTINCT v, w FROM hosts", Limits.STANDING)
                        .keyColumns())
                .containsExactly(0, 1);
        assertThat(Query.compile("SELECT 1, max(v) FROM hosts", Limits.STANDING).keyColumns())
                .isEmpty();
    }
}
