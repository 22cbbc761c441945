package dev.orrery.cli.client;

import dev.orrery.base.Names;
import dev.orrery.cli.output.Terminal;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(description = "List a zone's children, with their members and representatives.")
public final class LsCommand extends AnswerCommand {
    private static final String SQL = "SELECT name, kind, members, failed, representatives FROM children ORDER BY name";

    @Parameters(paramLabel = "ZONE", arity = "0..1", description = "Such as /eu (default: /).")
    private String zone = Names.ROOT;

    @Override
    String ask(Terminal terminal) {
        return agent().call("POST", "/v1/query", Map.of("sql", SQL, "zone", zone));
    }
}
