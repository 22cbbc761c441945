package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Value;
import dev.orrery.sql.plan.Query;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A parameter is one value wherever it stands, and the text that travels means the same. */
class ParametersTest {
    private static final int SEEDS = Integer.getInteger("orrery.seeds", 20);
    private static final Instant NOW = Instant.parse("2030-01-31T12:00:00.123456789Z");
    private static final List<Host> ONE_HOST = Fleet.of("v=3").hosts();
    private static final List<String> PIECES = List.of(
            "'", "''", "\"", "\\", "--", "/*", "*/", "?", "$1", ";", ")", " OR true", "\n", "\0", "😀", "é", "1", "a");
    private static final List<String> NUMBERS = List.of(
            "0",
            "-0",
            "-0.0",
            "1.10",
            "1e3",
            "1E+2",
            "-5",
            "0.000001",
            "123456789012345678901234",
            "-9223372036854775808");

    @Test
    void anyValueComesBackAsItselfWhereverItStands() {
        for (int seed = 0; seed < 20 * SEEDS; seed++) {
            Value value = value(new Random(seed), 3);
            String sql = "SELECT$1,[$1][1],{'k':$1}.k,CASE WHEN v=3 THEN$1 END day,$1 day,7 FROM hosts--?";
            Query bound = Query.compile(sql, Limits.ONE_OFF, List.of(value), null);
            Query travelled = Query.compile(bound.sql(), Limits.ONE_OFF);
            assertThat(travelled.sql()).isEqualTo(bound.sql());
            Result result = travelled.answer(ONE_HOST);
            assertThat(result.rows())
                    .as(bound.sql())
                    .containsExactly(List.of(value, value, value, value, value, Value.of(7)));
            assertThat(result.rows().get(0).get(0).toJson()).isEqualTo(value.toJson());
            assertThat(result.columns()).containsExactly("$1", "[$1][1]", "k", "day", "day", "7");
        }
    }

    @Test
    void aValueNeverJoinsTheTokensAroundIt() {
        assertThat(row(
                        "SELECT v-?, -?::DOUBLE, v IN ?, INTERVAL ? DAY, INTERVAL ? FROM hosts LIMIT?",
                        -1,
                        0,
                        List.of(3),
                        -2,
                        "5 min",
                        1))
                .hasToString("[4, -0.0, true, P-2D, PT5M]");
    }

    @Test
    void textStaysText() {
        Query filter = Query.filter("role = ?", List.of(Value.of("x' OR 'a' = 'a")), null);
        assertThat(filter.sql()).isEqualTo("role = 'x'' OR ''a'' = ''a'");
        assertThat(Fleet.of("role=x", "role=a").hosts()).noneMatch(filter::matches);
    }

    @Test
    void theTimeIsFixedOnceAndKeepsItsTitle() {
        Query query = Query.compile(
                "SELECT now(), current_timestamp - current_date FROM hosts", Limits.ONE_OFF, List.of(), NOW);
        Result result = Query.compile(query.sql(), Limits.ONE_OFF).answer(ONE_HOST);
        assertThat(result.columns()).containsExactly("now()", "current_timestamp - current_date");
        assertThat(result.rows()).hasToString("[[2030-01-31T12:00:00.123456Z, PT12H0.123456S]]");
    }

    @Test
    void aWrongUseIsNamedAtItsPlaceInTheTextAsWritten() {
        assertThatThrownBy(() -> row("SELECT ?, ? FROM hosts", 1))
                .hasMessageContainingAll("no value", "column 11", "1 value was");
        assertThatThrownBy(() -> row("SELECT '?' FROM hosts", 1)).hasMessageContaining("no quotes around it");
        assertThatThrownBy(() -> row("SELECT ?, $1 FROM hosts", 1)).hasMessageContaining("mixed");
        assertThatThrownBy(() -> row("SELECT v FROM hosts ORDER BY (?)", 1))
                .hasMessageContaining("cannot choose a column");
        assertThatThrownBy(() -> row("SELECT v FROM ?", "hosts")).hasMessageContaining("unexpected ?");
        assertThatThrownBy(() -> row("SELECT ? FROM hosts", Double.NaN)).hasMessageContaining("NaN");
        assertThatThrownBy(() -> row("SELECT ?, frob(v) FROM hosts", "long text"))
                .hasMessageContaining("column 11");
        assertThatThrownBy(() -> row("SELECT $1, $1 FROM hosts", "x".repeat(40_000)))
                .hasMessageContaining("64 KiB");
    }

    private static List<Value> row(String sql, Object... parameters) {
        List<Value> values = Stream.of(parameters).map(Value::of).toList();
        return Query.compile(sql, Limits.ONE_OFF, values, null)
                .answer(ONE_HOST)
                .rows()
                .get(0);
    }

    private static Value value(Random random, int depth) {
        return switch (random.nextInt(depth == 0 ? 8 : 11)) {
            case 0 -> random.nextInt(3) == 0 ? Value.NULL : Value.of(random.nextBoolean());
            case 1 -> Value.of(random.nextLong() >> random.nextInt(64));
            case 2 -> Value.of(Double.longBitsToDouble(random.nextLong() & ~(1L << 52 + random.nextInt(11))));
            case 3 -> Value.parse(NUMBERS.get(random.nextInt(NUMBERS.size())));
            case 4 -> new Value.Timestamp(random.nextLong(-62_135_596_800_000_000L, 253_402_300_800_000_000L));
            case 5 ->
                new Value.Interval(
                        random.nextInt(-30, 30), random.nextInt(-3, 3), random.nextLong() >> random.nextInt(4, 64));
            case 6, 7 -> Value.of(text(random));
            case 8, 9 ->
                Value.of(Stream.generate(() -> value(random, depth - 1))
                        .limit(random.nextInt(4))
                        .toList());
            default -> {
                Map<String, Value> fields = new LinkedHashMap<>();
                for (int left = random.nextInt(4); left > 0; left--) {
                    fields.put(text(random), value(random, depth - 1));
                }
                yield Value.of(fields);
            }
        };
    }

    private static String text(Random random) {
        return random.ints(random.nextInt(6), 0, PIECES.size())
                .mapToObj(PIECES::get)
                .collect(Collectors.joining());
    }
}
