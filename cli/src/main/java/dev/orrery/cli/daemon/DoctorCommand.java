package dev.orrery.cli.daemon;

import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.agent.internal.storage.DataDirectory;
import dev.orrery.api.Value;
import dev.orrery.cli.client.Diagnosis;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.command.Subcommand;
import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Listing;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.settings.AgentOptions;
import dev.orrery.daemon.settings.Settings;
import dev.orrery.server.DaemonControl;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        description = {
            "Find out why an agent does not join, or is not reached: a wrong key, a blocked port or a bad advertised address.",
            "Alone it examines the running agent. With the options of `orrery agent` it tries those, and joins nothing. It exits with 1 if it finds a problem."
        },
        footer = "%nExample: orrery doctor --bind 10.0.0.6 --join 10.0.0.5 --key-file cluster.key")
public final class DoctorCommand extends Subcommand {
    private static final Set<String> NOT_SETTINGS = Set.of("--format", "--data-dir", "--config");

    @Mixin
    private AgentOptions options = new AgentOptions();

    @Option(names = "--format", paramLabel = "FORMAT", order = 98, description = "table (the default), json or csv.")
    private Format format = Format.TABLE;

    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Override
    public int run(Terminal terminal, Map<String, String> environment) {
        Value.Obj report = examine(environment);
        terminal.print(format.render(Listing.of(report)));
        return Value.of(true).equals(report.fields().get("healthy")) ? ExitStatus.DONE : ExitStatus.FAILED;
    }

    private Value.Obj examine(Map<String, String> environment) {
        List<String> given = spec.commandLine().getParseResult().matchedOptions().stream()
                .map(OptionSpec::longestName)
                .toList();
        if (given.stream().allMatch("--format"::equals)
                && !environment.getOrDefault("ORRERY_ADDR", "").isEmpty()) {
            return Diagnosis.ask(null, environment);
        }
        Settings settings = Settings.of(options, spec, environment);
        Path directory = settings.files().directory();
        boolean hasSettings = !NOT_SETTINGS.containsAll(given) || options.config() != null || options.namesPeers();
        if (!hasSettings
                || (NOT_SETTINGS.containsAll(given)
                        && Files.exists(settings.files().address())
                        && isLocked(directory))) {
            return Diagnosis.ask(directory, environment);
        }
        return DaemonControl.json(AgentInternals.diagnose(settings.builder(), null));
    }

    private static boolean isLocked(Path directory) {
        try {
            return DataDirectory.isLocked(directory);
        } catch (IOException unreadable) {
            return false;
        }
    }
}
