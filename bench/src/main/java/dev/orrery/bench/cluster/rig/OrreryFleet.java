package dev.orrery.bench.cluster.rig;

import dev.orrery.agent.Agent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Agents that the launcher in {@code $ORRERY} runs with default settings, a process each. */
public final class OrreryFleet {
    private static final int STARTING_AT_ONCE = Runtime.getRuntime().availableProcessors();

    public record Host(String name, Daemon daemon, OrreryApi api) {
        public void awaitReady() {
            daemon.awaitReady(api::isReady);
        }
    }

    private OrreryFleet() {}

    public static Path dataDirectory(Path directory, int host) {
        return directory.resolve("n" + host);
    }

    /** Returns once all have joined. Hosts are dealt to the zones in turn, and all join through the first. */
    public static List<Host> start(Path directory, int size, int zones, String... options) throws IOException {
        Path key = Files.writeString(directory.resolve("cluster.key"), Agent.newKey());
        Shell.run("chmod", "600", key.toString());
        String launcher = Objects.requireNonNull(System.getenv("ORRERY"), "ORRERY must name the launcher");
        List<Host> hosts = new ArrayList<>();
        for (int host = 0; host < size; host++) {
            String name = (zones == 1 ? "" : "/z" + host % zones) + "/n" + host;
            Path data = dataDirectory(directory, host);
            List<String> command = new ArrayList<>(List.of(
                    launcher,
                    "agent",
                    "--name=" + name,
                    "--bind=" + Network.gossipAddress(host),
                    "--http=" + Network.apiAddress(host),
                    "--join=" + Network.gossipAddress(0),
                    "--key-file=" + key,
                    "--data-dir=" + data));
            command.addAll(List.of(options));
            Daemon daemon = new Daemon(host, directory.resolve("n" + host + ".log"), command);
            hosts.add(new Host(name, daemon, new OrreryApi(Network.apiAddress(host), data)));
            hosts.get(Math.max(0, hosts.size() - STARTING_AT_ONCE)).awaitReady();
        }
        hosts.forEach(Host::awaitReady);
        return List.copyOf(hosts);
    }
}
