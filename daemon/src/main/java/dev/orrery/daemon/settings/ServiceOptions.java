package dev.orrery.daemon.settings;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.base.Names;
import dev.orrery.daemon.services.Collector;
import dev.orrery.daemon.services.HostFacts;
import dev.orrery.daemon.services.MemberHooks;
import dev.orrery.daemon.services.Service;
import dev.orrery.daemon.services.ShellHandler;
import dev.orrery.daemon.text.Durations;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The options of {@code orrery agent} for facts, collectors, handlers and hooks. All of them can be reloaded. */
final class ServiceOptions {
    private static final int MAX_COLLECTORS = 64;

    @Option(
            names = "--facts",
            paramLabel = "TIME|off",
            description = "How often to read the host's sys_* attributes (default: 10s).")
    private String facts = "10s";

    @Option(
            names = "--facts-disk",
            paramLabel = "DIR",
            description = "A directory on the disk that sys_disk_* describe (default: /).")
    private Path disk = Path.of("/");

    @Option(
            names = "--collect",
            paramLabel = "NAME=COMMAND",
            description =
                    "Set an attribute to what a shell command prints, every 30 s. May be repeated. The configuration file has other schedules, and files.")
    private List<String> collectors = new ArrayList<>();

    @Option(
            names = "--handler",
            paramLabel = "NAME=COMMAND",
            description = "A shell command that any member may run here with `orrery call NAME`. May be repeated.")
    private List<String> handlers = new ArrayList<>();

    @Option(
            names = "--on-join",
            paramLabel = "COMMAND",
            description = "A shell command to run when hosts join. It reads their names and addresses.")
    private String onJoin = "";

    @Option(names = "--on-leave", paramLabel = "COMMAND", description = "The same when hosts leave.")
    private String onLeave = "";

    @Option(names = "--on-fail", paramLabel = "COMMAND", description = "The same when hosts fail.")
    private String onFail = "";

    @Option(
            names = "--on-cut-off",
            paramLabel = "COMMAND",
            description =
                    "A shell command to run when this agent loses most of the fleet at once. --on-fail then does not run.")
    private String onCutOff = "";

    @Option(
            names = "--on-zone",
            paramLabel = "ZONE",
            description = "Run --on-join, --on-leave and --on-fail only for this zone's hosts (default: /).")
    private String onZone = Names.ROOT;

    List<Service> services(List<Collector> fromFile) {
        List<Service> services = new ArrayList<>();
        if (!facts.equalsIgnoreCase("off")) {
            services.add(hostFacts());
        }
        if (fromFile.size() + collectors.size() > MAX_COLLECTORS) {
            throw new OrreryException(
                    BAD_INPUT, "there can be at most " + MAX_COLLECTORS + " collectors; one can set many attributes");
        }
        // If two have the same name the later one wins, so that the command line overrides the file.
        Map<String, Service> named = new LinkedHashMap<>();
        Stream.concat(fromFile.stream(), collectors.stream().map(Collector::parse))
                .forEach(collector -> named.put("collect " + collector.name(), collector));
        for (String option : handlers) {
            ShellHandler handler = ShellHandler.parse(option);
            named.put("handler " + handler.name(), handler);
        }
        services.addAll(named.values());
        String zone = Names.zone(onZone);
        if (!onJoin.isBlank() || !onLeave.isBlank() || !onFail.isBlank() || !onCutOff.isBlank()) {
            services.add(new MemberHooks(zone, onJoin.strip(), onLeave.strip(), onFail.strip(), onCutOff.strip()));
        }
        return services;
    }

    private HostFacts hostFacts() {
        Duration every = Durations.parse("--facts", facts);
        if (every.toSeconds() < 1 || every.toHours() > 24) {
            throw new OrreryException(BAD_INPUT, "--facts must be from 1s to 1d, or off");
        }
        if (!Files.exists(disk)) {
            throw new OrreryException(BAD_INPUT, "--facts-disk " + disk + " does not exist");
        }
        return new HostFacts(every, disk);
    }
}
