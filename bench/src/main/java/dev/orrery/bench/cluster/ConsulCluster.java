package dev.orrery.bench.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.orrery.api.Value;
import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Daemon;
import dev.orrery.bench.cluster.rig.Loopback;
import dev.orrery.bench.cluster.rig.Namespace;
import dev.orrery.bench.cluster.rig.SystemTools;
import dev.orrery.bench.cluster.rig.View;
import dev.orrery.bench.cluster.rig.Views;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** Consul's agents, of which the first three are servers, with a blocking query open at every one. */
final class ConsulCluster implements Cluster {
    private static final int SERVERS = 3;

    /** Where a host keeps its number. Neither is read with {@code ?stale}, which is slower for so small an answer. */
    enum Mode {
        /** In a tag of its instance of a service. Like Orrery's answer, this drops a host that fails. */
        SERVICE("/v1/health/service/web?passing", "\"v="),
        /** In the flags of a key of its own. This is Consul's quickest path, and knows nothing of failures. */
        KEY("/v1/kv/v/?recurse", "\"Flags\":");

        final String watchPath;
        final String beforeNumber;

        Mode(String watchPath, String beforeNumber) {
            this.watchPath = watchPath;
            this.beforeNumber = beforeNumber;
        }
    }

    private final Mode mode;
    private final Views views;
    private final List<Daemon> daemons = new ArrayList<>();

    ConsulCluster(Path directory, int size, Mode mode) throws IOException {
        if (!Namespace.isInside()) {
            throw new IllegalStateException("Consul runs only in a namespace that has nothing but a loopback");
        }
        this.mode = mode;
        this.views = new Views(size);
        String key = SystemTools.run("consul", "keygen").strip();
        for (int host = 0; host < size; host++) {
            daemons.add(start(directory, host, Math.min(SERVERS, size), key));
        }
        for (int i = 0; i < size; i++) {
            int host = i;
            daemon(host).awaitReady(() -> trySet(host));
            Background.detach(() -> watch(host));
        }
    }

    private static Daemon start(Path directory, int host, int servers, String key) throws IOException {
        // The servers' RPC is on a port that the loopback counts as gossip, since it carries every change.
        Map<String, Integer> ports = Map.of(
                "serf_lan",
                Loopback.GOSSIP_PORT,
                "server",
                Loopback.ownPort(0),
                "http",
                Loopback.API_PORT,
                "serf_wan",
                -1,
                "dns",
                -1);
        Map<String, Object> config = Map.of(
                "node_name",
                "n" + host,
                "data_dir",
                directory.resolve("n" + host).toString(),
                "bind_addr",
                Loopback.address(host),
                "client_addr",
                Loopback.address(host),
                "ports",
                ports,
                "encrypt",
                key,
                "disable_update_check",
                true,
                "disable_host_node_id",
                true,
                "retry_join",
                List.of(Loopback.gossipAddress(0)),
                "retry_interval",
                "1s");
        Path file = Files.writeString(
                directory.resolve("n" + host + ".json"), Value.of(config).toJson());
        List<String> command = new ArrayList<>(List.of("consul", "agent", "-config-file=" + file));
        if (host < servers) {
            command.addAll(List.of("-server", "-bootstrap-expect=" + servers));
        }
        return new Daemon(host, directory.resolve("n" + host + ".log"), command);
    }

    @Override
    public Daemon daemon(int host) {
        return daemons.get(host);
    }

    @Override
    public void set(int host, long v) {
        if (mode == Mode.KEY) {
            put(host, "/v1/kv/v/n" + host + "?flags=" + v, "");
        } else {
            put(
                    host,
                    "/v1/agent/service/register",
                    Value.of(Map.of("Name", "web", "Tags", List.of("v=" + v))).toJson());
        }
    }

    @Override
    public View view(int host) {
        return views.of(host);
    }

    @Override
    public OptionalInt ask(int host) {
        return OptionalInt.empty();
    }

    @Override
    public long evictions() {
        return views.evictions();
    }

    /** A service can be registered before there is a leader, but would then reach the servers only much later. */
    private boolean trySet(int host) {
        try {
            put(host, "/v1/kv/ready", "");
            set(host, 0);
            return true;
        } catch (UncheckedIOException noLeaderYet) {
            return false;
        }
    }

    private void watch(int host) {
        String index = "0";
        while (true) {
            try {
                HttpURLConnection http = open(host, mode.watchPath + "&index=" + index);
                see(host, read(http));
                index = requireNonNull(http.getHeaderField("X-Consul-Index"));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Only the numbers are picked out, since to parse all of a long reply would take the cores from Consul. */
    private void see(int host, String json) {
        int hosts = 0;
        long sum = 0;
        for (int at = json.indexOf(mode.beforeNumber); at >= 0; at = json.indexOf(mode.beforeNumber, at)) {
            at += mode.beforeNumber.length();
            int end = at;
            while (Character.isDigit(json.charAt(end))) {
                end++;
            }
            hosts++;
            sum += Long.parseLong(json, at, end, 10);
        }
        views.see(host, hosts, sum);
    }

    private static void put(int host, String path, String body) {
        try {
            HttpURLConnection http = open(host, path);
            http.setRequestMethod("PUT");
            http.setDoOutput(true);
            http.getOutputStream().write(body.getBytes(ISO_8859_1));
            read(http);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static HttpURLConnection open(int host, String path) throws IOException {
        return (HttpURLConnection)
                URI.create("http://" + Loopback.apiAddress(host) + path).toURL().openConnection(Proxy.NO_PROXY);
    }

    private static String read(HttpURLConnection http) throws IOException {
        try (InputStream reply = http.getInputStream()) {
            return new String(reply.readAllBytes(), ISO_8859_1);
        }
    }
}
