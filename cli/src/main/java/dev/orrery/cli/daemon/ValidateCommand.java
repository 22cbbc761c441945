package dev.orrery.cli.daemon;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.command.Subcommand;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.settings.AgentOptions;
import dev.orrery.daemon.settings.Settings;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        description = {
            "Check an agent's settings, and the files that they name, without starting it.",
            "It takes what `orrery agent` does: options, ORRERY_* variables and a configuration file."
        },
        footer = "%nExample: orrery validate /etc/orrery/orrery.toml")
public final class ValidateCommand extends Subcommand {
    @Parameters(paramLabel = "FILE", arity = "0..1", description = "The same as --config FILE.")
    private @Nullable Path file;

    @Mixin
    private AgentOptions options = new AgentOptions();

    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Override
    public int run(Terminal terminal, Map<String, String> environment) {
        Map<String, String> variables = new HashMap<>(environment);
        if (file != null) {
            if (options.config() != null) {
                throw new OrreryException(BAD_INPUT, "give the configuration file once, with or without --config");
            }
            variables.put("ORRERY_CONFIG", file.toString());
        }
        Settings settings = Settings.of(options, spec, variables);
        settings.builder().check();
        settings.api().warning().ifPresent(warning -> terminal.say("warning: " + warning));
        terminal.print("The settings are valid.\n");
        return ExitStatus.DONE;
    }
}
