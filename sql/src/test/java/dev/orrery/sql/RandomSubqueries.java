package dev.orrery.sql;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Random queries with subqueries, WITH, joins and UNNEST, each with one right answer. Beyond the symbols of
 * {@link RandomQueries}, {@code #H} is a table with the columns of hosts, {@code #C} a condition with a subquery,
 * {@code #V} a number from one, {@code #G} a small table of {@code k} and {@code x}, {@code #J} a kind of join,
 * {@code #K} a key, {@code #O} a comparison and {@code #A} an aggregate.
 */
final class RandomSubqueries {
    private static final Pattern SYMBOL = Pattern.compile("#[A-Z]");
    private static final Map<Character, List<String>> LEAVES = Map.of(
            'H', RandomQueries.options("hosts"),
            'C', RandomQueries.options("$B; true"),
            'V', RandomQueries.options("(SELECT avg(d) FROM hosts); (SELECT max(i) FROM hosts); $n"),
            'G',
                    RandomQueries.options(
                            "(VALUES (1, 2), (1, 3), (NULL, 0), (-2, NULL), (50, 1)); (VALUES ($n, $n), ($n, $n))"),
            'J', RandomQueries.options("JOIN; LEFT JOIN"),
            'K', RandomQueries.options("i; i; length(s); len(l); j % 5"),
            'O', RandomQueries.options("=; <>; <; <=; >; >="),
            'A',
                    RandomQueries.options(
                            "count(*); count($I); sum($I); min($I); max($D); median($I); count(DISTINCT $S)"));
    private static final Map<Character, List<String>> BRANCHES = Map.of(
            'H', RandomQueries.options("""
                    hosts; hosts; (FROM #H WHERE #C); (SELECT * EXCLUDE (j), j + #V::BIGINT % 7 AS j FROM #H);
                    (SELECT * FROM #H WHERE #C ORDER BY $I, name LIMIT 12); (WITH up AS (FROM #H WHERE $B) FROM up)"""),
            'C', RandomQueries.options("""
                    $D #O #V; #V #O $I; d BETWEEN #V AND #V + 3; (#C OR #C); (NOT #C AND #C);
                    $I IN (SELECT $I FROM #H WHERE #C); $S NOT IN (SELECT $S FROM #H WHERE $B AND s IS NOT NULL);
                    #K NOT IN (SELECT k FROM #G g(k, x)); zone IN (SELECT zone FROM #H GROUP BY zone HAVING #A > #V);
                    EXISTS (FROM #H WHERE #C); NOT EXISTS (SELECT 1 FROM #G g(k, x) WHERE k = i AND x > 1);
                    $T > (SELECT max(w::TIMESTAMP) FROM #H) - INTERVAL 9 MONTH; $S #O (SELECT max(s) FROM #H WHERE $B)"""),
            'V', RandomQueries.options("""
                    (SELECT #A FROM #H WHERE #C); (SELECT #A FROM #H); (#V * 2 - #V); (SELECT max(x) FROM #G g(k, x));
                    (SELECT j FROM #H WHERE $B ORDER BY $A, name LIMIT 1)"""),
            'G', RandomQueries.options("""
                    (SELECT #K, #A FROM #H WHERE #C GROUP BY 1); (SELECT DISTINCT i, length(s) FROM #H);
                    (SELECT #K, #A FROM #H GROUP BY 1 HAVING count(*) > 1 ORDER BY 2, 1 LIMIT 3);
                    (SELECT u, count(*) FROM #H, unnest(l) un(u) GROUP BY u);
                    (SELECT a.k, z.x FROM #G a(k, x) #J #G z(k, x) USING (k))"""));

    /** Two correlated subqueries nest nothing with a LIMIT, on which DuckDB miscounts, or gives NULL for NOT IN over no rows. */
    private static final List<String> QUERIES = RandomQueries.options("""
            SELECT name, $A FROM #H WHERE #C ORDER BY name;
            SELECT name, #C, d - #V FROM #H ORDER BY name;
            SELECT zone, #A, count(*) FILTER (WHERE #C), count(*) + #V FROM #H GROUP BY zone HAVING #A #O #V ORDER BY 1;
            SELECT name, k, x FROM #H #J #G g(k, x) ON #K = k AND ($B OR x > 1) WHERE #C ORDER BY ALL;
            SELECT k, #A, sum(x) FROM #H, #G g(k, x) WHERE k #O #K AND #C GROUP BY k ORDER BY k;
            SELECT k, x, count(name), #A FROM #G g(k, x) #J #H ON k = #K AND #C GROUP BY k, x ORDER BY k, x;
            SELECT g.k, name, f.x FROM #G g(k, x) LEFT JOIN #H ON g.k #O i #J #G f(k, x) ON f.k = g.x WHERE $B IS NOT TRUE ORDER BY ALL;
            WITH g(k, x) AS #G, f AS (SELECT k, sum(x) AS y FROM g GROUP BY k)
                SELECT name, y, (SELECT count(*) FROM g) FROM #H #J f ON k = i ORDER BY ALL;
            SELECT count(*), sum(x), median(x), (SELECT count(*) FROM hosts) FROM #G g(k, x) WHERE x #O #V;
            SELECT u, n, #A FROM #H #J unnest($L) WITH ORDINALITY un(u, n) ON true WHERE #C GROUP BY u, n ORDER BY u, n;
            SELECT name, unnest($L) AS u, unnest(l) FROM #H WHERE #C ORDER BY ALL;
            SELECT u, x, count(*) FROM (SELECT unnest(l) AS u FROM #H) #J #G g(k, x) ON u = k GROUP BY ALL ORDER BY ALL;
            SELECT name, (SELECT #A FROM #H p WHERE p.i = h.j % 6 AND #C) FROM #H h ORDER BY name;
            SELECT name, (SELECT sum(x) FROM #G g(k, x) WHERE k #O h.i), (SELECT count(*) FROM unnest($L) un(u) WHERE u < (SELECT max(i) FROM hosts))
                FROM #H h WHERE i NOT IN (SELECT x FROM #G g(k, x) WHERE k = len(l) AND x > j % 3) ORDER BY name;
            SELECT k, x, (SELECT #A FROM #H WHERE #K = k) FROM #G g(k, x) WHERE EXISTS (FROM hosts WHERE g.x > 0) ORDER BY ALL;
            SELECT unnest($L) AS u, #A FROM #H WHERE #C GROUP BY u ORDER BY u;
            SELECT count(*) FROM #H h WHERE d #O (SELECT #A FROM #H p WHERE h.zone = p.zone AND p.b = h.b);
            SELECT name, EXISTS (FROM #H p WHERE p.s = h.t AND $B), i NOT IN (SELECT $I FROM hosts p WHERE p.s = h.s) FROM #H h ORDER BY 1""");

    private final Random random;
    private final RandomQueries parts;

    RandomSubqueries(Random random) {
        this.random = random;
        this.parts = new RandomQueries(random);
    }

    String next() {
        return parts.expand(expand(parts.pick(QUERIES), 1 + random.nextInt(2)), 1)
                .replaceAll("\\s*\n\\s*", " ");
    }

    private String expand(String template, int depth) {
        return SYMBOL.matcher(template).replaceAll(match -> {
            char symbol = match.group().charAt(1);
            List<String> options = (depth > 0 && BRANCHES.containsKey(symbol) ? BRANCHES : LEAVES).get(symbol);
            String expanded = expand(parts.pick(options), depth - 1);
            return Matcher.quoteReplacement(symbol == 'C' ? "(" + expanded + ")" : expanded);
        });
    }
}
