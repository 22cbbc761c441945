package dev.orrery.bench.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Daemon;
import dev.orrery.bench.cluster.rig.Loopback;
import dev.orrery.bench.cluster.rig.View;
import dev.orrery.bench.cluster.rig.Views;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;

/** A {@link ScaleCubeAgent} for each host, with the collector and heap that Orrery's daemons have. */
final class ScaleCubeCluster implements Cluster {
    private final List<Daemon> daemons = new ArrayList<>();
    private final List<PrintStream> requests = new ArrayList<>();
    private final Views views;

    ScaleCubeCluster(Path directory, int size) {
        views = new Views(size);
        for (int i = 0; i < size; i++) {
            int host = i;
            List<String> command = List.of(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-XX:+UseSerialGC",
                    "-Xms12m",
                    "-Xmn4m",
                    "-XX:-UsePerfData",
                    "-cp",
                    System.getProperty("java.class.path"),
                    ScaleCubeAgent.class.getName(),
                    Integer.toString(host));
            daemons.add(new Daemon(host, directory.resolve("n" + host + ".log"), command));
            daemon(host).awaitReady(() -> connect(host));
            daemon(host).awaitReady(() -> view(host).hosts() > 0);
        }
    }

    private boolean connect(int host) {
        try {
            Socket socket = new Socket(Loopback.address(host), Loopback.API_PORT);
            socket.setTcpNoDelay(true);
            BufferedReader reports = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
            Background.detach(() -> reports.lines()
                    .map(line -> line.split(" ", 2))
                    .forEach(words -> views.see(host, Integer.parseInt(words[0]), Long.parseLong(words[1]))));
            return requests.add(new PrintStream(socket.getOutputStream(), true, UTF_8));
        } catch (IOException notListeningYet) {
            return false;
        }
    }

    @Override
    public Daemon daemon(int host) {
        return daemons.get(host);
    }

    @Override
    public void set(int host, long v) {
        requests.get(host).print(v + "\n");
    }

    @Override
    public View view(int host) {
        return views.of(host);
    }

    /** ScaleCube has no way to ask every member. */
    @Override
    public OptionalInt ask(int host) {
        return OptionalInt.empty();
    }

    @Override
    public long evictions() {
        return views.evictions();
    }
}
