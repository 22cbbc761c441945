package dev.orrery.cli.client;

import dev.orrery.daemon.text.SafeText;
import picocli.CommandLine.Option;

/** The choice of format for a command that prints a line for each event. */
final class LineFormat {
    enum Kind {
        TEXT,
        JSON
    }

    @Option(names = "--format", paramLabel = "FORMAT", order = 98, description = "text (the default) or json.")
    private Kind kind = Kind.TEXT;

    boolean isJson() {
        return kind == Kind.JSON;
    }

    String line(String json, String text) {
        return SafeText.line(isJson() ? json : text) + "\n";
    }
}
