package dev.orrery.protocol.queries;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** New values for some attributes, under names that have been checked and put in lower case. {@link Value#NULL} removes one. */
public final class AttributeChanges {
    private final Map<String, Value> values;

    private AttributeChanges(Map<String, Value> values) {
        this.values = values;
    }

    /** @param value anything that {@link Value#of} accepts */
    public static AttributeChanges of(String name, @Nullable Object value) {
        return new AttributeChanges(Map.of(Names.attribute(name), valueOf(name, value)));
    }

    public static AttributeChanges of(Map<String, ? extends @Nullable Object> changes) {
        Map<String, Value> values = new HashMap<>(changes.size() * 2);
        changes.forEach((name, value) -> {
            if (values.put(Names.attribute(name), valueOf(name, value)) != null) {
                throw new OrreryException(BAD_INPUT, name + " is set twice: attribute names ignore case");
            }
        });
        return new AttributeChanges(Collections.unmodifiableMap(values));
    }

    public Map<String, Value> values() {
        return values;
    }

    private static Value valueOf(String name, @Nullable Object value) {
        try {
            return Value.of(value);
        } catch (IllegalArgumentException e) {
            throw new OrreryException(BAD_INPUT, "cannot set " + name + ": " + e.getMessage());
        }
    }
}
