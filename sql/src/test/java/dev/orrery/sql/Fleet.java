package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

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
        List<State> states = new ArrayList<>(hosts.stream().map(query::lift).toList());
        Collections.shuffle(states, random);
        return fold(query, states, random);
    }

    private static State fold(Query query, List<State> states, Random random) {
        List<State> parts = new ArrayList<>();
        int start = 0;
        while (start < states.size()) {
            int size = 1 + random.nextInt(Math.max(1, Math.min(states.size() - start, states.size() / 2)));
            State part = size == 1 ? states.get(start) : fold(query, states.subList(start, start + size), random);
            parts.add(random.nextBoolean() ? query.decode(query.encode(part)) : part);
            start += size;
        }
        if (random.nextInt(4) == 0) {
            parts.add(random.nextInt(parts.size() + 1), query.merge(List.of()));
        }
        return query.merge(parts);
    }

    /** The answer, which must be the same over several trees. */
    Result ask(String sql) {
        Query query = Query.compile(sql, Limits.ONE_OFF);
        Result flat = query.finish(query.merge(hosts.stream().map(query::lift).toList()));
        for (int seed = 0; seed < 4; seed++) {
            assertThat(query.finish(fold(query, new Random(seed)))).isEqualTo(flat);
        }
        return flat;
    }

    String rows(String sql) {
        return Value.of(ask(sql).rows()).toJson().replace('"', '\'');
    }
}
