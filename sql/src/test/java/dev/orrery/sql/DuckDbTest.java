package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;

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
                regexp_full_match(t, 'A.*', 'i'); regexp_matches(t, '.', 'l'); string_split(t, ''); typeof(i + 1::BIGINT) || i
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
                SELECT h.* EXCLUDE (b, d, l, o, s, t), 1 FROM hosts AS h WHERE i ORDER BY name OFFSET 2 LIMIT 5
                FROM hosts SELECT name, i, ORDER BY i DESC, name LIMIT 1 + 2; -- the end
                SELECT count(), count(1), list(i), sum(d), count(DISTINCT s), approx_count_distinct(s) FROM hosts WHERE false
                SELECT zone FROM hosts GROUP BY zone ORDER BY max(j) DESC LIMIT ALL
                SELECT list_transform(list(i ORDER BY name), lambda x: x + 1), max_by(name, name) FROM hosts""".lines());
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
            Result result = query.finish(fleet.fold(query, new Random(sql.hashCode())));
            Value expected = duck.rows(sql);
            boolean warned = result.warnings().stream().anyMatch(warning -> !warning.startsWith("no host has"));
            if (warned || !Duck.agree(expected, Value.of(result.rows()))) {
                faults.add("\n" + label + ": " + sql + firstDifference(((Value.Array) expected).items(), result.rows())
                        + result.warnings());
            }
        } catch (SQLException | SqlException e) {
            faults.add("\n" + label + ": " + sql + "\n  " + e);
        }
    }
}
