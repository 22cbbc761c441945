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

    /** Those that client commands, the launcher and handlers have. */
    private static final Set<String> OTHERS =
            Set.of("addr", "token", "http-ca", "java-opts", "lock", "fence", "caller", "event");

    /** Lists whose items cannot hold a comma or a space. In the others, each item has a line. */
    private static final Set<String> OF_WORDS = Set.of("join", "neighbor", "dns-query");

    private EnvironmentVariables() {}

    /** Returns the options that it gave a value. The command line overrides a value, and adds to a list. */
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

    /** Others may use the prefix too: Kubernetes does, for a service called orrery. So only a near miss is an error. */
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
