package dev.orrery.bench.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.bench.sql.MapHost;
import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.State;
import dev.orrery.sql.plan.Bindings;
import dev.orrery.sql.plan.Query;
import java.util.List;
import java.util.stream.Stream;

/** SQL is refused with a reason, or gives the same state whether or not its parts travelled as bytes. */
final class SqlTarget implements Target {
    /** Between them, these hold every kind of state. */
    static final List<String> FOLDS = """
            SELECT t, count(*) AS n, avg(d), sum(i) FROM hosts GROUP BY t HAVING n > 0 ORDER BY n DESC, 1 LIMIT 5
            SELECT name, d FROM hosts h WHERE zone LIKE '/e%' OR h.b ORDER BY d DESC NULLS FIRST LIMIT 2 OFFSET 1
            FROM hosts
            SELECT DISTINCT * EXCLUDE (name) FROM hosts
            SELECT zone, arg_max(name, d, 3), arg_min(t, i), min(t), max(i, 2) FROM hosts GROUP BY ALL
            SELECT approx_quantile(d, [0.5, 0.99]), approx_quantile(i, 0), approx_count_distinct(t) FROM hosts
            SELECT count(DISTINCT i), sum(DISTINCT d), count_if(b), count(*) FILTER (WHERE 1 IN l) FROM hosts
            SELECT stddev(d), var_pop(i), bool_and(b), bool_or(b), bit_and(i), bit_or(i), bit_xor(i) FROM hosts
            SELECT list(o ORDER BY d DESC), string_agg(DISTINCT t, ', '), first(l), any_value(i) FROM hosts
            SELECT median(d), quantile(t, [0, 0.5]), mode(i), histogram(t), histogram(i, [0, 5]) FROM hosts
            SELECT avg(w::TIMESTAMP), avg(w - DATE '2030-01-01'), quantile_cont(w::TIMESTAMP, 0.3) FROM hosts
            SELECT name FROM hosts WHERE d > (SELECT median(d) FROM hosts) OR i NOT IN (SELECT i FROM hosts WHERE b)
            SELECT k, count(name) FROM (VALUES (2), (3)) v(k) LEFT JOIN hosts ON i = k GROUP BY k
            WITH z AS (SELECT zone, max(d) AS top FROM hosts GROUP BY 1) FROM hosts JOIN z USING (zone) WHERE d = top
            SELECT max(n) FROM (SELECT x, count(*) AS n FROM hosts, unnest(l) WITH ORDINALITY u(x, p) GROUP BY x)
            SELECT (SELECT count(*) FROM hosts p WHERE p.zone = h.zone), EXISTS (FROM hosts WHERE b) FROM hosts h
            """.lines().toList();

    private static final List<String> EXPRESSIONS = """
            CASE WHEN i BETWEEN 1 AND 2 THEN -d ELSE i // 2 % 3 END, CASE t WHEN 'a' THEN 1 END, i << 2 | ~i & 7 >> 1
            CAST(t AS BIGINT), TRY_CAST(d AS DECIMAL(5, 2)), l::TEXT[], t::JSON, d::TINYINT, try(i ^ 99), typeof(o)
            t ILIKE '_A%' ESCAPE '!', t SIMILAR TO 'a.*', t ~* '^w', t ^@ 'w', i NOT IN (1, NULL), b IS NOT TRUE
            coalesce(i, 0), nullif(t, ''), if(b, 1, 2), least(i, d), greatest(t, 'a'), i IS DISTINCT FROM d
            abs(i), sign(d), round(d, 2), trunc(d), floor(d), ceil(d), mod(i, -1), pow(d, i), log(2, d), bit_count(i)
            length(t), upper(t), trim(t, 'w'), substring(t, i, 2), left(t, i), right(t, -1), lpad(t, 9, 'ab'), chr(i)
            repeat(t, 3), reverse(t), replace(t, 'e', ''), concat_ws('-', t, i), split_part(t, 'e', i), strpos(t, 'b')
            regexp_matches(t, '(a|b)+[c-e]{1,3}', 'i'), regexp_extract(t, '(w)(.)', 2), regexp_extract_all(t, '\\w')
            regexp_replace(t, '(e)', '\\1\\1', 'g'), string_split(t, ''), t[2:-1], l[i], l[1:i], l || [1], l && [2]
            list_sort(l), list_distinct(l), flatten([l, l]), list_sum(l), list_position(l, 2), array_to_string(l, ',')
            list_filter(l, lambda x: x > i), list_transform(l, lambda x: {'a': x}), list_slice(l, -2, i), len(l)
            o.a, o['b'], o->'$.b[0].c', o->>'/b/0', json_keys(o), json_type(o), json_valid(t), json('[1, {"a": 2e3}]')
            w::TIMESTAMP + INTERVAL (i) MONTH, w - INTERVAL '1 day 02:03:04', INTERVAL 'P1Y2M3DT4H' * d, w::DATE, epoch(w)
            date_trunc('week', w), date_diff('day', w, to_timestamp(d)), time_bucket(INTERVAL 5 MINUTE, w), epoch_ms(i)
            extract(dow FROM w), strftime(w, '%Y-%m-%d %a'), to_seconds(d) / i, equi_width_bins(0, d, 5, true), unnest(l)
            (SELECT max(x) FROM unnest(l) u(x) WHERE x < i), EXISTS (FROM (VALUES ('w%')) v(p) WHERE t LIKE p)
            to_json(l), json_object('k', d), json_array(i, t), json_array_length(o, 'b') /* note */ AS "x y" -- end
            """.lines().toList();

    static final List<Host> HOSTS = Stream.of("""
            {"name": "/eu/a", "zone": "/eu", "i": 2, "d": 1.10, "t": "web", "b": true, "l": [2, 1, null], \
            "o": {"a": 1, "b": [{"c": "x"}]}, "w": "2030-01-31T12:00:00+01:00"}
            {"name": "/eu/b", "zone": "/eu", "i": -9223372036854775808, "d": 1e308, "t": "İß😀%", "l": [], "o": {}}
            {"name": "/us/c", "zone": "/us", "i": 9223372036854775807, "d": -0.0, "t": "", "b": false, "l": ["a", [1]]}
            {"name": "/us/d", "zone": "/us", "i": "7", "d": "high", "t": 123456789012345678901, "b": 1, "o": [1]}
            {"name": "/e", "zone": "/", "w": "9999-12-31 23:59:59"}
            """.split("\n"))
            .<Host>map(json -> new MapHost(((Value.Obj) Value.fromJson(json)).fields()))
            .toList();

    /** The hosts' states once a standing query has settled. */
    static List<State> lift(Query query) {
        List<State> states = HOSTS.stream().map(query::lift).toList();
        for (int round = 1; round < query.passes(); round++) {
            Bindings bindings = query.bindings(query.merge(states));
            states = HOSTS.stream().map(host -> query.lift(host, bindings)).toList();
        }
        return states;
    }

    /** Returns whether there is an answer. */
    static boolean finish(Query query, State state) {
        try {
            query.explain(state);
            query.finish(state).rows().forEach(row -> row.forEach(Value::toJson));
            return true;
        } catch (SqlException pastALimit) {
            return false;
        }
    }

    @Override
    public List<byte[]> seeds() {
        return Stream.concat(FOLDS.stream(), EXPRESSIONS.stream().map(list -> "FROM hosts SELECT " + list))
                .map(sql -> sql.getBytes(UTF_8))
                .toList();
    }

    @Override
    public boolean accepts(byte[] input) {
        Query query;
        try {
            query = Query.compile(new String(input, UTF_8), Limits.STANDING);
        } catch (SqlException refused) {
            return false;
        }
        List<State> parts = lift(query);
        State direct = query.merge(parts);
        State travelled = query.merge(
                parts.stream().map(part -> query.decode(query.encode(part))).toList());
        assertThat(query.encode(travelled)).isEqualTo(query.encode(direct));
        return finish(query, query.decode(query.encode(direct)));
    }
}
