package dev.orrery.cli.command;

import static java.util.Objects.requireNonNull;

import dev.orrery.cli.output.Terminal;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command that only groups subcommands. Run on its own, it lists them. */
@Command(synopsisSubcommandLabel = "COMMAND")
public abstract class CommandGroup extends Subcommand {
    @Spec
    @Nullable
    CommandSpec spec;

    @Override
    public final int run(Terminal terminal, Map<String, String> environment) {
        requireNonNull(spec).commandLine().getUsageMessage().lines().forEach(terminal::say);
        return ExitStatus.BAD_INPUT;
    }
}
