package dev.orrery.cli.daemon;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;

import dev.orrery.agent.internal.storage.FileErrors;
import dev.orrery.api.OrreryException;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.command.Subcommand;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.text.SafeText;
import dev.orrery.server.access.ApiTokens;
import dev.orrery.server.access.TokenScope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Print a new token for the HTTP API, and add its digest to a token file.",
            "Agents accept it once they have the file as --http-tokens. Remove its line to revoke it."
        },
        footer = "%nExample: orrery token metrics api.tokens --label prometheus > prometheus.token")
public final class TokenCommand extends Subcommand {
    @Parameters(
            index = "0",
            paramLabel = "SCOPE",
            description = "metrics, read or admin. Each includes those before it.")
    private String scope = "";

    @Parameters(
            index = "1",
            paramLabel = "FILE",
            description = "The token file, which is made if need be. It gets no secret.")
    private Path file = Path.of("");

    @Option(names = "--label", paramLabel = "TEXT", description = "A comment for its line, to say whose it is.")
    private String label = "";

    @Override
    public int run(Terminal terminal, Map<String, String> environment) {
        TokenScope granted = TokenScope.named(scope)
                .orElseThrow(() -> new OrreryException(
                        BAD_INPUT, "the scope '" + scope + "' is unknown: use metrics, read or admin"));
        String token = ApiTokens.generate();
        String line =
                granted + " " + ApiTokens.digest(token) + (label.isBlank() ? "" : " # " + SafeText.line(label)) + "\n";
        try {
            String before = "";
            if (Files.exists(file)) {
                // Refuses a file of another kind, which a slip of the hand must not spoil.
                ApiTokens.read(file);
                before = Files.readString(file);
            }
            Files.writeString(
                    file, before.isEmpty() || before.endsWith("\n") ? line : "\n" + line, CREATE, APPEND, SYNC);
        } catch (IOException e) {
            throw new OrreryException(UNAVAILABLE, "cannot write " + file + ": " + FileErrors.reason(e));
        }
        terminal.print(token + "\n");
        return ExitStatus.DONE;
    }
}
