package dev.orrery.cli.client;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options that give values for the {@code ?}s of a query. */
final class SqlParameters {
    private static final String TYPED = "--param";
    private static final String JSON = "--param-json";

    @Option(
            names = TYPED,
            paramLabel = "VALUE",
            description = "A value for the next ? in the SQL: a JSON number, true, false, or else text.")
    private List<String> typed = new ArrayList<>();

    @Option(names = JSON, paramLabel = "JSON", description = "The same, of the type that the JSON says.")
    private List<String> json = new ArrayList<>();

    @Spec(Spec.Target.MIXEE)
    private CommandSpec command = CommandSpec.create();

    /** In the order of the command line. */
    List<Value> values() {
        Iterator<String> nextTyped = typed.iterator();
        Iterator<String> nextJson = json.iterator();
        List<Value> values = new ArrayList<>();
        for (OptionSpec option : command.commandLine().getParseResult().matchedOptions()) {
            if (option.longestName().equals(TYPED)) {
                values.add(Value.parse(nextTyped.next()));
            } else if (option.longestName().equals(JSON)) {
                values.add(fromJson(nextJson.next()));
            }
        }
        return values;
    }

    private static Value fromJson(String text) {
        try {
            return Value.fromJson(text);
        } catch (IllegalArgumentException e) {
            throw new OrreryException(OrreryException.Kind.BAD_INPUT, "the value of " + JSON + " is " + e.getMessage());
        }
    }
}
