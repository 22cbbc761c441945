package dev.orrery.protocol.queries;

import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Child;
import dev.orrery.sql.Host;
import dev.orrery.sql.Result;
import dev.orrery.sql.plan.Bindings;
import dev.orrery.sql.plan.Query;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A row of {@code FROM children}. A standing query's column is finished only if the query reads it. */
record ChildRow(Child child, Map<String, Column> standing, Set<String> warnings) implements Host {
    static final List<String> BUILT_IN = List.of("name", "zone", "kind", "members", "failed", "representatives");

    /** A standing query, with the results of its subqueries over the whole fleet. */
    record Column(Definition definition, Query query, Bindings bindings) {}

    @Override
    public Value get(String column) {
        return switch (column) {
            case "name" -> Value.of(child.name());
            case "zone" -> Value.of(Names.parent(child.name()));
            case "kind" -> Value.of(child.isHost() ? "host" : "zone");
            case "members" -> Value.of(child.members());
            case "failed" -> Value.of(child.failed());
            case "representatives" -> Value.of(child.representatives());
            default -> result(standing.get(column));
        };
    }

    @Override
    public Collection<String> columns() {
        return Stream.concat(BUILT_IN.stream(), standing.keySet().stream()).toList();
    }

    /** The hosts that the columns read do not cover. */
    Stream<String> missing() {
        return standing.values().stream().map(Column::definition).flatMap(definition -> {
            Cell cell = child.cells().get(definition.queryId());
            return cell == null ? Stream.of(child.name()) : cell.missing().stream();
        });
    }

    /** One value as itself, one row as an object, and rows as a list of objects. */
    private Value result(@Nullable Column column) {
        Cell cell = column == null ? null : child.cells().get(column.definition.queryId());
        if (cell != null) {
            warnings.addAll(cell.reasons());
        }
        if (column == null || cell == null || cell.isRefusal()) {
            return Value.NULL;
        }
        Definition definition = column.definition;
        try {
            Query query = column.query;
            Result result = query.finish(cell.state(query), column.bindings);
            if (query.passes() > 1) {
                warnings.add(
                        "the subqueries of the column " + definition.name() + " cover the whole fleet, not the child");
            }
            List<Value> objects = result.rows().stream()
                    .map(row -> object(result.columns(), row))
                    .toList();
            if (objects.size() != 1) {
                return Value.of(objects);
            }
            return result.columns().size() == 1 ? result.rows().get(0).get(0) : objects.get(0);
        } catch (SqlException e) {
            warnings.add("the column " + definition.name() + " is NULL where its query failed: " + e.getMessage());
            return Value.NULL;
        }
    }

    private static Value object(List<String> columns, List<Value> row) {
        Map<String, Value> fields = new LinkedHashMap<>();
        for (int i = 0; i < columns.size(); i++) {
            fields.put(columns.get(i), row.get(i));
        }
        return Value.of(fields);
    }
}
