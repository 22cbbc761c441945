package dev.orrery.agent;

import static java.util.Objects.requireNonNull;

import dev.orrery.api.Consistency;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A one-off query, with its settings.
 *
 * <pre>{@code
 * agent.query(Question.of("SELECT name FROM hosts WHERE role = ?", role).inZone("/eu").withConsistency(SNAPSHOT));
 * }</pre>
 */
public record Question(String sql, List<Value> parameters, String zone, Consistency consistency) {
    public Question {
        requireNonNull(sql);
        requireNonNull(zone);
        requireNonNull(consistency);
        parameters = List.copyOf(parameters);
    }

    /** For the whole cluster, and fresh. The parameters take the places of the SQL's {@code ?}s, as values. */
    public static Question of(String sql, @Nullable Object... parameters) {
        return new Question(sql, valuesOf(parameters), Names.ROOT, Consistency.FRESH);
    }

    public Question inZone(String other) {
        return new Question(sql, parameters, other, consistency);
    }

    public Question withConsistency(Consistency level) {
        return new Question(sql, parameters, zone, level);
    }

    private static List<Value> valuesOf(@Nullable Object... parameters) {
        List<Value> values = new ArrayList<>(parameters.length);
        for (Object parameter : parameters) {
            try {
                values.add(Value.of(parameter));
            } catch (IllegalArgumentException e) {
                throw new OrreryException(
                        OrreryException.Kind.BAD_INPUT, "parameter " + (values.size() + 1) + ": " + e.getMessage());
            }
        }
        return values;
    }
}
