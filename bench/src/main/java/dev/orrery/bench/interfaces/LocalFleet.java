package dev.orrery.bench.interfaces;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.Value;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Namespace;
import dev.orrery.server.ApiServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Eight agents in this JVM, in two zones or a binary tree of neighbours, and the three ways to reach the first. */
final class LocalFleet implements AutoCloseable {
    static final int HOSTS = 8;
    static final String TOKEN = "token";

    final Size size;
    final Agent agent;

    private final List<Agent> agents = new ArrayList<>();
    private final Path directory = Files.createTempDirectory("orrery-bench");
    private final ApiServer server;

    /** Every host has a number {@code v}, and the lists {@code keys} and {@code few} with a text for each group. */
    LocalFleet(Size size, boolean mesh) throws IOException {
        this.size = size;
        String key = Agent.newKey();
        for (int host = 0; host < HOSTS; host++) {
            AgentBuilder builder = Agent.builder()
                    .name(name(host))
                    .key(key)
                    .dataDir(directory.resolve("h" + host))
                    .voters(name(0), name(1), name(2))
                    .set("v", host)
                    .set("keys", keys(size.groups))
                    .set("few", keys(size.standingGroups));
            if (mesh) {
                builder.mesh(MeshConfig.DEFAULT);
            }
            if (host > 0) {
                String peer = agents.get((host - 1) / 2).address();
                builder = mesh ? builder.neighbor(peer) : builder.join(peer);
            }
            agents.add(builder.start());
        }
        agent = agents.get(0);
        if (!Clock.await(
                Duration.ofMinutes(1),
                50,
                () -> agent.query("SELECT count(*) FROM hosts").hosts() == HOSTS)) {
            throw new IllegalStateException("the agents did not find each other");
        }
        server = new ApiServer(agent, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), TOKEN, () -> {});
    }

    List<Agent> agents() {
        return agents;
    }

    InetSocketAddress address() {
        return server.address();
    }

    String http(String request) throws IOException {
        return http(request, Map.of());
    }

    /** The request is a method and a path. */
    String http(String request, Map<String, ?> body) throws IOException {
        String[] words = request.split(" ", 2);
        HttpURLConnection http = (HttpURLConnection) URI.create("http://" + HostPort.of(address()) + words[1])
                .toURL()
                .openConnection(Proxy.NO_PROXY);
        http.setRequestMethod(words[0]);
        http.setRequestProperty("Authorization", "Bearer " + TOKEN);
        if (!body.isEmpty()) {
            http.setDoOutput(true);
            http.getOutputStream().write(Value.of(body).toJson().getBytes(UTF_8));
        }
        try (InputStream reply = http.getInputStream()) {
            return new String(reply.readAllBytes(), UTF_8);
        }
    }

    /** Runs the launcher in {@code $ORRERY}. */
    String command(String... words) throws IOException {
        List<String> line = new ArrayList<>(List.of(words));
        line.add(0, requireNonNull(System.getenv("ORRERY"), "ORRERY must name the launcher"));
        ProcessBuilder builder = new ProcessBuilder(line).redirectErrorStream(true);
        builder.environment()
                .putAll(Map.of("ORRERY_ADDR", HostPort.of(address()).toString(), "ORRERY_TOKEN", TOKEN));
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IllegalStateException("orrery " + words[0] + " failed: " + output);
        }
        return output;
    }

    @Override
    public void close() throws IOException {
        server.close();
        agents.forEach(Agent::close);
        Namespace.delete(directory);
    }

    private static String name(int host) {
        return "/z" + host % 2 + "/h" + host;
    }

    /** A prime shuffles them. */
    private static List<String> keys(int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> "key-" + i * 7919 % count)
                .toList();
    }
}
