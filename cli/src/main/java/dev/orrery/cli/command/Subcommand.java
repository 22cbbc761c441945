package dev.orrery.cli.command;

import dev.orrery.cli.output.Terminal;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** A command whose options picocli has filled in. It reports a refusal by throwing an {@code OrreryException}. */
@Command(sortOptions = false, sortSynopsis = false)
public abstract class Subcommand {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            order = Integer.MAX_VALUE,
            description = "Show this help.")
    boolean help;

    /** Returns an {@link ExitStatus}. */
    public abstract int run(Terminal terminal, Map<String, String> environment);
}
