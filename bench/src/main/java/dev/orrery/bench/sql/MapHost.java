package dev.orrery.bench.sql;

import dev.orrery.api.Value;
import dev.orrery.sql.Host;
import java.util.Collection;
import java.util.Map;

/** A host whose attributes are a map's entries. */
public record MapHost(Map<String, Value> values) implements Host {
    @Override
    public Value get(String column) {
        return values.getOrDefault(column, Value.NULL);
    }

    @Override
    public Collection<String> columns() {
        return values.keySet();
    }
}
