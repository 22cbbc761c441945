package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.sql.plan.Bindings;
import dev.orrery.sql.plan.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Answers merged over a tree are those of DuckDB on the flat table. For a long run: -Dorrery.seeds=2000. */
class DuckDbTest {
    private static final int SEEDS = Integer.getInteger("orrery.seeds", 20);
    private static final int QUERIES_PER_SEED = 25;

    private static Duck duck;

    @BeforeAll
    static void open() throws SQLException {
        duck = new Duck();
    }

    @AfterAll
    static void close() throws SQLException {
        duck.close();
    }

    @Test
    void randomQueriesOnRandomRowsOverRandomTreesAgree() throws SQLException {
        List<String> faults = new ArrayList<>();
        for (int seed = 0; seed < SEEDS && faults.size() < 10; seed++) {
            Random random = new Random(seed);
            Fleet fleet = duck.load(seed % 10 == 9 ? random.nextInt(2) : 2 + random.nextInt(40), random);
            RandomQueries queries = new RandomQueries(random);
            for (int i = 0; i < QUERIES_PER_SEED; i++) {
                compare("seed " + seed, queries.next(), fleet, faults);
                compare("seed " + seed, new RandomSubqueries(random).next(), fleet, faults);
            }
        }
        assertThat(faults).isEmpty();
    }

    @Test
    void theCornersOfExpressionsAgree() throws SQLException {
        String expressions = """
                7 / 2; -7 // 2; 7.5e0 // 2; -7 % 3; -2 ^ 2; 2 ** 3 ** 2; 1 << 2 + 1; 1 | 2 & 4; ~1 + 1; 'a' || 1 + 2; -8 >> 70
                -9223372036854775808; 1_000; 007; 1e3; NOT 1 IS NULL; 1 = 1 IS NULL; 1 == 1; 1 != 1; 1 ISNULL; 1 NOTNULL
                2.5e0::BIGINT; 3.5e0::INT; '2.5'::BIGINT; ' 3 '::BIGINT; '1e2'::INT; '0x10'::INT; 'yes'::BOOL; '.5'::DOUBLE
                try_cast(300 AS TINYINT); try_cast('1d' AS DOUBLE); try(1 // 0); try(1 + 'x'::INT); CAST(d AS DECIMAL(9, 2))::TEXT
                1e20::TEXT; 1e15::TEXT; 1e16::TEXT; 1e-4::TEXT; 1e-5::TEXT; 2e23::TEXT; 1.5e-300::TEXT; (j / 7)::TEXT; (1e0 / 3e9)::TEXT
                round(-2.5e0); round(1250, -2); round(1.005e0, 2); round(d, -1); round(d, 400); floor(5); trunc(5); bit_count(j)
                exp(d); ln(abs(d) + 1); log(100); log(2, 8); log2(abs(j) + 1); log10(1000); cbrt(j); pi(); mod(j, 7); power(2, i)
                sin(d); cos(d); tan(d); asin(i / 4); acos(i / 4); atan(d); atan2(d, 2); radians(j); degrees(d); +i
                greatest(1, NULL, 2); ifnull(i, 9); upper('ß'); lower('İ'); chr(128512); position('b' IN t); instr(t, 'b')
                substring(t FROM 2 FOR 3); trim(BOTH 'a' FROM t); trim(LEADING 'a' FROM t); trim(TRAILING FROM t); t[2:]; t[:-2]
                t ~ 'b'; t !~ 'b'; t ~* 'WEB'; t ~~ 'a%'; t !~~* 'A%'; t ^@ 'a'; 'a%' LIKE 'a\\%'; 'b' IN t; 2 IN l; 2 NOT IN l
                regexp_extract_all(t, '[a-z]+'); regexp_extract('abc', '(a)(x)?', 2); regexp_replace(t, 'a*', '-', 'g')
                regexp_matches('☃', '\\x{2603}'); regexp_full_match(t, 'A.*', 'i'); regexp_matches(t, '.', 'l'); string_split(t, ''); typeof(i + 1::BIGINT) || i
                l && [1, 2]; l @> [1]; [1] <@ l; ARRAY[1, 2]; flatten([l, [9]]); list_avg(l); list_count(l); array_length(l)
                list_sort(l, 'DESC'); list_slice(l, 2, 3); list_extract(l, -1); '[1, 2]'::BIGINT[]; l::TEXT[]
                list_transform(l, lambda x: list_filter(l, lambda y: y < x)); {'a': i, 'b': s}.b; json_object('k', i, 'l', l)
                o->'a'; o->'a'->0; o->'a'->-1; o->'nope'; o->>'a'; (o->>'n') = '1'; (o->>'$.a[1]')::INT; (o->>'/a/0')::INT
                json_extract(o, '$.a[#-1]'); json_extract_string(o, '$."w"'); json_keys(o); json_array_length(o, '$.a'); o.a
                json_type(o); json_type(o, 'n'); json_exists(o, 'w'); json_valid(s); json_array(i, s); to_json(l)::TEXT; o['w']
                '{"a": {"b": "c"}}'->'a'->>'b'; json('[1, null]'); hosts.i; "I" /* a /* nested */ comment */""";
        compareAll(Stream.of(expressions.split("; |\n"))
                .map(expression -> "SELECT " + expression + " FROM hosts ORDER BY name"));
    }

    @Test
    void aliasesAndClausesAgree() throws SQLException {
        compareAll("""
                SELECT i + 1 AS z, z * 2 FROM hosts WHERE z > 2 ORDER BY name
                SELECT -i AS i FROM hosts ORDER BY i + 0, name
                SELECT -i AS i FROM hosts WHERE i > 0 ORDER BY i
                SELECT i AS name, name FROM hosts WHERE name > '/z1' ORDER BY 2
                SELECT i % 2 AS i, count(*) FROM hosts GROUP BY i ORDER BY ALL
                SELECT i AS j, j AS c, count(*) FROM hosts GROUP BY i, j ORDER BY ALL
                SELECT round(d) AS d FROM hosts GROUP BY round(d) ORDER BY d
                SELECT sum(j) AS j, max(j) FROM hosts HAVING j > 1
                SELECT b, count(*) AS n, n * 2 AS twice FROM hosts GROUP BY ALL ORDER BY twice, b
                SELECT (i + 1) * 2, sum(i > 0) FROM hosts h GROUP BY h.i + 1 ORDER BY 1
                SELECT DISTINCT s FROM hosts ORDER BY length(s), s DESC LIMIT 4
                SELECT DISTINCT count(*) FROM hosts GROUP BY i ORDER BY 1
                SELECT h.* EXCLUDE (b, d, l, o, s, t, w), 1 FROM hosts AS h WHERE i ORDER BY name OFFSET 2 LIMIT 5
                FROM hosts SELECT name, i, ORDER BY i DESC, name LIMIT 1 + 2; -- the end
                SELECT count(), count(1), list(i), sum(d), count(DISTINCT s), approx_count_distinct(s) FROM hosts WHERE false
                SELECT zone FROM hosts GROUP BY zone ORDER BY max(j) DESC LIMIT ALL
                SELECT list_transform(list(i ORDER BY name), lambda x: x + 1), max_by(name, name) FROM hosts""".lines());
    }

    @Test
    void subqueriesAndJoinsAgree() throws SQLException {
        compareAll("""
                SELECT name FROM hosts WHERE d > (SELECT avg(d) FROM hosts) ORDER BY name
                SELECT count(*) / (SELECT count(*) FROM hosts), (SELECT max(j) FROM hosts WHERE false) FROM hosts WHERE b
                SELECT (SELECT count(*) FROM hosts), (SELECT min(s) FROM hosts) AS m, EXISTS (FROM hosts WHERE i > 9)
                SELECT count(*) FROM hosts WHERE d > (SELECT avg(d) FROM hosts WHERE j > (SELECT median(j) FROM hosts))
                SELECT name, i NOT IN (SELECT j FROM hosts), i IN (SELECT 1 FROM hosts WHERE false) FROM hosts ORDER BY 1
                SELECT name FROM hosts WHERE s IN (VALUES ('a'), ('web')) OR i IN (SELECT unnest([1, 2])) ORDER BY 1
                SELECT name FROM hosts h WHERE d > (SELECT avg(d) FROM hosts p WHERE p.zone = h.zone) ORDER BY 1
                SELECT name, (SELECT count(*) + 1 FROM hosts p WHERE hosts.j = p.i AND b) FROM hosts ORDER BY 1
                SELECT zone, (SELECT max(j) FROM hosts p WHERE p.zone = h.zone), count(*) FROM hosts h GROUP BY zone ORDER BY 1
                SELECT name FROM hosts h WHERE NOT EXISTS (SELECT * FROM hosts p WHERE p.s = h.t AND p.b = h.b LIMIT 1) ORDER BY 1
                SELECT name, i IN (SELECT len(l) FROM hosts p WHERE p.s = h.s) FROM hosts h ORDER BY 1
                SELECT name, (SELECT x FROM (VALUES (1, 'x'), (2, 'y')) v(k, x) WHERE k = i) FROM hosts ORDER BY 1
                SELECT k, (SELECT count(*) FROM hosts WHERE i = k) FROM (VALUES (1), (99)) v(k)
                SELECT name FROM hosts h WHERE EXISTS (SELECT 1 AS one, j AS m FROM hosts p WHERE p.s = h.s AND m > 900 AND h.i > 0) ORDER BY 1
                SELECT name, 2 IN (SELECT unnest(l)), (SELECT max(u) + h.i FROM unnest(h.l) x(u) WHERE u > i) FROM hosts h ORDER BY 1
                SELECT name FROM hosts WHERE EXISTS (FROM (VALUES ('w%'), ('%b')) v(p) WHERE s LIKE p) AND i IN ((SELECT j % 3 FROM hosts)) ORDER BY 1
                WITH z AS (SELECT i, count(*) AS n FROM hosts GROUP BY i) SELECT i, (SELECT sum(n) FROM z y WHERE y.i <= z.i) FROM z ORDER BY 1
                SELECT unnest(l) AS u, count(*) FROM hosts WHERE b GROUP BY u ORDER BY u
                SELECT zone, unnest(l) % 2 AS odd, sum(j) FROM hosts GROUP BY zone, odd ORDER BY ALL
                WITH up AS (SELECT * FROM hosts WHERE b), n AS (SELECT count(*) AS c FROM up) SELECT name, c FROM up, n ORDER BY 1
                WITH hosts AS (SELECT i + 1 AS i FROM hosts) SELECT sum(i) FROM hosts
                WITH z(place, n) AS MATERIALIZED (SELECT zone, count(*) FROM hosts GROUP BY 1) SELECT * FROM z a JOIN z b ON a.n < b.n ORDER BY ALL
                SELECT max(n), avg(n), count(*) FROM (SELECT s, count(*) AS n FROM hosts GROUP BY s) WHERE n > 2
                SELECT * FROM (SELECT name, j FROM hosts ORDER BY j DESC, name LIMIT 5) WHERE j > 0
                SELECT list(name) FROM (SELECT name FROM hosts ORDER BY j DESC, name)
                SELECT zone, sum(j) FROM (FROM hosts ORDER BY d, name LIMIT 9) top GROUP BY top.zone ORDER BY 1
                SELECT * EXCLUDE (b, d, l, o, s, t, w) FROM (FROM hosts ORDER BY name LIMIT 30) ORDER BY name
                SELECT x, y FROM (SELECT i + 1 AS x, x * 2 AS y FROM hosts WHERE y > 0) ORDER BY ALL
                SELECT name, top FROM hosts JOIN (SELECT zone, max(j) AS top FROM hosts GROUP BY 1) USING (zone) WHERE j = top ORDER BY 1
                SELECT * FROM (SELECT name, i FROM hosts) LEFT JOIN (VALUES (1, 'x'), (1, 'y'), (NULL, 'z')) v(i, w) USING (i) ORDER BY ALL
                SELECT v.*, name FROM (VALUES (1, 3), (-2, 1)) v INNER JOIN hosts ON i BETWEEN col0 AND col1 ORDER BY ALL
                SELECT k, count(name), count(*), sum(j) FROM (VALUES (1), (2), (2), (99)) v(k) LEFT JOIN hosts ON i = k GROUP BY k ORDER BY k
                SELECT k FROM (VALUES (1), (98), (99)) v(k) LEFT JOIN hosts h ON h.i = k WHERE h.name IS NULL ORDER BY k
                SELECT k, one, u FROM (VALUES (1), (99)) v(k) LEFT JOIN (SELECT 1 AS one, i, l FROM hosts WHERE b) ON i = k LEFT JOIN unnest(l) x(u) ON true ORDER BY ALL
                SELECT u, count(*) FROM hosts, unnest(l) AS x(u) GROUP BY u ORDER BY u
                SELECT name, u, n FROM hosts CROSS JOIN unnest(l) WITH ORDINALITY AS x(u, n) ORDER BY name, n LIMIT 40
                SELECT name, unnest(l) AS u, unnest([7, 8]) + 1 FROM hosts WHERE b ORDER BY ALL
                SELECT u, count(*) FROM (SELECT unnest(l) AS u FROM hosts) GROUP BY ALL ORDER BY ALL
                SELECT unnest(q) FROM (SELECT quantile_disc(j, [0.1, 0.5, 1]) AS q FROM hosts)
                SELECT median(i), median(d), median(s), median(DISTINCT i), quantile_cont(j, [0, 0.3, 1]), quantile(d, 0.7) FROM hosts
                SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY j), percentile_disc(0.3) WITHIN GROUP (ORDER BY j DESC) FROM hosts
                SELECT mode(i * i > 1), mode() WITHIN GROUP (ORDER BY j > 0), histogram(s), histogram(j, [1000, 0, 500]) FROM hosts
                SELECT histogram(j, (SELECT equi_width_bins(min(j), max(j), 4, false) FROM hosts)) FROM hosts
                SELECT equi_width_bins(0, 100, 4, false), equi_width_bins(0e0, 1e0, 4, false), equi_width_bins(3, 97, 5, true) FROM hosts""".lines());
    }

    @Test
    void timesAgree() throws SQLException {
        String expressions = """
                T; T + INTERVAL 1 MONTH; T - INTERVAL '1 year 2 days 03:04:05.5'; T - TIMESTAMP '2024-02-29'; T::DATE::TIMESTAMP
                T > '2024-03-01'; T BETWEEN DATE '2024-01-01' AND '2024-06-01 12:00'; TIMESTAMP '2024-01-31T10:00:00Z' + INTERVAL (i) MONTH
                epoch(T); epoch_ms(T); epoch_us(T); epoch_ms(j); make_timestamp(j); year(T); quarter(T); month(T); week(T); day(T)
                hour(T); minute(T); second(T); millisecond(T); microsecond(T); dayofweek(T); isodow(T); dayofyear(T)
                extract(epoch FROM T); extract('dow' FROM T); date_part('hours', T); strftime(T, '%Y-%m-%d %H:%M:%S.%f %g %y %j %I%p %a %A %b %B %%')
                date_trunc('year', T); date_trunc('quarter', T); date_trunc('week', T); date_trunc('hour', T); date_trunc('millisecond', T)
                date_diff('year', T, U); date_diff('quarter', T, U); date_diff('month', T, U); date_diff('week', T, U); date_diff('day', T, U)
                date_diff('hour', T, U); date_diff('second', U, T); time_bucket(INTERVAL 7 MINUTE, T); time_bucket(INTERVAL 5 MONTH, T)
                time_bucket(INTERVAL 3 DAY, T); T - U; -(T - U); (T - U) * i; (T - U) / 8; (T - U) * 0.5e0; T - U > INTERVAL 30 DAYS
                epoch(T - U); hour(T - U); day(T - U); minute(T - U); epoch(INTERVAL 14 MONTH); year(INTERVAL (j) MONTH); epoch_ms(T - U)
                INTERVAL '5' MINUTE; INTERVAL '1.5 hours'; INTERVAL '1.5 days'; INTERVAL '1.5 months'; INTERVAL '1.5 years'; INTERVAL '90s'
                INTERVAL 1 MONTH = INTERVAL 30 DAY; INTERVAL 25 HOUR > INTERVAL 1 DAY; INTERVAL 1 MONTH / 4; to_seconds(d); to_weeks(i)
                INTERVAL 1 DAY + INTERVAL 2 HOURS - to_milliseconds(j); greatest(T, U); try_cast(s AS TIMESTAMP); try_cast('2023-02-29' AS TIMESTAMP)
                TIMESTAMPTZ '2024-01-01 10:00:00+02:00'; to_timestamp(d); T IN (U, '2024-01-01')""";
        compareAll(Stream.of(expressions.split("; |\n"))
                .map(expression -> expression.replaceAll("\\bT\\b", "at_.t1").replaceAll("\\bU\\b", "at_.t2"))
                .map(expression -> "SELECT " + expression + " FROM (SELECT *, w::TIMESTAMP AS t1,"
                        + " epoch_ms(1700000000000 + j * 23456789) AS t2 FROM hosts) at_ ORDER BY name"));
    }

    @Test
    void aggregatesOfTimesAgree() throws SQLException {
        compareAll(Stream.of("""
                SELECT b, min(at_), max(at_), median(at_), quantile_cont(at_, 0.25), quantile_disc(at_, 0.9), avg(at_),
                    count(DISTINCT at_::DATE), epoch_ms(avg(at_ - TIMESTAMP '2020-01-01')), median(to_hours(abs(i) + 1))
                FROM (SELECT b, i, w::TIMESTAMP AS at_ FROM hosts) GROUP BY b ORDER BY b"""));
    }

    /** Whatever old bindings each host has, an answer that does not say it is settling is exact. */
    @Test
    void aStandingAnswerIsExactUnlessItIsSettling() throws SQLException {
        int exactThoughStale = 0;
        int settling = 0;
        for (int seed = 0; seed < SEEDS / 2; seed++) {
            Random random = new Random(seed);
            Fleet fleet = duck.load(4 + random.nextInt(20), random);
            for (int i = 0; i < QUERIES_PER_SEED; i++) {
                Query query = Query.compile(new RandomSubqueries(random).next(), Limits.ONE_OFF);
                Fleet before = new Fleet(fleet.hosts().subList(1, fleet.hosts().size()));
                Bindings old = query.bindings(before.settled(query, random));
                Bindings current = query.bindings(fleet.settled(query, random));
                Result result = query.finish(query.merge(fleet.hosts().stream()
                        .map(host -> query.lift(host, random.nextBoolean() ? old : current))
                        .toList()));
                settling += result.settling() ? 1 : 0;
                if (!result.settling() && !old.equals(current)) {
                    exactThoughStale++;
                    assertThat(Duck.agree(duck.rows(query.sql()), Value.of(result.rows())))
                            .as(query.sql())
                            .isTrue();
                }
            }
        }
        assertThat(List.of(exactThoughStale, settling)).allMatch(count -> count > SEEDS / 2);
    }

    private static String firstDifference(List<Value> expected, List<List<Value>> actual) {
        for (int i = 0; i < Math.min(expected.size(), actual.size()); i++) {
            if (!Duck.agree(expected.get(i), Value.of(actual.get(i)))) {
                return "\n  row " + i + ": DuckDB " + expected.get(i) + ", Orrery " + Value.of(actual.get(i));
            }
        }
        return "\n  DuckDB has " + expected.size() + " rows, Orrery " + actual.size();
    }

    private static void compareAll(Stream<String> queries) throws SQLException {
        Fleet fleet = duck.load(60, new Random(1));
        List<String> faults = new ArrayList<>();
        queries.forEach(sql -> compare("fixed", sql, fleet, faults));
        assertThat(faults).isEmpty();
    }

    private static void compare(String label, String sql, Fleet fleet, List<String> faults) {
        try {
            Query query = Query.compile(sql, Limits.ONE_OFF);
            Random random = new Random(sql.hashCode());
            Result result =
                    random.nextBoolean() ? fleet.oneOff(query, random) : query.finish(fleet.settled(query, random));
            Value expected = duck.rows(sql);
            boolean warned = result.warnings().stream().anyMatch(warning -> !warning.contains(" has the attribute "));
            if (warned || !Duck.agree(expected, Value.of(result.rows()))) {
                faults.add("\n" + label + ": " + sql + firstDifference(((Value.Array) expected).items(), result.rows())
                        + result.warnings());
            }
        } catch (SQLException | SqlException e) {
            // DuckDB's optimizer trips over about one random query in 30,000.
            if (!String.valueOf(e.getMessage()).contains("BindBuiltinScalarFunction")) {
                faults.add("\n" + label + ": " + sql + "\n  " + e);
            }
        }
    }
}
