package dev.orrery.cli.client;

import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Listing;
import dev.orrery.cli.output.Terminal;
import picocli.CommandLine.Option;

/** A command that prints data. */
abstract class PrintingCommand extends ClientCommand {
    @Option(names = "--format", paramLabel = "FORMAT", order = 98, description = "table (the default), json or csv.")
    Format format = Format.TABLE;

    final Listing print(String json, Terminal terminal) {
        Listing result = Listing.parse(json);
        terminal.print(format.render(result));
        for (String caveat : result.caveats()) {
            terminal.say(caveat);
        }
        return result;
    }

    /** Prints a result that was gathered from the live hosts, and says so if this agent may be cut off from the rest. */
    final Listing printGathered(String json, Terminal terminal) {
        Listing result = print(json, terminal);
        if (!result.suggestsCutOff()) {
            warnIfCutOff(terminal);
        }
        return result;
    }

    final void warnIfCutOff(Terminal terminal) {
        cutOffReason().ifPresent(reason -> terminal.say("warning: " + reason));
    }
}
