package dev.orrery.daemon.settings;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.agent.internal.net.LocalMachine;
import dev.orrery.api.Value;
import dev.orrery.daemon.services.Collector;
import dev.orrery.daemon.services.Service;
import dev.orrery.daemon.text.Assignments;
import dev.orrery.daemon.text.Choices;
import dev.orrery.daemon.text.Durations;
import dev.orrery.protocol.host.NodeConfig;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of {@code orrery agent}, which {@code validate} and {@code doctor} take too. */
public final class AgentOptions {
    private enum LogLevel {
        ERROR,
        WARN,
        INFO,
        DEBUG
    }

    @Option(
            names = "--name",
            paramLabel = "PATH",
            description = "This host's place in the tree of zones, such as /eu/ams/web1 (default: /HOSTNAME).")
    private @Nullable String name;

    @Option(
            names = "--bind",
            paramLabel = "ADDR",
            description =
                    "The UDP address to gossip on, or an interface or a network such as 10.0.0.0/8 (default: 127.0.0.1:7460, which only this machine can reach).")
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

    @Mixin
    private DnsOptions dns = new DnsOptions();

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "An attribute to start with. May be repeated.")
    private List<String> set = new ArrayList<>();

    @Mixin
    private ServiceOptions services = new ServiceOptions();

    @Option(
            names = "--voters",
            paramLabel = "NAME,...",
            description = "The agents that grant locks, such as /a,/b,/c. Each of them needs the same list.")
    private List<String> voters = new ArrayList<>();

    @Option(
            names = "--failure-timeout",
            paramLabel = "TIME",
            description = "How long it takes to declare a silent host failed, from 1s to 2m (default: 3s).")
    private @Nullable String failureTimeout;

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

    @Option(names = "--log-level", paramLabel = "LEVEL", description = "error, warn, info (the default) or debug.")
    private @Nullable String logLevel;

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description =
                    "A TOML file whose keys are these options' names. Variables and the command line override it.")
    private @Nullable Path config;

    private Map<String, Value> fileAttributes = Map.of();
    private List<Collector> fileCollectors = List.of();

    /** Takes the file's attributes and collectors. Those of the same name from any other source override them. */
    void addTables(ConfigFile file) {
        fileAttributes = file.attributes();
        fileCollectors = file.collectors();
    }

    ApiFiles files(Map<String, String> environment) {
        return ApiFiles.locate(dataDir, environment);
    }

    @Nullable
    public Path config() {
        return config;
    }

    public List<String> seeds() {
        return join;
    }

    public Map<String, Value> attributes() {
        Map<String, Value> attributes = new LinkedHashMap<>(fileAttributes);
        attributes.putAll(Assignments.parse(set));
        return attributes;
    }

    ApiOptions.Checked api() {
        return http.check();
    }

    Optional<DnsOptions.Checked> dns() {
        return dns.check();
    }

    List<Service> services() {
        return services.services(fileCollectors);
    }

    String logLevel() {
        return Choices.of("--log-level", logLevel, LogLevel.INFO).name().toLowerCase(Locale.ROOT);
    }

    public boolean namesPeers() {
        return !join.isEmpty() || mesh.namesNeighbors();
    }

    AgentBuilder builder() {
        // The other half is for the membership tables, the garbage collector and what the estimates miss.
        AgentBuilder builder = Agent.builder()
                .memoryBudget(Runtime.getRuntime().maxMemory() / 2)
                .bind(bind)
                .join(join.toArray(String[]::new))
                .pushBytesPerSecond(pushBytesPerSecond);
        mesh.applyTo(builder);
        voters.forEach(list -> builder.voters(list.strip().split("\\s*,\\s*")));
        attributes().forEach(builder::set);
        if (identity != null) {
            builder.identityFile(identity);
        }
        if (name != null) {
            builder.name(name);
        } else if (identity == null) {
            builder.defaultName(LocalMachine.name());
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
        if (failureTimeout != null) {
            builder.failureTimeout(Durations.parse("--failure-timeout", failureTimeout));
        }
        if (forgetAfter != null) {
            builder.forgetAfter(Durations.parse("--forget-after", forgetAfter));
        }
        return builder;
    }

    public JoinHint joinHint() {
        return new JoinHint(mesh, keyFile, cluster, identity != null);
    }
}
