package dev.orrery.cli.sim;

import dev.orrery.cli.command.CommandGroup;
import picocli.CommandLine.Command;

/** The parent of the simulators. */
@Command(
        name = "sim",
        description = "Run the real algorithms on a simulated network.",
        subcommands = {SimElectCommand.class, ZonesCommand.class, PaperCommand.class})
public final class SimCommand extends CommandGroup {}
