package dev.orrery.cli.client;

import dev.orrery.base.Names;
import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Listing;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.services.ShellCommand;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        description = {
            "Print a standing query's answer now, and again at each change.",
            "With --format json each answer is one line; otherwise an empty line parts them.",
            "While this agent has lost most of the fleet, the last good answer stands."
        })
public final class WatchCommand extends PrintingCommand {
    @Parameters(paramLabel = "NAME", description = NAME_HELP)
    private String name = "";

    @Option(names = "--zone", paramLabel = "ZONE", description = ZONE_HELP)
    private String zone = Names.ROOT;

    @Option(
            names = "--exec",
            paramLabel = "COMMAND",
            description =
                    "Run a shell command with each answer on its standard input, as JSON unless --format is given. If it is slow, it skips to the latest.")
    private @Nullable String exec;

    @Option(names = "--allow-partial", description = "Give every answer, even while this agent is cut off.")
    private boolean allowPartial;

    @Spec
    private CommandSpec spec = CommandSpec.create();

    private String separator = "";

    @Override
    int run(Terminal terminal) {
        String target = queryPath(name) + "/watch?zone=" + AgentClient.encode(zone) + "&allow_partial=" + allowPartial;
        if (exec != null) {
            return execute(target, exec, terminal);
        }
        return Events.follow(agent(), target, null, terminal, (event, json) -> {
            terminal.print(separator);
            print(json, terminal);
            separator = format == Format.JSON ? "" : "\n";
            return true;
        });
    }

    private int execute(String target, String command, Terminal terminal) {
        Format form = spec.commandLine().getParseResult().hasMatchedOption("--format") ? format : Format.JSON;
        try (AnswerRunner runner = new AnswerRunner(new ShellCommand(command, Map.of()), terminal)) {
            return Events.follow(agent(), target, null, terminal, (event, json) -> {
                Listing result = Listing.parse(json);
                result.caveats().forEach(terminal::say);
                runner.offer(form.render(result));
                return true;
            });
        }
    }
}
