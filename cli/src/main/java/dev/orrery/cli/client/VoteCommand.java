package dev.orrery.cli.client;

import dev.orrery.base.Inputs;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.text.Durations;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Cast this host's one ballot in a vote.",
            "It is stored on two hosts before the command ends, and outlives this one. Repeating it is harmless; changing it is refused."
        },
        footer = "%nExample: orrery vote release-7 yes")
public final class VoteCommand extends PrintingCommand {
    static final String GENERATION =
            "Which use of the name is meant; a new number starts afresh (default: the latest).";

    @Parameters(index = "0", paramLabel = "NAME", description = "The vote's name.")
    private String name = "";

    @Parameters(index = "1", paramLabel = "CHOICE", description = "Any text, of up to 256 bytes.")
    private String choice = "";

    @Option(
            names = "--weight",
            paramLabel = "W",
            description = "What the ballot counts for, a whole number (default: 1).")
    private long weight = 1;

    @Option(names = "--generation", paramLabel = "G", description = GENERATION)
    private long generation;

    @Option(
            names = "--retain",
            paramLabel = "TIME",
            description = "How long the vote is kept, if this is its first ballot (default: 1d).")
    private String retain = "1d";

    @Override
    int run(Terminal terminal) {
        long retainMillis = Durations.parse("--retain", retain).toMillis();
        Map<String, Object> body =
                Map.of("choice", choice, "weight", weight, "generation", generation, "retain_ms", retainMillis);
        terminal.print(new ReplyFields(agent().call("POST", path(name), body)).render(format, "generation"));
        return ExitStatus.DONE;
    }

    static String path(String name) {
        return "/v1/votes/" + Inputs.name(name, "a vote");
    }
}
