package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.sql.plan.Query;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Just under each limit a query works, and just over it fails by name. */
class LimitsTest {
    private static final String MEBIBYTE = "a".repeat(1 << 20);

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT v FROM hosts",
                "SELECT DISTINCT v FROM hosts LIMIT 60000",
                "SELECT v, count(*) FROM hosts GROUP BY v"
            })
    void fiftyThousandRowsOrGroupsFitAndOneMoreFails(String sql) {
        Query query = Query.compile(sql, Limits.ONE_OFF);
        State full = numbered(50_000).fold(query, new Random(1));
        assertThat(query.finish(full).rows()).hasSize(50_000);
        State failed = query.merge(List.of(full, query.lift(Fleet.host("/last", Map.of("v", -1)))));
        byte[] absorbed = query.encode(query.merge(List.of(full, failed)));
        assertThat(absorbed.length).isLessThan(8);
        assertThatThrownBy(() -> query.finish(query.decode(absorbed)))
                .isInstanceOf(SqlException.class)
                .hasMessageContaining("limit of 50,000");
    }

    @Test
    void aLimitOnRowsIsFoldedInTheNetwork() {
        Query query = Query.compile("SELECT name, v FROM hosts ORDER BY v DESC LIMIT 2", Limits.STANDING);
        State state = numbered(20_000).fold(query, new Random(1));
        assertThat(query.encode(state).length).isLessThan(40);
        assertThat(query.finish(state).rows()).hasToString("[[/h19999, 19999], [/h19998, 19998]]");
    }

    @Test
    void aStateMayFillItsBytesExactly() {
        Query query = Query.compile("SELECT list(v) FROM hosts", new Limits(1, 64 << 10));
        Function<Integer, State> withText = size -> query.merge(List.of(
                query.lift(Fleet.host("/a", Map.of("v", "x".repeat(30_000)))),
                query.lift(Fleet.host("/b", Map.of("v", "x".repeat(size))))));
        int fitting = 30_000 + 65_536 - query.encode(withText.apply(30_000)).length;
        assertThat(query.encode(withText.apply(fitting))).hasSize(65_536);
        assertThat(query.finish(withText.apply(fitting)).rows()).hasSize(1);
        assertThatThrownBy(() -> query.finish(withText.apply(fitting + 1))).hasMessageContaining("limit of 64 KiB");
    }

    @Test
    void sqlMayBe64KiB() {
        String sql = "SELECT count(*) FROM hosts WHERE v = 0" + " OR v = 1".repeat(7000);
        String longest = sql + " ".repeat(65_536 - sql.getBytes(StandardCharsets.UTF_8).length);
        assertThat(numbered(5).rows(longest)).isEqualTo("[[2]]");
        assertThatThrownBy(() -> Query.compile(longest + " ", Limits.ONE_OFF)).hasMessageContaining("limit of 64 KiB");
    }

    @Test
    void deepOrMultiplyingSqlIsRefused() {
        assertThat(numbered(1).rows("SELECT " + "abs(".repeat(190) + "v" + ")".repeat(190) + " FROM hosts"))
                .isEqualTo("[[0]]");
        for (String deep : List.of(
                "(".repeat(9000),
                "NOT ".repeat(9000),
                "- ".repeat(9000),
                "v" + "+v".repeat(9000),
                "v" + "[1]".repeat(9000),
                "[".repeat(9000))) {
            assertThatThrownBy(() -> Query.filter(deep)).hasMessageContaining("limit of 200");
        }
        String repeating = "(".repeat(13) + "v" + " BETWEEN 1 AND 2)".repeat(13);
        assertThatThrownBy(() ->
                        Query.compile("SELECT 1 FROM hosts GROUP BY " + (repeating + ",").repeat(200), Limits.ONE_OFF))
                .hasMessageContaining("limit of 100,000");
        String doubling = IntStream.range(0, 60)
                .mapToObj(i -> "a%d + a%<d AS a%d".formatted(i, i + 1))
                .collect(Collectors.joining(", "));
        assertThatThrownBy(() -> Query.compile("SELECT " + doubling + " FROM hosts", Limits.ONE_OFF))
                .hasMessageContaining("limit of 100,000");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "v LIKE '%' || repeat('a', 5000) || 'b'",
                "contains(v, repeat('a', 5000) || 'b')",
                "regexp_matches(v, '(a|aa){50}b')",
                "len(regexp_extract_all(left(v, 20000), 'a*b|a')) > 0",
                "repeat(v, 2000) = ''",
                "lpad(v, 2000000000, v) = ''",
                "replace(left(v, 9000), 'a', v) = ''",
                "len(list_transform(split(left(v, 9000), ''), lambda x: v)) > 0",
                "len(list_transform(split(left(v, 9000), ''), lambda x: split(left(v, 9000), ''))) > 0"
            })
    void aCostlyQueryRunsOutOfSteps(String condition) {
        Host host = Fleet.host("/big", Map.of("v", MEBIBYTE));
        Query query = Query.compile("SELECT count(*) FROM hosts WHERE " + condition, Limits.ONE_OFF);
        assertThatThrownBy(() -> query.finish(query.lift(host)))
                .hasMessageContaining("limit of 10,000,000 steps at /big");
        assertThat(query.matches(host)).isFalse();
    }

    @Test
    void aSubqueryThatIsNotGroupedHasNoLimitOnItsRows() {
        Query query = Query.compile(
                "WITH odd AS (SELECT v * 2 AS w FROM hosts WHERE v % 2 = 1) SELECT count(w) FROM odd", Limits.STANDING);
        assertThat(query.answer(numbered(110_000).hosts()).rows()).hasToString("[[55000]]");
    }

    @Test
    void everyHostCanSearchATableOfTheMostRows() {
        Query query = Query.compile(
                "SELECT count(*), sum(n) FROM hosts JOIN (SELECT v, count(*) AS n FROM hosts GROUP BY v) USING (v)"
                        + " WHERE name IN (SELECT name FROM hosts)",
                Limits.ONE_OFF);
        assertThat(query.answer(numbered(10_000).hosts()).rows()).hasToString("[[10000, 10000]]");
        // A host has the steps to index two tables of 10,000 rows, but only one of 50,000.
        Query once = Query.compile(
                "SELECT count(*), sum(n) FROM hosts JOIN (SELECT v, count(*) AS n FROM hosts GROUP BY v) USING (v)",
                Limits.ONE_OFF);
        assertThat(once.answer(numbered(50_000).hosts()).rows()).hasToString("[[50000, 50000]]");
        assertThatThrownBy(() -> query.answer(numbered(50_001).hosts()))
                .hasMessageContainingAll("a subquery failed", "limit of 50,000");
    }

    @Test
    void whatGoesToEveryHostMayBe1MiB() {
        Query query = Query.compile("SELECT count(*) FROM hosts WHERE v = (SELECT max(v) FROM hosts)", Limits.ONE_OFF);
        assertThat(query.answer(List.of(Fleet.host("/a", Map.of("v", MEBIBYTE.substring(8)))))
                        .rows())
                .hasToString("[[1]]");
        assertThatThrownBy(() -> query.answer(List.of(Fleet.host("/a", Map.of("v", MEBIBYTE)))))
                .hasMessageContaining("limit of 1 MiB");
    }

    @Test
    void subqueriesMayNeedEightPassesAndMayNotMultiply() {
        IntFunction<String> nested =
                depth -> "SELECT min(v) FROM hosts WHERE v > (".repeat(depth) + "-1" + ")".repeat(depth);
        assertThat(numbered(9).rows(nested.apply(8))).isEqualTo("[[7]]");
        assertThatThrownBy(() -> Query.compile(nested.apply(9), Limits.ONE_OFF))
                .hasMessageContaining("limit of 8 passes");
        assertThatThrownBy(() -> Query.compile("FROM (".repeat(5000), Limits.ONE_OFF))
                .hasMessageContaining("limit of 64 SELECTs");
        String doubling = IntStream.range(0, 15)
                .mapToObj(i ->
                        "t%d AS (FROM t%d WHERE EXISTS (FROM t%<d) AND v IN (SELECT v FROM t%<d))".formatted(i + 1, i))
                .collect(Collectors.joining(", ", "WITH t0 AS (FROM hosts), ", " FROM t15"));
        assertThatThrownBy(() -> Query.compile(doubling, Limits.ONE_OFF)).hasMessageContaining("limit of 128 SELECTs");
    }

    @Test
    void aProductOfListsRunsOutOfSteps() {
        Query query =
                Query.compile("SELECT count(*) FROM hosts, unnest(v) a, unnest(v) b WHERE a + b > 0", Limits.ONE_OFF);
        IntFunction<List<Host>> withItems =
                size -> List.of(Fleet.host("/a", Map.of("v", Collections.nCopies(size, 1))));
        assertThat(query.answer(withItems.apply(150)).rows()).hasToString("[[22500]]");
        assertThatThrownBy(() -> query.answer(withItems.apply(5000))).hasMessageContaining("10,000,000 steps at /a");
    }

    @Test
    void theLargestAttributeCanBeQueried() {
        Fleet fleet = new Fleet(List.of(Fleet.host("/big", Map.of("v", MEBIBYTE))));
        assertThat(fleet.ask("SELECT v, length(v) FROM hosts WHERE v LIKE '%a%a%a'")
                        .rows())
                .containsExactly(List.of(Value.of(MEBIBYTE), Value.of(1 << 20)));
        Query query = Query.compile("SELECT length(v) FROM hosts", Limits.STANDING);
        assertThat(query.lift(fleet.hosts().get(0)).work()).isBetween(1L << 20, 2L << 20);
    }

    static Fleet numbered(int size) {
        return new Fleet(IntStream.range(0, size)
                .mapToObj(i -> Fleet.host("/h" + i, Map.of("v", i)))
                .toList());
    }
}
