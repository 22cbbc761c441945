package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.plan.EncodedState;
import dev.orrery.sql.plan.IncrementalMerge;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class IncrementalMergeTest {
    private static final int SEEDS = Integer.getInteger("orrery.seeds", 3);
    private static final Limits SMALL = new Limits(5_000, 256 << 10);

    static Stream<String> queries() {
        return Stream.of(
                        "SELECT name, x FROM %s",
                        "SELECT name, x FROM %s ORDER BY x DESC",
                        "SELECT name, x FROM %s ORDER BY x LIMIT 400",
                        "SELECT DISTINCT x FROM %s",
                        "SELECT DISTINCT x FROM %s ORDER BY x LIMIT 300",
                        "SELECT x, count(*), sum(weight), min(name) FROM %s GROUP BY x",
                        "SELECT x, name, list(weight) FROM %s GROUP BY x, name",
                        "SELECT list(x) FROM %s",
                        "SELECT x FROM %s WHERE weight > (SELECT min(weight) FROM hosts)")
                .map(sql -> sql.formatted("hosts, UNNEST(xs) AS t(x)"));
    }

    @ParameterizedTest
    @MethodSource("queries")
    void everyResultIsWhatAWholeMergeGives(String sql) {
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            Limits limits = List.of(SMALL, new Limits(700, 256 << 10), new Limits(5_000, 8 << 10))
                    .get(seed % 3);
            Query query = Query.compile(sql, limits);
            IncrementalMerge merge = new IncrementalMerge(query);
            List<Source> sources = new ArrayList<>();
            IntStream.range(0, 4).forEach(i -> sources.add(new Source(query, random, 200)));
            for (int step = 0; step < 120; step++) {
                change(sources, query, random);
                List<EncodedState> parts =
                        sources.stream().map(source -> source.state).toList();
                byte[] expected = mergeWhole(query, parts);
                byte[] actual = merge.merge(parts).bytes();
                // A failed state is followed by a sketch.
                assertThat(query.encode(query.decode(actual)))
                        .as("seed %d, step %d", seed, step)
                        .isEqualTo(expected);
                assertThat(expected.length < 8 || Arrays.equals(actual, expected))
                        .isTrue();
            }
        }
    }

    @Test
    void rowsThatTieKeepTheOrderOfTheirHostsList() {
        Query query = Query.compile("SELECT x FROM hosts, UNNEST(xs) AS t(x) ORDER BY x % 2", SMALL);
        List<Host> hosts = List.of(
                Fleet.host("/b", Map.of("xs", List.of(8, 3, 2))),
                Fleet.host("/a", Map.of("xs", List.of(9, 6, 1, 4, 5))));
        assertThat(query.answer(hosts).rows()).hasToString("[[6], [4], [8], [2], [9], [1], [5], [3]]");
    }

    @Test
    void aStateDoesNotDependOnWhereUntiedRowsAreInTheirHostsList() {
        Query query = Query.compile("SELECT x FROM hosts, UNNEST(xs) AS t(x) ORDER BY x", SMALL);
        assertThat(query.encode(query.lift(Fleet.host("/a", Map.of("xs", List.of(3, 1, 2))))))
                .isEqualTo(query.encode(query.lift(Fleet.host("/a", Map.of("xs", List.of(1, 2, 3))))));
    }

    private static void change(List<Source> sources, Query query, Random random) {
        int choice = random.nextInt(12);
        if (choice == 0 && sources.size() < 7) {
            sources.add(random.nextInt(sources.size() + 1), new Source(query, random, random.nextInt(4) * 3));
        } else if (choice == 1 && sources.size() > 2) {
            sources.remove(random.nextInt(sources.size()));
        }
        for (int changed = random.nextInt(3); changed > 0; changed--) {
            sources.get(random.nextInt(sources.size())).edit(choice == 2 ? 100 : 1);
        }
    }

    @ParameterizedTest
    @MethodSource("queries")
    void aDamagedPartIsRefusedOrSafeAndLeavesNoTrace(String sql) {
        Random random = new Random(1);
        Query query = Query.compile(sql, SMALL);
        IncrementalMerge merge = new IncrementalMerge(query);
        List<EncodedState> parts = List.of(new Source(query, random, 300).state, new Source(query, random, 300).state);
        byte[] expected = mergeWhole(query, parts);
        for (int round = 0; round < 40 * SEEDS; round++) {
            assertThat(merge.merge(parts).bytes()).isEqualTo(expected);
            byte[] whole = parts.get(1).bytes();
            byte[] bytes = Arrays.copyOf(whole, round % 8 == 0 ? 1 + random.nextInt(whole.length + 4) : whole.length);
            bytes[random.nextInt(round % 3 == 0 ? Math.min(4, bytes.length) : bytes.length)] = (byte) random.nextInt();
            List<EncodedState> damaged = List.of(parts.get(0), new EncodedState(bytes));
            byte[] merged;
            try {
                query.standIn(parts.get(0), damaged, false);
                merged = merge.merge(damaged).bytes();
            } catch (MalformedException refused) {
                continue;
            }
            assertThat(query.encode(query.decode(merged))).isEqualTo(mergeWhole(query, damaged));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT x FROM %s", "SELECT DISTINCT x FROM %s", "SELECT x, count(*) FROM %s GROUP BY x"})
    void aStateIsWithheldWellPastTheLimitAndSentAgainWithinIt(String sql) {
        Query query = Query.compile(sql.formatted("hosts, UNNEST(xs) AS t(x)"), SMALL);
        EncodedState own = range(query, 0, 4_000);
        assertThat(query.standIn(own, List.of(range(query, 4_000, 5_500)), false))
                .isEmpty();
        EncodedState large = range(query, 4_000, 8_000);
        EncodedState standIn = query.standIn(large, List.of(own), false).orElseThrow();
        assertThat(standIn.bytes().length).isLessThan(2_100);
        assertThat(query.standIn(own, List.of(standIn), true)).isPresent();
        assertThat(query.standIn(range(query, 0, 1_000), List.of(standIn), true))
                .isEmpty();
        assertThatThrownBy(() -> query.finish(query.decode(standIn.bytes())))
                .isInstanceOf(SqlException.class)
                .hasMessageContaining("limit of 5,000");
    }

    @Test
    void aFailedMergeHasTheSameSketchWhicheverPartsWereWithheld() {
        Query query = Query.compile("SELECT x FROM hosts, UNNEST(xs) AS t(x)", SMALL);
        EncodedState first = range(query, 0, 4_000);
        EncodedState second = range(query, 4_000, 8_000);
        EncodedState standIn = query.standIn(first, List.of(second), false).orElseThrow();
        assertThat(new IncrementalMerge(query).merge(List.of(standIn, second)).bytes())
                .isEqualTo(new IncrementalMerge(query)
                        .merge(List.of(first, second))
                        .bytes());
    }

    @Test
    void wideRowsAreWithheldForTheirBytes() {
        Query query = Query.compile("SELECT x, repeat('-', 100) FROM hosts, UNNEST(xs) AS t(x)", SMALL);
        EncodedState own = range(query, 0, 2_000);
        EncodedState standIn =
                query.standIn(own, List.of(range(query, 2_000, 4_000)), false).orElseThrow();
        assertThatThrownBy(() -> query.finish(query.decode(standIn.bytes()))).hasMessageContaining("limit of 256 KiB");
        assertThat(query.standIn(range(query, 2_000, 2_300), List.of(standIn), true))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT x, count(*) FROM %s GROUP BY x", "SELECT name, x FROM %s LIMIT 5000"})
    void statesThatMergeToFewerRowsThanTheirSumAreNotWithheld(String sql) {
        Query query = Query.compile(sql.formatted("hosts, UNNEST(xs) AS t(x)"), SMALL);
        List<EncodedState> others =
                IntStream.range(0, 9).mapToObj(i -> range(query, i, 4_992 + i)).toList();
        assertThat(query.standIn(range(query, 0, 5_000), others, true)).isEmpty();
    }

    private static EncodedState range(Query query, int from, int to) {
        List<Integer> xs = IntStream.range(from, to).boxed().toList();
        return new EncodedState(query.encode(query.lift(Fleet.host("/h" + from, Map.of("xs", xs)))));
    }

    private static byte[] mergeWhole(Query query, List<EncodedState> parts) {
        return query.encode(query.merge(
                parts.stream().map(part -> query.decode(part.bytes())).toList()));
    }

    /** A host with a list of values, some of which other hosts have too, perhaps spelled otherwise. */
    private static final class Source {
        final Query query;
        final Random random;
        final String name;
        final double weight;
        final List<Value> xs = new ArrayList<>();
        EncodedState state;

        Source(Query query, Random random, int size) {
            this.query = query;
            this.random = random;
            this.name = "/h" + random.nextInt(1_000);
            this.weight = random.nextDouble();
            IntStream.range(0, size).forEach(i -> xs.add(value()));
            edit(0);
        }

        void edit(int edits) {
            for (int i = 0; i < edits; i++) {
                if (!xs.isEmpty() && random.nextInt(3) > 0) {
                    xs.remove(random.nextInt(xs.size()));
                }
                if (random.nextInt(3) > 0) {
                    xs.add(value());
                }
            }
            state = new EncodedState(query.encode(query.lift(Fleet.host(name, Map.of("xs", xs, "weight", weight)))));
        }

        private Value value() {
            int number = random.nextInt(1_000);
            return Value.parse(List.of("" + number, number + ".0", "k" + number).get(random.nextInt(3)));
        }
    }
}
