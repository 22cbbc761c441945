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
}
