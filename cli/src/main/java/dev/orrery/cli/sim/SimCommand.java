package dev.orrery.cli.sim;

import static java.util.Objects.requireNonNull;

import dev.orrery.cli.ExitStatus;
import dev.orrery.cli.Subcommand;
import dev.orrery.cli.output.Terminal;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** The parent of the simulators. */
@Command(
        name = "sim",
        description = "Run the real algorithms on a simulated network.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {ElectCommand.class, ZonesCommand.class, PaperCommand.class})
public final class SimCommand extends Subcommand {
    @Spec
    @Nullable
    CommandSpec spec;

    @Override
    public int run(Terminal terminal, Map<String, String> environment) {
        requireNonNull(spec).commandLine().getUsageMessage().lines().forEach(terminal::say);
        return ExitStatus.BAD_INPUT;
    }
}
