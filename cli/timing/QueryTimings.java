import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.agent.Question;
import dev.orrery.protocol.Consistency;
import dev.orrery.protocol.Staleness;
import dev.orrery.protocol.mesh.MeshConfig;
import dev.orrery.server.ApiServer;
import dev.orrery.sql.Value;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;

/**
 * Times each level of consistency, subqueries and large answers on eight agents in this JVM. The first argument is
 * `zones` or `mesh`; a second runs only the steps whose labels have it. With `./orrery` on the path to a third, it times
 * that command too.
 */
public class QueryTimings {
    interface Step {
        void run() throws Exception;
    }

    static final int HOSTS = 8;
    static final int GROUPS = 10_000;
    static final String SMALL = "SELECT count(*), max(v) FROM hosts";
    static final String NESTED = "SELECT count(*) FROM hosts WHERE v > (SELECT avg(v) FROM hosts)";
    static final String LARGE = "SELECT k, count(*), sum(v) FROM hosts, UNNEST(keys) AS t(k) GROUP BY k";

    static String only = "";
    static long counter;
    static volatile Object sink;

    public static void main(String[] args) throws Exception {
        only = args.length > 1 ? args[1] : "";
        List<Agent> agents = start(args[0].equals("mesh"));
        Agent agent = agents.get(0);
        InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        try (ApiServer server = new ApiServer(agent, anyPort, "token", () -> {})) {
            agent.install("small", SMALL);
            String address = "127.0.0.1:" + server.address().getPort();
            for (String sql : List.of(SMALL, NESTED, LARGE)) {
                String label = sql.equals(SMALL) ? "one row" : sql.equals(NESTED) ? "two passes" : GROUPS + " groups";
                Question fresh = Question.of(sql);
                Question snapshot = fresh.withConsistency(Consistency.SNAPSHOT);
                time(label + ", fresh", 1, () -> sink = agent.query(fresh));
                time(label + ", snapshot", 1, () -> sink = agent.query(snapshot));
                String body = Value.of(Map.of("sql", sql, "consistency", "snapshot")).toJson();
                time(label + ", snapshot over HTTP", 1, () -> http(address, "/v1/query", body));
                if (args.length > 2) {
                    time(label + ", snapshot by command", 1, () -> command(address, args[2], "query", sql, "--consistency=snapshot"));
                }
            }
            time("maximum age, reused", 100, () -> sink = agent.get("small", "/", Duration.ofMinutes(1)));
            time("maximum age, reused, over HTTP", 1, () -> http(address, "/v1/queries/small?max_age_ms=60000", null));
            writes(agent, agents.get(HOSTS - 1));
        } finally {
            agents.forEach(Agent::close);
        }
    }

    static void writes(Agent agent, Agent other) throws Exception {
        Staleness both = Staleness.NONE.withTtl(Duration.ofMinutes(1)).withTolerance(5);
        time("set", 100_000, () -> agent.set("v", counter++));
        time("set with a time to live and a tolerance", 100_000, () -> agent.set(Map.of("v", counter++), both));
        AtomicBoolean asking = new AtomicBoolean(true);
        Thread asker = new Thread(() -> {
            while (asking.get()) {
                other.query(Question.of(SMALL).withConsistency(Consistency.SNAPSHOT));
            }
        });
        asker.start();
        time("set under snapshots without pause", 100_000, () -> agent.set("v", counter++));
        asking.set(false);
        asker.join();
    }

    /** Two zones, or a mesh that is a binary tree. Every host has every key. */
    static List<Agent> start(boolean mesh) throws InterruptedException {
        String key = Agent.newKey();
        List<String> keys = IntStream.range(0, GROUPS).mapToObj(i -> "key-" + i * 7919 % GROUPS).toList();
        List<Agent> agents = new ArrayList<>();
        for (int i = 0; i < HOSTS; i++) {
            AgentBuilder builder = Agent.builder().name("/z" + i % 2 + "/h" + i).key(key).set("v", i).set("keys", keys);
            if (mesh) {
                builder.mesh(MeshConfig.DEFAULT);
            }
            if (i > 0) {
                String peer = agents.get((i - 1) / 2).address();
                builder = mesh ? builder.neighbor(peer) : builder.join(peer);
            }
            agents.add(builder.start());
            agents.get(i).awaitJoined(Duration.ofSeconds(10));
        }
        while (agents.get(0).query(SMALL).hosts() < HOSTS) {
            Thread.sleep(50);
        }
        return agents;
    }

    static void http(String address, String path, String body) throws Exception {
        HttpURLConnection http = (HttpURLConnection) new URL("http://" + address + path).openConnection(Proxy.NO_PROXY);
        http.setRequestProperty("Authorization", "Bearer token");
        if (body != null) {
            http.setDoOutput(true);
            http.getOutputStream().write(body.getBytes(StandardCharsets.UTF_8));
        }
        try (InputStream reply = http.getInputStream()) {
            sink = reply.readAllBytes();
        }
    }

    static void command(String address, String... words) throws Exception {
        ProcessBuilder builder = new ProcessBuilder(words).redirectOutput(ProcessBuilder.Redirect.DISCARD);
        builder.environment().putAll(Map.of("ORRERY_ADDR", address, "ORRERY_TOKEN", "token"));
        if (builder.start().waitFor() != 0) {
            throw new IllegalStateException(List.of(words) + " failed");
        }
    }

    /** Runs batches for three seconds, and reports the median of the later half. */
    static void time(String label, int batch, Step step) throws Exception {
        if (!label.contains(only)) {
            return;
        }
        List<Double> micros = new ArrayList<>();
        for (long end = System.nanoTime() + 3_000_000_000L; System.nanoTime() < end; ) {
            long start = System.nanoTime();
            for (int i = 0; i < batch; i++) {
                step.run();
            }
            micros.add((System.nanoTime() - start) / 1000.0 / batch);
        }
        List<Double> warm = micros.stream().skip(micros.size() / 2).sorted().toList();
        System.out.printf("%s: %.2f us%n", label, warm.get(warm.size() / 2));
    }
}
