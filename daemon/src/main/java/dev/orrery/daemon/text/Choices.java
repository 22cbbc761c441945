package dev.orrery.daemon.text;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads an option that names one of an enum's constants. */
public final class Choices {
    private Choices() {}

    public static <E extends Enum<E>> E of(String option, @Nullable String given, E fallback) {
        Map<String, E> choices = new LinkedHashMap<>();
        for (E value : fallback.getDeclaringClass().getEnumConstants()) {
            choices.put(value.name().toLowerCase(Locale.ROOT), value);
        }
        E chosen = given == null ? fallback : choices.get(given.toLowerCase(Locale.ROOT));
        if (chosen == null) {
            throw new OrreryException(
                    BAD_INPUT,
                    option + " '" + given + "' is unknown: use one of " + String.join(", ", choices.keySet()));
        }
        return chosen;
    }
}
