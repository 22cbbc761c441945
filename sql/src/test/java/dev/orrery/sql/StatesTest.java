package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.plan.Pass;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

class StatesTest {
    private static final int SEEDS = Integer.getInteger("orrery.seeds", 20);
    private static final List<String> ODD_VALUES = List.of(
            "null",
            "0",
            "-0",
            "1",
            "1.0",
            "1.10",
            "1.1",
            "-3",
            "9223372036854775807",
            "-9223372036854775808",
            "1e308",
            "1e999",
            "true",
            "\"\"",
            "\"1\"",
            "\"a😀\"",
            "\"[1]\"",
            "\"2024-02-29T10:00:00Z\"",
            "\"9999-12-31 23:59:59\"",
            "\"5 min\"",
            "[]",
            "[1,\"a\",null]",
            "[1.0]",
            "[1]",
            "[[2]]",
            "{}",
            "{\"n\":1,\"w\":[]}",
            "{\"w\":[],\"n\":1}");

    @Test
    void theBenchmarkQueryTakesAFewBytes() {
        Query query = Query.compile("SELECT count(*), sum(v), max(v) FROM hosts", Limits.STANDING);
        assertThat(query.encode(LimitsTest.numbered(32).fold(query, new Random(1))))
                .hasSize(7);
        assertThat(query.reads("v")).isTrue();
        assertThat(query.reads("w")).isFalse();
    }

    @Test
    void anyTreeGivesTheSameBytesWhateverTheTypes() {
        forRandomQueries((query, random) -> {
            Fleet fleet = oddFleet(random);
            State state = fleet.settled(query, random);
            byte[] bytes = query.encode(state);
            assertThat(query.encode(query.decode(bytes))).as(query.sql()).isEqualTo(bytes);
            assertThat(outcome(query, query.decode(bytes))).as(query.sql()).isEqualTo(outcome(query, state));
            // The last digits of a sum of doubles depend on the order.
            if (!query.sql().matches(".*\\b(sum|avg|stddev|var).*")) {
                assertThat(query.encode(fleet.settled(query, random)))
                        .as(query.sql())
                        .isEqualTo(bytes);
            }
        });
    }

    @Test
    void damagedBytesAreRefusedOrSafe() {
        forRandomQueries((query, random) -> damage(query, oddFleet(random).settled(query, random), random, 20));
        for (int size : List.of(3, 2000)) {
            for (String call : List.of("approx_count_distinct(v)", "approx_quantile(v - 9, [0, 0.5, 1])")) {
                Query query = Query.compile("SELECT " + call + " FROM hosts", Limits.ONE_OFF);
                Random random = new Random(size);
                assertThat(damage(query, LimitsTest.numbered(size).fold(query, random), random, 50 * SEEDS))
                        .isPositive();
            }
        }
    }

    @Test
    void damagedBindingsAreRefusedOrSafe() {
        forRandomQueries((query, random) -> {
            List<Host> hosts = oddFleet(random).hosts();
            Pass first = query.firstPass();
            try {
                byte[] whole = first.isLast()
                        ? new byte[] {2}
                        : first.next(first.merge(hosts.stream().map(first::lift).toList()))
                                .bindings();
                for (int round = 0; round < 10; round++) {
                    byte[] bytes = whole.clone();
                    bytes[random.nextInt(bytes.length)] = (byte) random.nextInt(random.nextBoolean() ? 16 : 256);
                    liftIfAccepted(query, bytes, hosts);
                }
            } catch (SqlException e) {
                assertThat(e).as(query.sql()).hasMessageContaining("subquery");
            }
        });
    }

    private static void liftIfAccepted(Query query, byte[] bindings, List<Host> hosts) {
        Pass pass;
        try {
            pass = query.pass(bindings);
        } catch (MalformedException e) {
            return;
        }
        byte[] state = pass.encode(pass.merge(hosts.stream().map(pass::lift).toList()));
        assertThat(pass.encode(pass.decode(state))).as(query.sql()).isEqualTo(state);
    }

    @Test
    void damagedSqlIsRefusedOrRuns() {
        forRandomQueries((query, random) -> {
            List<String> pieces = new ArrayList<>(List.of(query.sql().split("\\b")));
            for (int round = 0; round < 8; round++) {
                List<String> damaged = new ArrayList<>(pieces);
                damaged.set(
                        random.nextInt(pieces.size()),
                        random.nextBoolean() ? "" : pieces.get(random.nextInt(pieces.size())));
                String sql = String.join("", damaged);
                try {
                    Query mutant = Query.compile(sql, Limits.STANDING);
                    mutant.finish(oddFleet(random).settled(mutant, random));
                } catch (SqlException e) {
                    assertThat(e.position()).as(sql).isBetween(0, sql.length());
                }
            }
        });
    }

    /** How many damaged states were accepted. Any exception but the two expected fails the test. */
    private static int damage(Query query, State state, Random random, int rounds) {
        byte[] whole = query.encode(state);
        int accepted = 0;
        for (int round = 0; round < rounds; round++) {
            byte[] bytes = Arrays.copyOf(whole, round % 8 == 0 ? random.nextInt(whole.length + 4) : whole.length);
            for (int left = 1 + random.nextInt(3); left > 0 && bytes.length > 0; left--) {
                bytes[random.nextInt(bytes.length)] = (byte) random.nextInt(random.nextBoolean() ? 16 : 256);
            }
            State decoded;
            try {
                decoded = query.decode(bytes);
            } catch (MalformedException e) {
                continue;
            }
            accepted++;
            outcome(query, decoded);
            State merged = query.merge(List.of(decoded, state, decoded));
            assertThat(outcome(query, query.decode(query.encode(merged))))
                    .as(query.sql())
                    .isEqualTo(outcome(query, merged));
        }
        return accepted;
    }

    private static Object outcome(Query query, State state) {
        try {
            return query.finish(state);
        } catch (SqlException e) {
            return e.getMessage();
        }
    }

    private static void forRandomQueries(BiConsumer<Query, Random> check) {
        for (int seed = 0; seed < 10 * SEEDS; seed++) {
            Random random = new Random(seed);
            check.accept(
                    Query.compile(
                            seed % 2 == 0 ? new RandomQueries(random).next() : new RandomSubqueries(random).next(),
                            Limits.ONE_OFF),
                    random);
        }
    }

    private static Fleet oddFleet(Random random) {
        List<Host> hosts = new ArrayList<>();
        for (int n = random.nextInt(16); n > 0; n--) {
            Map<String, Value> values = new HashMap<>();
            for (String column : List.of("i", "j", "d", "s", "t", "b", "l", "o", "w")) {
                values.put(column, Value.fromJson(ODD_VALUES.get(random.nextInt(ODD_VALUES.size()))));
            }
            hosts.add(Fleet.host("/z/h" + n, values));
        }
        return new Fleet(hosts);
    }
}
