package dev.orrery.cli.demo;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.storage.DataDirectory;
import dev.orrery.api.OrreryException;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.command.Subcommand;
import dev.orrery.cli.hosts.HostEntry;
import dev.orrery.cli.hosts.HostsArgument;
import dev.orrery.cli.hosts.HostsFile;
import dev.orrery.cli.hosts.SampleFleet;
import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Listing;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.PublishedApi;
import dev.orrery.daemon.StopSignal;
import dev.orrery.daemon.settings.ApiFiles;
import dev.orrery.daemon.settings.ApiOptions;
import dev.orrery.daemon.settings.MeshOptions;
import dev.orrery.server.AnswerJson;
import dev.orrery.server.DaemonControl;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description = {
            "Run a whole cluster on this machine, to try the other commands on.",
            "The agents are real and gossip over loopback. The first serves the API. No state is left behind.",
            "If 127.0.0.1:7461 is taken and --http is not given, the API takes any free port."
        })
public final class DemoCommand extends Subcommand {
    private static final int DEFAULT_HOSTS = 24;
    private static final int MAX_HOSTS = 1000;
    private static final long TICK_MILLIS = 1000;
    private static final int HOSTS_ASKED_PER_TICK = 100;

    /**
     * Above this size the dashboard's charts are not installed, since three standing queries would overload a small
     * machine.
     */
    private static final int MAX_CHARTED_HOSTS = 200;

    @Option(
            names = "--hosts",
            paramLabel = "N|FILE",
            description =
                    "How many hosts to make up (default: 24), or your own inventory: CSV or JSON Lines, with a `name` and any attributes.")
    private @Nullable String hosts;

    @Option(
            names = "--mesh",
            paramLabel = "TOPOLOGY",
            description =
                    "Wire the agents as a mesh: line:N, ring:N, grid:WxH, geometric:N, or a file that `orrery sim elect` reads.")
    private @Nullable String topology;

    @Option(
            names = "--radius",
            paramLabel = "R",
            description = "The radio range, for geometric:N or a file of positions.")
    private @Nullable Double radius;

    @Option(names = "--election", paramLabel = "NAME", description = MeshOptions.ELECTION_HELP)
    private @Nullable String election;

    @Option(names = "--data-dir", paramLabel = "DIR", description = ApiFiles.DIRECTORY_HELP)
    private @Nullable Path dataDir;

    @Mixin
    private ApiOptions http = new ApiOptions();

    @Override
    public int run(Terminal terminal, Map<String, String> environment) {
        // The agents' log lines about each other would bury the instructions.
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", "warn");
        boolean madeUp = hosts == null || HostsArgument.count(hosts).isPresent();
        DemoMesh mesh = mesh(madeUp, terminal);
        List<HostEntry> fleet = fleet(madeUp, mesh, terminal);
        checked(fleet.size());
        ApiOptions.Checked wanted = http.check();
        ApiFiles files = ApiFiles.locate(dataDir, environment);
        try (StopSignal stop = new StopSignal();
                DataDirectory directory = DataDirectory.lock(files.directory())) {
            boolean tokenIsOurs = !Files.exists(files.token());
            terminal.say("Starting " + fleet.size() + (fleet.size() == 1 ? " agent" : " agents") + " on loopback...");
            DemoCluster cluster = new DemoCluster(fleet, mesh);
            if (!cluster.start(stop, terminal::say)) {
                return ExitStatus.DONE;
            }
            try (PublishedApi api = publish(cluster.first(), wanted, files, stop)) {
                DemoSuggestions suggestions = new DemoSuggestions(fleet, dataDir, mesh != null);
                Map<String, String> charts = fleet.size() > MAX_CHARTED_HOSTS ? Map.of() : suggestions.charts();
                api.server().offer(new DemoFaultControls(cluster, charts));
                suggestions
                        .lines(api.address(), api.server().newDashboardLink(), files)
                        .forEach(terminal::say);
                show(cluster, suggestions.question(), madeUp, terminal, stop);
            } finally {
                PublishedApi.delete(directory.resolve("api.addr.spare"));
                if (tokenIsOurs) {
                    PublishedApi.delete(
                            directory.resolve(files.token().getFileName().toString()));
                }
            }
        }
        return ExitStatus.DONE;
    }

    private @Nullable DemoMesh mesh(boolean madeUp, Terminal terminal) {
        if (topology == null) {
            if (radius != null || election != null) {
                throw new OrreryException(BAD_INPUT, "--radius and --election are for a mesh: add --mesh TOPOLOGY");
            }
            return null;
        }
        if (hosts != null && madeUp) {
            throw new OrreryException(
                    BAD_INPUT, "the topology says how many hosts a mesh has: leave out --hosts " + hosts);
        }
        DemoMesh mesh = DemoMesh.of(topology, radius, MeshOptions.election(election));
        if (mesh.reachable() < checked(mesh.size())) {
            terminal.say("The network is not connected: the first agent reaches " + mesh.reachable() + " of its "
                    + mesh.size() + " hosts, and answers for those.");
        }
        return mesh;
    }

    private List<HostEntry> fleet(boolean madeUp, @Nullable DemoMesh mesh, Terminal terminal) {
        if (hosts != null && !madeUp) {
            List<HostEntry> given = HostsFile.read(Path.of(hosts), terminal::say);
            return mesh == null ? given : mesh.hosts(given);
        }
        return mesh == null
                ? SampleFleet.of(
                        hosts == null
                                ? DEFAULT_HOSTS
                                : checked(HostsArgument.count(hosts).orElseThrow()))
                : mesh.hosts(null);
    }

    private static int checked(int count) {
        if (count < 1 || count > MAX_HOSTS) {
            throw new OrreryException(
                    BAD_INPUT, "the demo runs from 1 to " + MAX_HOSTS + " real agents, and was given " + count);
        }
        return count;
    }

    private PublishedApi publish(Agent agent, ApiOptions.Checked wanted, ApiFiles files, StopSignal stop) {
        try {
            return new PublishedApi(agent, wanted, files, stop, DaemonControl.NONE);
        } catch (OrreryException e) {
            if (http.namesAddress()) {
                throw e;
            }
            return new PublishedApi(agent, wanted.onAnyPort(), files, stop, DaemonControl.NONE);
        }
    }

    /** A terminal gets the answer redrawn in place; a pipe or a file gets it once. */
    private static void show(DemoCluster cluster, String sql, boolean drifting, Terminal terminal, StopSignal stop) {
        boolean redraw = drifting && Boolean.getBoolean("orrery.terminal");
        String shown = answer(cluster, sql);
        terminal.print(shown);
        int ticksPerAnswer = 1 + cluster.names().size() / HOSTS_ASKED_PER_TICK;
        for (long tick = 1; !stop.await(TICK_MILLIS); tick++) {
            if (drifting) {
                cluster.drift();
            }
            if (redraw && tick % ticksPerAnswer == 0) {
                String upAndErase = "\033[" + shown.lines().count() + "F\033[J";
                shown = answer(cluster, sql);
                terminal.print(upAndErase + shown);
            }
        }
    }

    private static String answer(DemoCluster cluster, String sql) {
        try {
            Listing result = Listing.of(AnswerJson.of(cluster.first().query(sql)));
            return Format.TABLE.render(result) + "(" + result.hosts() + (result.hosts() == 1 ? " host" : " hosts")
                    + " answered)\n";
        } catch (OrreryException e) {
            return "(no answer)\n";
        }
    }
}
