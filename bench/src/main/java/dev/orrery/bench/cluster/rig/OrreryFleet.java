package dev.orrery.bench.cluster.rig;

import dev.orrery.agent.Agent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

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

    public static String token(Path directory, int host) {
        try {
            return Files.readString(dataDirectory(directory, host).resolve("api.token"))
                    .strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** On the loopback, with hosts dealt to the zones in turn. */
    public static List<Host> start(Path directory, int size, int zones, String... options) throws IOException {
        return start(directory, size, new Topology.OnLoopback(zones), options);
    }

    /** Returns once all have joined, which they do through the first. */
    public static List<Host> start(Path directory, int size, Topology topology, String... options) throws IOException {
        return start(
                directory,
                size,
                topology,
                host -> Stream.concat(Stream.of("--join=" + topology.gossipAddress(0)), Stream.of(options))
                        .toList());
    }

    /** A mesh on the loopback: a grid of that width, in which a host has up to four neighbours. */
    public static List<Host> startGrid(Path directory, int size, int width, String... options) throws IOException {
        return start(directory, size, new Topology.OnLoopback(1), host -> {
            List<String> own = new ArrayList<>(List.of(options));
            own.add("--mesh");
            IntStream.of(host % width == 0 ? -1 : host - 1, host - width)
                    .filter(neighbor -> neighbor >= 0)
                    .forEach(neighbor -> own.add("--neighbor=" + Loopback.gossipAddress(neighbor)));
            return own;
        });
    }

    private static List<Host> start(Path directory, int size, Topology topology, IntFunction<List<String>> options)
            throws IOException {
        Path key = Files.writeString(directory.resolve("cluster.key"), Agent.newKey());
        SystemTools.run("chmod", "600", key.toString());
        String launcher = Objects.requireNonNull(System.getenv("ORRERY"), "ORRERY must name the launcher");
        List<Host> hosts = new ArrayList<>();
        for (int host = 0; host < size; host++) {
            String name = topology.zone(host) + "/n" + host;
            Path data = dataDirectory(directory, host);
            List<String> command = new ArrayList<>(List.of(
                    launcher,
                    "agent",
                    "--name=" + name,
                    "--bind=" + topology.gossipAddress(host),
                    "--http=" + topology.apiAddress(host),
                    "--key-file=" + key,
                    "--data-dir=" + data));
            command.addAll(options.apply(host));
            Daemon daemon = new Daemon(host, directory.resolve("n" + host + ".log"), topology.command(host, command));
            hosts.add(new Host(name, daemon, new OrreryApi(topology.apiAddress(host), data)));
            hosts.get(Math.max(0, hosts.size() - STARTING_AT_ONCE)).awaitReady();
        }
        hosts.forEach(Host::awaitReady);
        return List.copyOf(hosts);
    }
}
