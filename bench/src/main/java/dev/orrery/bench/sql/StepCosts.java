package dev.orrery.bench.sql;

import dev.orrery.api.Value;
import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Looks for the queries that hold a host longest within its budget of steps. It tries each operation on every pair of
 * awkward values, then runs the slowest pairs until the steps run out, and prints their CPU time. An argument picks the
 * operations that contain it.
 */
public final class StepCosts {
    private static final String SCALARS = """
            A = B; A < B; A < '1.x'; A IN (B, B); greatest(A, B); nullif(A, B); A + B; A - B; A * B; A / B; A % B; A // B; -A; A << B
            round(A, B); round(A); trunc(A); cbrt(A); exp(A); ln(A); log2(A); log(A, B); pow(A, B); sin(A); tan(A); asin(A); atan2(A, B)
            A || B; concat(A, B); concat_ws(A, B, B); length(A); strlen(A); lower(A); upper(A); trim(A); trim(A, B); substr(A, B)
            left(A, B); right(A, B); lpad(A, 99, B); repeat(A, 9); reverse(A); replace(A, B, B); starts_with(A, B); strpos(A, B)
            split_part(A, B, 2); split(A, B); ascii(A); chr(A); A LIKE B; A ILIKE B; typeof(A); A IN B; A[B]; A[2:B]
            A::BOOL; A::BIGINT; A::DOUBLE; A::FLOAT; A::DECIMAL(38, 9); A::TEXT; A::JSON; A::TEXT[]; A::DOUBLE[]; A::FLOAT[]; A::BIGINT[]
            A::DECIMAL(38, 9)[]; A::TIMESTAMP; A::DATE[]; A::INTERVAL; A::JSON[]; [A, B]; {'k': A}; json_object(A, B)
            list_position(A, B); list_has_all(A, B); list_concat(A, B); flatten(A); list_sort(A); list_distinct(A); list_reverse(A)
            list_count(A); list_max(A); list_sum(A); list_avg(A); array_to_string(A, B); list_transform(A, lambda z: z)
            A.zz; A->B; A->>B; json_keys(A); json_type(A); json_valid(A); to_json(A); json_exists(A, B)
            regexp_matches(A, B); regexp_matches(A, B, 'i'); regexp_matches(A, '(a|aa){50}b'); regexp_matches(A, '(?i)\\pL{9}\\d')
            regexp_matches(A, 'x'); regexp_extract(A, '(.*)(.*)(.*)(.*)(.*)(.*)(.*)', 7); regexp_extract_all(A, '')
            regexp_replace(A, '(.)', '\\1', 'g'); regexp_matches('a', B || (x % 2)); regexp_matches('a', B || (x % 2), 'i')
            to_timestamp(A); epoch(A); week(A); date_trunc('month', A); date_diff('year', A, B); time_bucket(A, B); strftime(A, B)
            to_seconds(A); equi_width_bins(A, B, 99, true); A IN (SELECT unnest([1, 'a', [2]]))
            (SELECT A); (SELECT max(u) FROM unnest(A) t(u)); EXISTS (FROM (VALUES (1), (2)) t(k) WHERE k = A)""";
    private static final String ROWS = """
            SELECT count(*) FROM R; SELECT V FROM R ORDER BY 1 LIMIT 1; SELECT DISTINCT V FROM R LIMIT 1; SELECT 1 FROM R GROUP BY V
            SELECT max(V) FROM R; SELECT median(V) FROM R; SELECT count(DISTINCT V) FROM R; SELECT avg(V), stddev(V) FROM R
            SELECT approx_count_distinct(V) FROM R; SELECT approx_quantile(V, 0) FROM R; SELECT arg_max(V, V, 9) FROM R
            SELECT histogram(V, [1, 2]) FROM R; SELECT * FROM R LIMIT 1; SELECT list(V) FROM R; SELECT count(*) FROM R WHERE false""";
    private static final long TRIAL_STEPS = 30_000;

    private static final Map<String, Value> VALUES = new LinkedHashMap<>();

    private static final List<Value> SHUFFLED =
            new Random(1).ints(300_000, 0, 1 << 20).<Value>mapToObj(Value::of).toList();

    private record Cost(String what, double millis) {}

    private record Trial(String a, String b, double nanosPerStep, long steps) {}

    private StepCosts() {}

    public static void main(String[] args) {
        fillValues();
        String wanted = args.length > 0 ? args[0] : "";
        List<Cost> costs = new ArrayList<>();
        for (String operation : SCALARS.split("; |\n", -1)) {
            if (operation.contains(wanted)) {
                String body = operation.replaceAll("\\bA\\b", "a").replaceAll("\\bB\\b", "b");
                costs.add(worst(operation, deep("len(list_filter(n, lambda x: (" + body + ") IS NULL))")));
            }
        }
        for (String rows : ROWS.split("; |\n", -1)) {
            for (String value :
                    rows.contains(wanted) ? List.of("a", "coalesce(a[x % 40 + 1], x)", "[a, x]") : List.<String>of()) {
                String sql = rows.replaceAll("\\bV\\b", value).replaceAll("\\bR\\b", "hosts, unnest(n) t(x)");
                costs.add(worst(sql, sql));
            }
        }
        costs.sort(Comparator.comparingDouble(Cost::millis).reversed());
        costs.forEach(cost -> System.out.printf("%6.0f ms  %s%n", cost.millis, cost.what));
    }

    /** At the end of a long stack, where an exception is at its dearest. */
    private static String deep(String expression) {
        return "SELECT " + "abs(".repeat(180) + expression + ")".repeat(180) + " FROM hosts";
    }

    private static Cost worst(String label, String sql) {
        Query query = Query.compile(sql, Limits.ONE_OFF);
        List<Trial> trials = new ArrayList<>();
        for (String a : VALUES.keySet()) {
            for (String b : query.reads("b") && label.contains("B") ? VALUES.keySet() : List.of("small")) {
                long steps = Math.max(
                        1,
                        query.lift(host(a, b, 2)).work()
                                - query.lift(host(a, b, 1)).work());
                Host host = host(a, b, (int) Math.max(2, TRIAL_STEPS / steps));
                long start = cpuNanos();
                long work = query.lift(host).work();
                trials.add(new Trial(a, b, (double) (cpuNanos() - start) / work, steps));
            }
        }
        // The first trials also pay for compiling, so several are run in full, and each twice.
        return trials.stream()
                .sorted(Comparator.comparingDouble(Trial::nanosPerStep).reversed())
                .limit(3)
                .map(trial -> new Cost(label + "   with " + trial.a + ", " + trial.b, inFull(query, trial)))
                .max(Comparator.comparingDouble(Cost::millis))
                .orElseThrow();
    }

    /** The longest of a run that just fits in the budget and one that does not. */
    private static double inFull(Query query, Trial trial) {
        double worst = 0;
        for (int count = (int) Math.min(300_000, 20_000_000 / trial.steps + 1); count > 0; count = count * 2 / 3) {
            Host host = host(trial.a, trial.b, count);
            long start = cpuNanos();
            long work = query.lift(host).work();
            double millis = (cpuNanos() - start) / 1e6;
            if (millis > Math.max(worst, 40)) {
                start = cpuNanos();
                query.lift(host);
                millis = Math.min(millis, (cpuNanos() - start) / 1e6);
            }
            worst = Math.max(worst, millis);
            if (work < 10_000_000 || !query.sql().contains("unnest(n)")) {
                break;
            }
        }
        return worst;
    }

    private static Host host(String a, String b, int repeats) {
        Map<String, Value> values = new HashMap<>();
        values.put("name", Value.of("/h"));
        values.put("a", VALUES.getOrDefault(a, Value.NULL));
        values.put("b", VALUES.getOrDefault(b, Value.NULL));
        values.put("n", new Value.Array(SHUFFLED.subList(0, Math.min(repeats, SHUFFLED.size()))));
        return new MapHost(values);
    }

    private static void fillValues() {
        Random random = new Random(1);
        Map<String, IntFunction<Object>> kinds = new LinkedHashMap<>();
        kinds.put("small", i -> 3 + i % 7);
        kinds.put("double", i -> 1.25e-300 * (1 + random.nextDouble()));
        kinds.put("huge", i -> 1e300);
        kinds.put("digits", i -> Value.parse("1" + "0".repeat(297) + (100 + i)));
        kinds.put("digit text", i -> "2.4703282292062327208828439643411068618252990130716238221279284125e-324");
        kinds.put("time", i -> Value.Timestamp.parse("2030-01-31T12:00:00.123456Z"));
        kinds.put("time text", i -> "2030-02-31T12:00:00.123456+01:00");
        kinds.put("interval", i -> new Value.Interval(1, 1, 1));
        kinds.put("interval text", i -> "1d1d1d1d1d1d1d1d");
        kinds.put("empty", i -> "");
        kinds.put("object", i -> Map.of("b", 1, "a", Map.of("d", i % 2, "c", 1)));
        kinds.forEach((name, kind) -> {
            VALUES.put(name, Value.of(kind.apply(0)));
            VALUES.put(
                    name + "[]", Value.of(IntStream.range(0, 40).mapToObj(kind).toList()));
        });
        VALUES.put("largest", Value.of(Long.MAX_VALUE));
        VALUES.put("short double", Value.of(0.123));
        VALUES.put("letters", Value.of("a".repeat(2000)));
        VALUES.put("accents", Value.of("İßǅ".repeat(300)));
        VALUES.put("emoji", Value.of("😀".repeat(300)));
        VALUES.put("like", Value.of("%" + "a".repeat(30) + "b"));
        VALUES.put("format", Value.of("%A".repeat(100)));
        VALUES.put("classes", Value.of("[\\pL\\pN]".repeat(30)));
        VALUES.put("repeats", Value.of("(a|b|ab){1,60}"));
        VALUES.put("path", Value.of("$" + ".a".repeat(200)));
        VALUES.put("json", Value.of("[" + "1e-9,{},".repeat(100) + "0]"));
        VALUES.put("bad json", Value.of("[".repeat(70)));
        IntStream keys = IntStream.range(0, 500).map(i -> i * 7919 % 500);
        VALUES.put("wide", Value.of(keys.boxed().collect(Collectors.toMap(i -> Integer.toString(i, 36), i -> 1))));
        VALUES.put("deep", Value.fromJson("{\"\":".repeat(60) + "1" + "}".repeat(60)));
    }

    private static long cpuNanos() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }
}
