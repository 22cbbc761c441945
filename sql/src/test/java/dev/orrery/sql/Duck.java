package dev.orrery.sql;

import dev.orrery.api.Value;
import java.sql.Array;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** DuckDB, holding a random fleet as one flat table. */
final class Duck implements AutoCloseable {
    private static final List<String> WORDS =
            List.of("", "a", "ab", "abab", "B", "web", "Web-1", "db,a", " x ", "é", "😀b", "ｚ", "10%", "a_b", "it's");

    private final Connection connection = DriverManager.getConnection("jdbc:duckdb:");

    Duck() throws SQLException {
        execute("SET threads = 1");

        execute("SET autoinstall_known_extensions = false");
    }

    static String word(Random random) {
        return WORDS.get(random.nextInt(WORDS.size()));
    }

    static String quote(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    /** Replaces the table. Its doubles are eighths, whose sums are exact in any order. */
    Fleet load(int size, Random random) throws SQLException {
        execute(
                "CREATE OR REPLACE TABLE hosts (name TEXT, zone TEXT, i BIGINT, j BIGINT, d DOUBLE, s TEXT, t TEXT, b BOOLEAN, l BIGINT[], o JSON, w TEXT)");
        List<Host> hosts = new ArrayList<>();
        StringJoiner rows = new StringJoiner(", ");
        for (int n = 0; n < size; n++) {
            Map<String, Object> values = new LinkedHashMap<>();
            values.put("i", random.nextInt(9) - 4);
            values.put("j", random.nextInt(2000) - 500);
            values.put("d", (random.nextInt(200) - 60) / 8.0);
            values.put("s", word(random));
            values.put("t", word(random) + word(random));
            values.put("b", random.nextBoolean());
            values.put(
                    "l",
                    random.ints(random.nextInt(4), 0, 6)
                            .mapToObj(item -> item == 5 ? null : item)
                            .toList());
            values.put(
                    "o",
                    new TreeMap<>(
                            Map.of("n", random.nextInt(5), "w", word(random), "a", List.of(random.nextInt(3), 7))));
            values.put(
                    "w",
                    Instant.ofEpochMilli(1_690_000_000_000L + random.nextInt(200_000) * 333_250L)
                            .toString());
            values.replaceAll((key, value) -> random.nextInt(6) == 0 ? null : value);
            Host host = Fleet.host("/z" + random.nextInt(3) + "/h" + n, values);
            hosts.add(host);
            rows.add(Stream.concat(Stream.of("name", "zone"), values.keySet().stream())
                    .map(column -> literal(host.get(column)))
                    .collect(Collectors.joining(", ", "(", ")")));
        }
        if (size > 0) {
            execute("INSERT INTO hosts VALUES " + rows);
        }
        return new Fleet(hosts);
    }

    private static String literal(Value value) {
        return value instanceof Value.Text || value instanceof Value.Obj ? quote(value.display()) : value.toJson();
    }

    Value rows(String sql) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet results = statement.executeQuery(sql)) {
            List<List<Value>> rows = new ArrayList<>();
            while (results.next()) {
                List<Value> row = new ArrayList<>();
                for (int i = 1; i <= results.getMetaData().getColumnCount(); i++) {
                    Object cell = results.getObject(i);
                    row.add(
                            switch (cell == null ? "" : results.getMetaData().getColumnTypeName(i)) {
                                case "JSON" -> Value.fromJson(String.valueOf(cell));
                                case "INTERVAL" -> Objects.requireNonNull(Value.Interval.parse(String.valueOf(cell)));
                                default -> value(cell);
                            });
                }
                rows.add(row);
            }
            return Value.of(rows);
        }
    }

    private static Value value(Object cell) throws SQLException {
        if (cell instanceof Timestamp time) {
            return Value.of(time.toLocalDateTime().toInstant(ZoneOffset.UTC));
        } else if (cell instanceof Map<?, ?> map) {
            // The bin past the last bound has the type's greatest value for its key.
            Map<String, Object> counts = new LinkedHashMap<>();
            map.forEach((key, count) -> counts.put(
                    key.equals(Long.MAX_VALUE) ? "Infinity" : Value.of(key).display(), count));
            return Value.of(counts);
        }
        if (!(cell instanceof Array array)) {
            return Value.of(cell);
        }
        List<Value> items = new ArrayList<>();
        for (Object item : (Object[]) array.getArray()) {
            items.add(value(item));
        }
        return Value.of(items);
    }

    /** Equality, but for the last digits of doubles. An integer is not a double. */
    static boolean agree(Value left, Value right) {
        if (left instanceof Value.Real first && right instanceof Value.Real second) {
            return Math.abs(first.value() - second.value()) <= 1e-9 * Math.max(1, Math.abs(first.value()));
        } else if (left instanceof Value.Array first && right instanceof Value.Array second) {
            int size = first.items().size();
            return size == second.items().size()
                    && IntStream.range(0, size)
                            .allMatch(i ->
                                    agree(first.items().get(i), second.items().get(i)));
        }
        return left.equals(right);
    }

    private void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
