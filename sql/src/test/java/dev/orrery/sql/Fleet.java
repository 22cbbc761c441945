package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Value;
import dev.orrery.sql.plan.Bindings;
import dev.orrery.sql.plan.Pass;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Hosts for tests, and the folding of a query over them. */
record Fleet(List<Host> hosts) {
    record Row(Map<String, Value> values) implements Host {
        @Override
        public Value get(String column) {
            return values.getOrDefault(column, Value.NULL);
        }

        @Override
        public Collection<String> columns() {
            return values.keySet();
        }
    }

    /** Hosts /h0, /h1 and so on, each from space-separated KEY=VALUE or KEY:=JSON. */
    static Fleet of(String... attributes) {
        List<Host> hosts = new ArrayList<>();
        for (String line : attributes) {
            Map<String, Object> values = new HashMap<>();
            for (String pair : line.isEmpty() ? new String[0] : line.split(" ")) {
                String[] sides = pair.split("=", 2);
                values.put(
                        sides[0].replace(":", ""),
                        sides[0].endsWith(":") ? Value.fromJson(sides[1]) : Value.parse(sides[1]));
            }
            hosts.add(host("/h" + hosts.size(), values));
        }
        return new Fleet(hosts);
    }

    static Host host(String name, Map<String, ?> attributes) {
        Map<String, Value> values = new HashMap<>();
        values.put("name", Value.of(name));
        values.put("zone", Value.of(name.substring(0, Math.max(1, name.lastIndexOf('/')))));
        attributes.forEach((key, value) -> values.put(key, Value.of(value)));
        return new Row(values);
    }

    /** The state of all the hosts, shuffled and merged over a random tree, with some states sent as bytes. */
    State fold(Query query, Random random) {
        return fold(query, Bindings.NONE, random);
    }

    State fold(Query query, Bindings bindings, Random random) {
        return fold(
                host -> query.lift(host, bindings), query::merge, state -> query.decode(query.encode(state)), random);
    }

    /** The answer of a one-off query, whose hosts know only the SQL and the bindings of each pass. */
    Result oneOff(Query query, Random random) {
        for (Pass asker = query.firstPass(); ; ) {
            Pass pass = query.pass(asker.bindings());
            State merged = fold(pass::lift, pass::merge, state -> pass.decode(pass.encode(state)), random);
            State state = asker.decode(pass.encode(merged));
            if (asker.isLast()) {
                return asker.finish(state);
            }
            asker = asker.next(state);
        }
    }

    /** The state of a standing query after a round for each pass. */
    State settled(Query query, Random random) {
        State state = fold(query, random);
        for (int round = 1; round < query.passes(); round++) {
            state = fold(query, query.bindings(state), random);
        }
        return state;
    }

    private State fold(
            Function<Host, State> lift, Function<List<State>, State> merge, UnaryOperator<State> send, Random random) {
        List<State> states = new ArrayList<>(hosts.stream().map(lift).toList());
        Collections.shuffle(states, random);
        return tree(states, merge, send, random);
    }

    private static State tree(
            List<State> states, Function<List<State>, State> merge, UnaryOperator<State> send, Random random) {
        List<State> parts = new ArrayList<>();
        int start = 0;
        while (start < states.size()) {
            int size = 1 + random.nextInt(Math.max(1, Math.min(states.size() - start, states.size() / 2)));
            State part = size == 1 ? states.get(start) : tree(states.subList(start, start + size), merge, send, random);
            parts.add(random.nextBoolean() ? send.apply(part) : part);
            start += size;
        }
        if (random.nextInt(4) == 0) {
            parts.add(random.nextInt(parts.size() + 1), merge.apply(List.of()));
        }
        return merge.apply(parts);
    }

    /** The answer, which must be the same over several trees, one-off and standing. */
    Result ask(String sql) {
        Query query = Query.compile(sql, Limits.ONE_OFF);
        Result flat = query.answer(hosts);
        for (int seed = 0; seed < 2; seed++) {
            assertThat(oneOff(query, new Random(seed))).isEqualTo(flat);
            Result standing = query.finish(settled(query, new Random(seed + 2)));
            assertThat(standing.rows()).isEqualTo(flat.rows());
            assertThat(standing.warnings()).containsExactlyInAnyOrderElementsOf(flat.warnings());
        }
        return flat;
    }

    String rows(String sql) {
        return Value.of(ask(sql).rows()).toJson().replace('"', '\'');
    }
}
