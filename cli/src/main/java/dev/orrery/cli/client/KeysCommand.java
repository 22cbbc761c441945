package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.AgentTrust;
import dev.orrery.api.OrreryException;
import dev.orrery.base.Names;
import dev.orrery.cli.command.CommandGroup;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Listing;
import dev.orrery.cli.output.Terminal;
import dev.orrery.protocol.transport.ClusterKey;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Change the cluster's key while it runs.",
            "Each step prints how many hosts accept each key and speak with it, and exits with 3 if any lags, did not reply, has failed or has stopped."
        },
        footer = {
            "%nExample:",
            "  (umask 077; orrery keygen > new.key)",
            "  orrery keys install new.key && orrery keys use new.key && orrery keys remove old.key"
        },
        subcommands = {
            KeysCommand.Show.class,
            KeysCommand.Install.class,
            KeysCommand.Use.class,
            KeysCommand.Remove.class
        })
public final class KeysCommand extends CommandGroup {
    private static final String PATH = "/v1/keys";
    private static final String KEY_HELP = "A file that holds the key, or its id from `orrery keys list`.";

    abstract static class Step extends PrintingCommand {
        abstract String call();

        @Override
        final int run(Terminal terminal) {
            String json = call();
            Listing result = print(json, terminal);
            ReplyFields fields = new ReplyFields(json);
            List<String> lagging = fields.texts("lagging");
            if (!lagging.isEmpty()) {
                terminal.say(
                        "lagging, with other keys than this agent's: " + Names.few(lagging, Listing.MAX_NAMES_SHOWN));
            }
            List<String> left = fields.texts("left");
            if (!left.isEmpty()) {
                terminal.say("stopped, so their keys are not known: " + Names.few(left, Listing.MAX_NAMES_SHOWN)
                        + "; `orrery forget` those that are gone for good");
            }
            boolean absent = !left.isEmpty() || !result.coverage().isComplete();
            return lagging.isEmpty() && !absent ? ExitStatus.DONE : ExitStatus.PARTIAL;
        }
    }

    @Command(name = "list", description = "Ask every host which keys it has.")
    static final class Show extends Step {
        @Override
        String call() {
            return agent().call("GET", PATH);
        }
    }

    @Command(name = "install", description = "Have every host accept a new key.")
    static final class Install extends Step {
        @Parameters(paramLabel = "FILE", description = "The key, from `orrery keygen`.")
        private String file = "";

        @Override
        String call() {
            return agent().call("POST", PATH, Map.of("key", read(file)));
        }
    }

    @Command(name = "use", description = "Have every host speak with an installed key.")
    static final class Use extends Step {
        @Parameters(paramLabel = "KEY", description = KEY_HELP)
        private String key = "";

        @Override
        String call() {
            return agent().call("POST", pathOf(key) + "/use");
        }
    }

    @Command(name = "remove", description = "Have every host refuse a key for good, whatever its key file says.")
    static final class Remove extends Step {
        @Parameters(paramLabel = "KEY", description = KEY_HELP)
        private String key = "";

        @Option(
                names = "--force",
                description = "Go on although hosts have failed, have stopped or lag. They will need the new key file.")
        private boolean force;

        @Override
        String call() {
            return agent().call("DELETE", pathOf(key) + "?force=" + force);
        }
    }

    private static String pathOf(String key) {
        return PATH + "/" + (ClusterKey.isLabel(key) ? key : AgentTrust.idOf(read(key)));
    }

    /**
     * Reads a key file. A key given in place of a file name is refused first, since a "no such file" error would print
     * it.
     */
    private static String read(String file) {
        if (file.matches("[A-Za-z0-9+/]{43}=")) {
            throw new OrreryException(
                    BAD_INPUT, "give a file that holds the key: other users of this machine can see a command line");
        }
        return AgentTrust.keyIn(Path.of(file));
    }
}
