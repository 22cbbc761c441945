package dev.orrery.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.cli.ExitStatus;
import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Terminal;
import dev.orrery.protocol.Names;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Print a standing query's answer now, and again at each change.",
            "With --format json each answer is one line; otherwise an empty line parts them."
        })
public final class WatchCommand extends PrintingCommand {
    private static final String DATA = "data: ";

    @Parameters(paramLabel = "NAME", description = NAME_HELP)
    private String name = "";

    @Option(names = "--zone", paramLabel = "ZONE", description = ZONE_HELP)
    private String zone = Names.ROOT;

    @Override
    int run(Terminal terminal) {
        String target = queryPath(name) + "/watch?zone=" + AgentClient.encode(zone);
        AgentClient agent = agent();
        try (BufferedReader events =
                new BufferedReader(new InputStreamReader(agent.open("GET", target, null), UTF_8))) {
            follow(events, terminal);
        } catch (IOException e) {
            throw agent.lost(e);
        }
        // A watch has no natural end: the agent ended it and said why, or nobody reads the output.
        return ExitStatus.FAILED;
    }

    private void follow(BufferedReader events, Terminal terminal) throws IOException {
        boolean isError = false;
        String separator = "";
        for (String line = events.readLine(); line != null; line = events.readLine()) {
            if (!line.startsWith(DATA)) {
                isError = line.equals("event: error");
            } else if (isError) {
                terminal.error(Objects.requireNonNullElse(AgentClient.errorIn(line.substring(DATA.length())), line));
            } else {
                terminal.print(separator);
                print(line.substring(DATA.length()), terminal);
                separator = format == Format.JSON ? "" : "\n";
            }
            if (terminal.isBroken()) {
                return;
            }
        }
    }
}
