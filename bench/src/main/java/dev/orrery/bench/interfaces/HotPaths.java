package dev.orrery.bench.interfaces;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.orrery.agent.Agent;
import dev.orrery.agent.Subscription;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.Staleness;
import dev.orrery.bench.interfaces.Stopwatch.Step;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;

/** What a service does at a high rate: setting, reading, and hearing of changes. */
final class HotPaths {
    private static final double SECONDS = 2;

    private final LocalFleet fleet;
    private final Agent agent;
    private final Map<String, Double> millis = new LinkedHashMap<>();
    private long counter = 1L << 40;

    private HotPaths(LocalFleet fleet) {
        this.fleet = fleet;
        this.agent = fleet.agent;
    }

    /** The time of each, by its label. */
    static Map<String, Double> time(LocalFleet fleet) throws IOException {
        HotPaths paths = new HotPaths(fleet);
        fleet.agent.replace("new", "SELECT max(v) FROM hosts");
        paths.calls();
        paths.listeners();
        paths.streams();
        return paths.millis;
    }

    private void calls() throws IOException {
        Staleness both = Staleness.NONE.withTtl(Duration.ofMinutes(1)).withTolerance(5);
        time("`get`", 10_000, () -> agent.get("new"));
        time("`set`", 10_000, this::change);
        time("`set` with a time to live and a tolerance", 10_000, () -> {
            agent.set(Map.of("v", ++counter), both);
            return agent;
        });
        time("`set`, then the `get` that shows it", 1, () -> change().get("new"));
    }

    private void listeners() throws IOException {
        int count = fleet.size.watchers;
        Semaphore calls = new Semaphore(0);
        List<Subscription> all = Stream.generate(() -> agent.watch("new", answer -> calls.release()))
                .limit(count)
                .toList();
        calls.acquireUninterruptibly(count);
        time("From `set` to the last listener", 1, () -> {
            change();
            calls.acquireUninterruptibly(count);
            return calls;
        });
        all.forEach(Subscription::close);
    }

    private void streams() throws IOException {
        String request = "GET /v1/queries/new/watch HTTP/1.1\r\nHost: " + HostPort.of(fleet.address())
                + "\r\nAuthorization: Bearer " + LocalFleet.TOKEN + "\r\n\r\n";
        List<BufferedReader> readers = new ArrayList<>();
        for (int i = 0; i < fleet.size.watchers; i++) {
            Socket socket =
                    new Socket(fleet.address().getAddress(), fleet.address().getPort());
            socket.getOutputStream().write(request.getBytes(UTF_8));
            readers.add(new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)));
        }
        time("From `set` to the last HTTP watcher, all read by one thread", 1, () -> {
            change();
            String expected = "[[" + counter + "]]";
            for (BufferedReader reader : readers) {
                String line;
                do {
                    line = requireNonNull(reader.readLine(), "a watch ended");
                } while (!line.contains(expected));
            }
            return expected;
        });
        for (BufferedReader reader : readers) {
            reader.close();
        }
    }

    private Agent change() {
        agent.set("v", ++counter);
        return agent;
    }

    private void time(String label, int batch, Step step) throws IOException {
        millis.put(label, Stopwatch.millis(SECONDS, batch, step));
    }
}
