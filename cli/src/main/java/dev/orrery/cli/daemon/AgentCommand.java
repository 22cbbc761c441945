package dev.orrery.cli.daemon;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.api.OrreryException;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.command.Subcommand;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.PublishedApi;
import dev.orrery.daemon.ReloadableServices;
import dev.orrery.daemon.SighupHandler;
import dev.orrery.daemon.StopSignal;
import dev.orrery.daemon.settings.AgentOptions;
import dev.orrery.daemon.settings.Settings;
import dev.orrery.server.dns.DnsServer;
import java.security.Security;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
        description = {
            "Run this host's agent until it is stopped.",
            "With no key and no --join it founds a cluster, and says how to join it. SIGTERM or Ctrl-C makes it leave the cluster gracefully, and SIGHUP reload its settings.",
            "Each option is also a variable, such as ORRERY_KEY_FILE."
        },
        footer = "%nExample: orrery agent --name /eu/ams/web1 --bind 10.0.0.6 --join 10.0.0.5 --key-file cluster.key")
public final class AgentCommand extends Subcommand {
    @Mixin
    private AgentOptions options = new AgentOptions();

    @Spec
    private CommandSpec spec = CommandSpec.create();

    private final Function<AgentBuilder, Agent> starter;

    public AgentCommand() {
        this(AgentBuilder::startPaused);
    }

    /** Lets a test get hold of the agent. */
    AgentCommand(Function<AgentBuilder, Agent> starter) {
        this.starter = starter;
    }

    @Override
    @SuppressWarnings({"try", "FutureReturnValueIgnored"}) // Two of the resources are only to be closed.
    public int run(Terminal terminal, Map<String, String> environment) {
        // The JVM would remember for 10 s that a seed's name did not resolve, and its old addresses for 30 s.
        Security.setProperty("networkaddress.cache.ttl", "0");
        Security.setProperty("networkaddress.cache.negative.ttl", "0");
        Settings settings = Settings.of(options, spec, environment);
        List<String> arguments = spec.commandLine().getParseResult().originalArgs();
        try (StopSignal stop = new StopSignal();
                Agent agent = starter.apply(settings.builder());
                ReloadableServices daemon = new ReloadableServices(
                        agent, settings, () -> Settings.of(arguments, environment), terminal::say);
                SighupHandler sighup = new SighupHandler(() -> reload(daemon, terminal));
                DnsServer dns =
                        settings.dns().map(wanted -> wanted.serve(agent)).orElse(null);
                PublishedApi api = daemon.start(stop)) {
            boolean waits = AgentInternals.of(agent).addresses.awaited().isPresent();
            terminal.say("The agent " + agent.name()
                    + (waits ? " waits for an address" : " gossips on " + agent.address()) + " and serves " + api.urls()
                    + (dns == null ? "" : " and DNS on " + dns.address()) + ", with its data in "
                    + settings.files().directory());
            settings.api().warning().ifPresent(warning -> terminal.say("warning: " + warning));
            if (!options.namesPeers() && !waits) {
                options.joinHint()
                        .lines(
                                agent.address(),
                                settings.files().directory(),
                                AgentInternals.of(settings.builder()).hasStaleKeys())
                        .forEach(terminal::say);
            }
            agent.whenStopped().whenComplete((done, crash) -> stop.request());
            stop.await(Long.MAX_VALUE);
            return agent.fault().isPresent() ? ExitStatus.FAILED : ExitStatus.DONE;
        }
    }

    private static void reload(ReloadableServices daemon, Terminal terminal) {
        try {
            daemon.reload();
        } catch (OrreryException e) {
            terminal.error("the settings were not reloaded: " + e.getMessage());
        }
    }
}
