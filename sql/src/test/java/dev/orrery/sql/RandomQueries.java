package dev.orrery.sql;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Random well-typed queries over the table of {@link Duck}, each with one right answer. They come from a grammar in
 * which {@code $I}, {@code $D}, {@code $S}, {@code $B}, {@code $L} and {@code $T} are an integer, a double, text, a boolean,
 * a list and a timestamp.
 */
final class RandomQueries {
    private static final Pattern SYMBOL = Pattern.compile("\\$[A-Znw]");
    private static final Map<Character, List<String>> LEAVES = Map.of(
            'I', options("i; i; j; $n::BIGINT; (o->>'n')::BIGINT; length(name)"),
            'D', options("d; d; ($n / 4); i::DOUBLE"),
            'S', options("s; s; t; zone; $w::TEXT; (o->>'w')"),
            'B', options("b; b; true::BOOLEAN; false::BOOLEAN; NULL::BOOLEAN"),
            'T',
                    options(
                            "w::TIMESTAMP; w::TIMESTAMP; TIMESTAMP '2024-01-31 23:30:00'; epoch_ms(1700000000000 + j * 9876543)"),
            'L', options("l; l; [i, 2]; (o->'a')::BIGINT[]"));
    private static final Map<Character, List<String>> BRANCHES = Map.of(
            'I', options("""
                    ($I + $I); ($I - $I * $n); ($I // nullif($I, 0)); ($I % nullif($I, 0)); (- $I); abs($I); sign($D)::BIGINT;
                    ($I & $I); ($I | $I); xor($I, $I); (~ $I); ($I >> 2); (abs($I) << 3); round($I, -1); $D::BIGINT; $B::BIGINT;
                    length($S); strlen($S); strpos($S, $S); ascii($S)::BIGINT; len($L); ($L)[$n]; list_position($L, $I)::BIGINT;
                    list_sum($L)::BIGINT; list_max($L); list_min($L); list_unique($L)::BIGINT; coalesce($I, $I); nullif($I, $I);
                    greatest($I, $I, $I); least($I, $I); CASE WHEN $B THEN $I WHEN $B THEN $I END; if($B, $I, $I);
                    CASE $I WHEN 1 THEN $I WHEN $I THEN 0 ELSE $I END; try_cast($S AS BIGINT); $I::TEXT::BIGINT;
                    hour($T); dayofyear($T); date_diff('day', $T, $T); date_diff('month', $T, $T); (epoch_ms($T - $T) // 99999999)"""),
            'D', options("""
                    ($D + $I); ($D - $D); ($D * $n); ($I / 8); ($D / 2); ($D % 3); abs($D); floor($D); ceil($D); round($D);
                    trunc($D); (round($D, 1) * 10 // 1)::BIGINT::DOUBLE; coalesce($D, $D); greatest($D, $D); (i ^ 2);
                    CASE WHEN $B THEN $D ELSE $D END"""),
            'S', options("""
                    ($S || $S); ($S || $I); concat($S, $I, $B); concat_ws($S, $S, $S); lower($S); upper($S); trim($S);
                    ltrim($S, $S); rtrim($S, 'ab'); substr($S, $n); substr($S, $n, $n); left($S, $n); right($S, $n);
                    replace($S, $S, $S); reverse($S); repeat($S, $n); lpad($S, $n, 'xy'); rpad($S, $n, '.'); ($S)[$n];
                    ($S)[$n:$n]; split_part($S, $S, $n); string_split($S, $w)[$n]; array_to_string($L, '-'); $I::TEXT; d::TEXT;
                    $B::TEXT; regexp_extract($S, '([a-z])(b?)', 1); regexp_replace($S, '[ab]+', '<\\0>', 'g');
                    regexp_replace($S, '(.)b', '\\1\\1'); coalesce($S, $S); least($S, $S); CASE WHEN $B THEN $S END;
                    strftime($T, '%y%m%d %H:%M:%S')"""),
            'B', options("""
                    ($B AND $B); ($B OR $B); ($B OR $B AND NOT $B); (NOT $B); ($I = $I); ($I <> $I); ($I < $D); ($D >= $D);
                    ($S <= $S); ($S > $S); ($S = $S); ($B = $B); ($L < $L); ($L = $L); ($I IS NULL); ($S IS NOT NULL);
                    ($B IS TRUE); ($B IS NOT FALSE); ($I IS DISTINCT FROM $I); ($S IS NOT DISTINCT FROM $S);
                    ($I BETWEEN $I AND $I); ($D NOT BETWEEN $n AND $I); ($I IN ($I, 1, $n)); ($S NOT IN ($S, 'a'));
                    ($S LIKE '%a_%'); ($S LIKE $S); ($S NOT ILIKE '%B'); ($S LIKE '%!%%' ESCAPE '!'); ($S SIMILAR TO '[a-z]+');
                    regexp_matches($S, '^w|B$', 'i'); starts_with($S, $S); ends_with($S, $S); contains($S, $S);
                    list_contains($L, $I); list_has_any($L, $L); list_has_all($L, $L); $I::BOOLEAN; ($T < $T); ($T = $T); ($T - $T > INTERVAL 90 DAYS)"""),
            'T', options("""
                    ($T + INTERVAL ($n) MONTH); ($T - INTERVAL '36 hours' * $n); date_trunc('week', $T); date_trunc('month', $T);
                    time_bucket(INTERVAL 50 MINUTE, $T); least($T, $T); coalesce($T, $T); ($T + ($T - $T))"""),
            'L', options("""
                    [$I, $I]; ($L || $L); list_concat($L, $L); list_append($L, $I); list_prepend($I, $L); list_sort($L);
                    list_reverse_sort($L); list_reverse($L); list_sort(list_distinct($L)); ($L)[$n:$n];
                    list_filter($L, lambda x: x > $I); list_transform($L, lambda x: x * 2 + $I); coalesce($L, $L)"""));
    private static final List<String> EXACT_AGGREGATES = options("""
            count(*); count($A); count(DISTINCT $A); count_if($B); sum($I); sum($D); sum(DISTINCT $I); min($A); max($A);
            min($I, 3); max($S, 2); bool_and($B); bool_or($B); bit_and($I); bit_or($I); bit_xor($I); arg_min($A, name);
            arg_max(name, j * 1000 + split_part(name, 'h', 2)::BIGINT); arg_min(name, s || name, 3); arg_max(coalesce($I, 0), name, 2);
            list($A ORDER BY name); list($I ORDER BY $S DESC NULLS FIRST, name DESC); string_agg($S, '|' ORDER BY $I, name);
            string_agg(DISTINCT s, ',' ORDER BY s DESC); list(DISTINCT i ORDER BY i); first($A ORDER BY name);
            quantile_disc($I, 0.3); quantile_disc($S, [0, 0.75]); median($D); median($S); histogram($I % 3); histogram($I, [0, 2, 9]);
            any_value($A ORDER BY $I, name)""");
    private static final List<String> ROUNDED_AGGREGATES = options("""
            avg($I); avg($D); avg(DISTINCT $D); stddev($D); stddev_pop($I); variance($I); var_pop($D); sum(sqrt(abs($D)));
            quantile_cont($I, [0.1, 0.99]); quantile_cont(DISTINCT $D, 0.6)""");
    private static final List<String> DIRECTIONS =
            List.of("", " ASC", " DESC", " NULLS FIRST", " DESC NULLS FIRST", " DESC NULLS LAST");

    private final Random random;

    RandomQueries(Random random) {
        this.random = random;
    }

    static List<String> options(String text) {
        return List.of(text.split(";\\s*"));
    }

    String next() {
        String where = maybe(" WHERE " + expand("$B", 2));
        return switch (random.nextInt(5)) {
            case 0 ->
                "SELECT " + several(() -> expand("$A", 3)) + " FROM hosts" + where + " ORDER BY "
                        + maybe(several(() -> expand("$A", 1) + pick(DIRECTIONS)) + ", ") + "name" + page();
            case 1 ->
                "SELECT DISTINCT " + several(() -> expand("$A", 1)) + " FROM hosts" + where + " ORDER BY ALL"
                        + pick(DIRECTIONS) + page();
            case 2 ->
                "SELECT " + several(this::aggregate) + " FROM hosts" + where + maybe(maybe(" HAVING count(*) > 3"));
            default -> grouped(where);
        };
    }

    private String grouped(String where) {
        String first = expand("coalesce(" + pick(List.of("i, $I", "s, $S", "b, $B", "d, $D", "l, $L")) + ")", 1);
        String second = pick(List.of("zone", "b", "i % 2", "length(s)"));
        String keys = pick(List.of("ALL", "1, 2", "k, m", second + ", " + first));
        // With GROUP BY ALL, DuckDB also groups by the columns behind a key's alias in HAVING.
        String alias = keys.equals("ALL") ? "" : " OR m IS NULL";
        String having = maybe(" HAVING " + expand(pick(List.of("n > 1", "sum($I) > $n" + alias, "bool_or($B)")), 1));
        String sorted = pick(List.of("n", "n * 2", expand(pick(EXACT_AGGREGATES), 1)));
        // A histogram is a map there and an object here, and the two sort differently.
        String order = maybe((sorted.startsWith("histogram") ? "n" : sorted) + pick(DIRECTIONS) + ", ");

        return "SELECT " + first + " AS k, " + second + " AS m, count(*) AS n, " + several(this::aggregate)
                + " FROM hosts" + where + " GROUP BY " + keys + having + " ORDER BY " + order + "k" + pick(DIRECTIONS)
                + ", 2" + page();
    }

    String aggregate() {
        String call = expand(pick(random.nextInt(4) == 0 ? ROUNDED_AGGREGATES : EXACT_AGGREGATES), 2);
        return call + maybe(maybe(" FILTER (WHERE " + expand("$B", 1) + ")"));
    }

    String page() {
        return maybe(" LIMIT " + random.nextInt(8)) + maybe(maybe(" OFFSET " + random.nextInt(4)));
    }

    String expand(String template, int depth) {
        return SYMBOL.matcher(template)
                .replaceAll(
                        match -> Matcher.quoteReplacement(symbol(match.group().charAt(1), depth)));
    }

    private String symbol(char symbol, int depth) {
        return switch (symbol) {
            case 'n' -> "(" + (random.nextInt(10) - 4) + ")";
            case 'w' -> Duck.quote(Duck.word(random));
            case 'A' -> symbol("IDSBLT".charAt(random.nextInt(6)), depth);
            default -> expand(pick((depth <= 0 || random.nextInt(5) == 0 ? LEAVES : BRANCHES).get(symbol)), depth - 1);
        };
    }

    private String several(Supplier<String> item) {
        return Stream.generate(item).limit(1 + random.nextInt(3)).collect(Collectors.joining(", "));
    }

    String maybe(String text) {
        return random.nextBoolean() ? text : "";
    }

    String pick(List<String> options) {
        return options.get(random.nextInt(options.size()));
    }
}
