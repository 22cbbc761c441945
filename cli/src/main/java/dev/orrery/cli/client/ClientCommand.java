package dev.orrery.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.cli.command.Subcommand;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.settings.ApiFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command that asks a running agent. */
abstract class ClientCommand extends Subcommand {
    static final String SQL_HELP = "A SELECT over the table `hosts`, or - to read it from standard input.";
    static final String NAME_HELP = "The standing query's name.";
    static final String ZONE_HELP = "Cover only this zone, such as /eu/ams (default: the whole cluster).";
    /** Far above the agent's limit on SQL, so that oversized input is refused with the agent's own message. */
    private static final int MAX_INPUT_BYTES = 1 << 20;

    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            order = 99,
            description = ApiFiles.DIRECTORY_HELP + " Without it, ORRERY_ADDR and ORRERY_TOKEN may name the agent.")
    private @Nullable Path dataDir;

    private Map<String, String> environment = Map.of();

    @Override
    public final int run(Terminal terminal, Map<String, String> environment) {
        this.environment = environment;
        return run(terminal);
    }

    abstract int run(Terminal terminal);

    final AgentClient agent() {
        return AgentClient.find(dataDir, environment);
    }

    /** Why the agent cannot reach most of its fleet, if it cannot. A result for one zone or one vote does not show that. */
    final Optional<String> cutOffReason() {
        try {
            Value reason = new ReplyFields(agent().call("GET", "/readyz?allow_partial=true")).get("cut_off");
            return reason.isNull() ? Optional.empty() : Optional.of(reason.display());
        } catch (OrreryException notReady) {
            return Optional.of(String.valueOf(notReady.getMessage()));
        }
    }

    /** Makes a request, and runs {@code warn} if it finds nothing, since what it sought may be beyond a partition. */
    static String warningIfNotFound(Supplier<String> request, Runnable warn) {
        try {
            return request.get();
        } catch (OrreryException e) {
            if (e.kind() == OrreryException.Kind.NOT_FOUND) {
                warn.run();
            }
            throw e;
        }
    }

    static String queryPath(String name) {
        return "/v1/queries/" + Names.query(name);
    }

    static String sql(String argument, Terminal terminal) {
        try {
            return argument.equals("-")
                    ? UTF_8.newDecoder()
                            .decode(ByteBuffer.wrap(terminal.in().readNBytes(MAX_INPUT_BYTES)))
                            .toString()
                    : argument;
        } catch (IOException e) {
            throw Payload.unreadable(e);
        }
    }
}
