package dev.orrery.cli.daemon;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.agent.net.HostPort;
import dev.orrery.agent.net.LocalHost;
import dev.orrery.cli.ApiFiles;
import dev.orrery.cli.Durations;
import dev.orrery.cli.ExitStatus;
import dev.orrery.cli.Subcommand;
import dev.orrery.cli.hosts.Assignments;
import dev.orrery.cli.output.Terminal;
import dev.orrery.protocol.NodeConfig;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        description = {
            "Run this host's agent until it is stopped.",
            "With no key and no --join it founds a cluster, and says how to join it. SIGTERM or Ctrl-C makes it leave the cluster gracefully."
        },
        footer = "%nExample: orrery agent --name /eu/ams/web1 --bind 10.0.0.6 --join 10.0.0.5 --key-file cluster.key")
public final class AgentCommand extends Subcommand {
    @Option(
            names = "--name",
            paramLabel = "PATH",
            description = "This host's place in the tree of zones, such as /eu/ams/web1 (default: /HOSTNAME).")
    private @Nullable String name;

    @Option(
            names = "--bind",
            paramLabel = "ADDR",
            description = "The UDP address to gossip on (default: 127.0.0.1:7460, which only this machine can reach).")
    private String bind = "127.0.0.1:7460";

    @Option(
            names = "--advertise",
            paramLabel = "ADDR",
            description = "The address that peers should use, if it is not the bound one.")
    private @Nullable String advertise;

    @Mixin
    private ApiOptions http = new ApiOptions();

    @Option(
            names = "--join",
            paramLabel = "ADDR",
            description = "A member to join through, by address or name. May be repeated.")
    private List<String> join = new ArrayList<>();

    @Option(
            names = "--key-file",
            paramLabel = "FILE",
            description = "The cluster's key, from `orrery keygen` (default: cluster.key in the data directory).")
    private @Nullable Path keyFile;

    @Option(
            names = "--identity",
            paramLabel = "FILE",
            description = "This host's certificate and key, from `orrery ca issue`. It gives the host its name.")
    private @Nullable Path identity;

    @Option(
            names = "--cluster",
            paramLabel = "NAME",
            description = "The cluster's name, the same on every host (default: orrery).")
    private @Nullable String cluster;

    @Option(names = "--data-dir", paramLabel = "DIR", description = ApiFiles.DIRECTORY_HELP)
    private @Nullable Path dataDir;

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "An attribute to start with. May be repeated.")
    private List<String> set = new ArrayList<>();

    @Option(
            names = "--handler",
            paramLabel = "NAME=COMMAND",
            description = "A shell command that any member may run here with `orrery call NAME`. May be repeated.")
    private List<String> handlers = new ArrayList<>();

    @Option(
            names = "--voters",
            paramLabel = "NAME,...",
            description = "The agents that grant locks, such as /a,/b,/c. Each of them needs the same list.")
    private List<String> voters = new ArrayList<>();

    @Option(
            names = "--forget-after",
            paramLabel = "TIME",
            description = "How long a failed host is counted, such as 90s, 15m or 2h (default: 1d).")
    private @Nullable String forgetAfter;

    @Option(
            names = "--push-bytes-per-second",
            paramLabel = "N",
            description = "The ceiling on what is sent to spread changes (default: ${DEFAULT-VALUE}).")
    private long pushBytesPerSecond = NodeConfig.DEFAULT_PUSH_BYTES_PER_SECOND;

    @Mixin
    private MeshOptions mesh = new MeshOptions();

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "A TOML file whose keys are these options' names. The command line overrides it.")
    private @Nullable Path config;

    @Spec
    private CommandSpec spec = CommandSpec.create();

    @Override
    public int run(Terminal terminal, Map<String, String> environment) {
        if (config != null) {
            new ConfigFile(config).applyTo(spec);
        }
        ApiFiles files = ApiFiles.locate(dataDir, environment);
        ApiOptions.Checked served = http.check();
        AgentBuilder builder = builder().dataDir(files.directory());
        List<ShellHandler> commands = handlers.stream().map(ShellHandler::parse).toList();
        try (StopSignal stop = new StopSignal();
                Agent agent = builder.start();
                PublishedApi api = new PublishedApi(agent, served, files, stop)) {
            commands.forEach(handler -> agent.coordinator().handle(handler.name(), handler));
            terminal.say("The agent " + agent.name() + " gossips on " + agent.address() + " and serves " + api.urls()
                    + ", with its data in " + files.directory());
            served.warning().ifPresent(terminal::say);
            if (join.isEmpty() && !mesh.namesNeighbors()) {
                sayHowToJoin(agent, files, terminal);
            }
            stop.await(Long.MAX_VALUE);
        }
        return ExitStatus.DONE;
    }

    private AgentBuilder builder() {
        AgentBuilder builder =
                Agent.builder().bind(bind).join(join.toArray(String[]::new)).pushBytesPerSecond(pushBytesPerSecond);

        mesh.applyTo(builder);
        voters.forEach(list -> builder.voters(list.strip().split("\\s*,\\s*")));
        Assignments.parse(set).forEach(builder::set);
        if (identity != null) {
            builder.identityFile(identity);
        }
        if (name != null || identity == null) {
            builder.name(name != null ? name : LocalHost.name());
        }
        if (advertise != null) {
            builder.advertise(advertise);
        }
        if (keyFile != null) {
            builder.keyFile(keyFile);
        }
        if (cluster != null) {
            builder.cluster(cluster);
        }
        if (forgetAfter != null) {
            builder.forgetAfter(Durations.parse("--forget-after", forgetAfter));
        }
        return builder;
    }

    private void sayHowToJoin(Agent agent, ApiFiles files, Terminal terminal) {
        Path key = keyFile != null ? keyFile : files.directory().resolve("cluster.key");
        String address = agent.address().replaceFirst("^(0\\.0\\.0\\.0|\\[[0:]+]):", "THIS-HOST:");
        String way = mesh.isMesh() ? mesh.linkingTo(Shell.quote(address)) : "--join " + Shell.quote(address);
        String command = "  " + Shell.orrery() + " agent " + way + " --key-file "
                + Shell.quote(key.toAbsolutePath().toString())
                + (cluster == null ? "" : " --cluster " + Shell.quote(cluster))
                + (identity == null ? "" : " --identity ITS-OWN.pem");
        if (HostPort.parse(agent.address(), 0).resolve().getAddress().isLoopbackAddress()) {
            String second = Shell.quote(files.directory().toAbsolutePath().normalize() + "-second");
            terminal.say("To join it from this machine (other machines need it started with --bind ADDR):");
            terminal.say(command + (identity == null ? " --name /second" : "") + " --bind "
                    + Shell.quote(
                            new HostPort(HostPort.parse(agent.address(), 0).host(), 0).toString())
                    + " --http 127.0.0.1:0 --data-dir " + second);
        } else {
            terminal.say("To join it, copy the key file to another machine and run there:");
            terminal.say(command + " --bind 0.0.0.0");
        }
    }
}
