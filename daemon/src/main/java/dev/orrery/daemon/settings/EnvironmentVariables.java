package dev.orrery.daemon.settings;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.daemon.text.Spelling;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import picocli.CommandLine.Model.OptionSpec;

/** The {@code ORRERY_*} variables that fill in an agent's options: {@code ORRERY_KEY_FILE} is {@code --key-file}. */
final class EnvironmentVariables {
    private static final String PREFIX = "ORRERY_";

    /** Variables that are not agent options, but that client commands, the launcher or handlers use. */
    private static final Set<String> OTHERS =
            Set.of("addr", "token", "http-ca", "java-opts", "lock", "fence", "caller", "event");

    /** List options whose items are separated by commas or spaces. Other lists have one item per line. */
    private static final Set<String> OF_WORDS = Set.of("join", "neighbor", "dns-query");

    private EnvironmentVariables() {}

    /**
     * Applies the variables, and returns the single-valued options that they set. The command line overrides a single
     * value, and adds to a list.
     */
    static Set<OptionSpec> applyTo(
            Map<String, OptionSpec> options, Predicate<OptionSpec> given, Map<String, String> environment) {
        Set<OptionSpec> applied = new HashSet<>();
        environment.forEach((variable, text) -> {
            if (!variable.startsWith(PREFIX) || text.isBlank()) {
                return;
            }
            String key =
                    variable.substring(PREFIX.length()).toLowerCase(Locale.ROOT).replace('_', '-');
            OptionSpec option = options.get(key);
            if (option == null) {
                refuseIfMisspelt(variable, key, options.keySet());
            } else if (option.isMultiValue()) {
                List<String> values = new ArrayList<>(
                        List.of(text.strip().split(OF_WORDS.contains(key) ? "[\\s,]+" : "\\s*\\R\\s*")));
                values.addAll(option.<List<String>>getValue());
                option.setValue(values);
            } else if (!given.test(option)) {
                option.setValue(convert(variable, text.strip(), option.type()));
                applied.add(option);
            }
        });
        return applied;
    }

    /**
     * Refuses an unknown variable only if it is close to a known one. Other software uses the prefix too: Kubernetes
     * does, for a service named orrery.
     */
    private static void refuseIfMisspelt(String variable, String key, Set<String> keys) {
        if (!OTHERS.contains(key) && !key.matches("(.*-)?(port(-.*)?|service-.*)")) {
            Spelling.nearest(key, keys).ifPresent(meant -> {
                throw new OrreryException(
                        BAD_INPUT,
                        "unknown variable " + variable + "; did you mean " + PREFIX
                                + meant.toUpperCase(Locale.ROOT).replace('-', '_') + "?");
            });
        }
    }

    private static Object convert(String variable, String text, Class<?> type) {
        if (type == boolean.class) {
            return switch (text.toLowerCase(Locale.ROOT)) {
                case "true", "1", "yes", "on" -> true;
                case "false", "0", "no", "off" -> false;
                default -> throw new OrreryException(BAD_INPUT, variable + " must be true or false");
            };
        }
        try {
            if (type == long.class) {
                return Long.valueOf(text);
            }
            if (type == Double.class) {
                return Double.valueOf(text);
            }
        } catch (NumberFormatException e) {
            throw new OrreryException(
                    BAD_INPUT, variable + " must be a " + (type == long.class ? "whole number" : "number"));
        }
        return type == Path.class ? Path.of(text) : text;
    }
}
