package dev.orrery.bench.coordination;

import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Connection;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import dev.orrery.server.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Orrery's daemons with default settings, driven through HTTP. */
final class OrreryTrials {
    static final String SMALL = "x".repeat(100);

    private static final int WARM_UP_MESSAGES = 200;
    private static final int WARM_UP_ROUNDS = 20;
    private static final int WARM_BARRIERS = 200;
    private static final double PAUSE_MILLIS = 100;

    private final Path directory;
    private final List<OrreryFleet.Host> hosts;
    private final int samples;

    OrreryTrials(Path directory, List<OrreryFleet.Host> hosts, int samples) {
        this.directory = directory;
        this.hosts = hosts;
        this.samples = samples;
        hosts.forEach(host -> host.daemon()
                .awaitReady(() -> host.api().query("SELECT count(*) FROM hosts").hosts() == hosts.size()));
    }

    void run(List<CoordinationBenchmark.Trial> trials, boolean mesh) throws IOException {
        for (CoordinationBenchmark.Trial trial : trials) {
            switch (trial) {
                case PUBLISH -> publishToAll();
                case BARRIER -> {
                    releaseBarriers("b", WARM_UP_ROUNDS);
                    releaseBarriers("c", WARM_BARRIERS);
                }
                case LEADER -> replaceLeaders();
                case FLOOD -> flood(mesh);
            }
        }
    }

    private OrreryApi api(int host) {
        return hosts.get(Math.floorMod(host, hosts.size())).api();
    }

    private void publishToAll() {
        PropagationTimer small = new PropagationTimer(hosts.size());
        PropagationTimer large = new PropagationTimer(hosts.size());
        IntStream.range(0, hosts.size())
                .forEach(host -> subscribe(host, "all", data -> {
                    String id = data.substring(0, data.indexOf(' '));
                    small.saw(host, id);
                    large.saw(host, id);
                }));
        for (int i = -WARM_UP_MESSAGES; i < samples; i++) {
            publish(small, i, "s" + i, SMALL);
        }
        small.print("Publish 100 bytes to all");
        for (int i = -WARM_UP_ROUNDS / 4; i < samples / 2; i++) {
            publish(large, i, "l" + i, "x".repeat((64 << 10) - 16));
        }
        large.print("Publish 64 KiB to all");
    }

    private void publish(PropagationTimer sightings, int sample, String id, String padding) {
        Clock.sleep(sample < 0 ? 0 : PAUSE_MILLIS);
        sightings.time(
                id, sample >= 0, () -> api(sample * 7).post("/v1/topics/all", Map.of("data", id + " " + padding)));
    }

    /** Each round has a different last arrival, long after the others. */
    private void releaseBarriers(String prefix, int warmUpRounds) {
        PropagationTimer passes = new PropagationTimer(hosts.size());
        List<Connection> connections =
                IntStream.range(0, hosts.size()).mapToObj(Connection::new).toList();
        List<String> tokens = IntStream.range(0, hosts.size())
                .mapToObj(host -> OrreryFleet.token(directory, host))
                .toList();
        String body = Json.object("count", hosts.size()).toJson();
        for (int round = -warmUpRounds; round < samples; round++) {
            String name = prefix + round;
            IntConsumer arrive = host -> {
                connections.get(host).post("/v1/barriers/" + name, tokens.get(host), body);
                passes.saw(host, name);
            };
            int last = Math.floorMod(round * 7, hosts.size());
            IntStream.range(0, hosts.size())
                    .filter(host -> host != last)
                    .forEach(host -> Background.detach(() -> arrive.accept(host)));
            Clock.sleep(round < 0 ? 0 : 3 * PAUSE_MILLIS);
            passes.time(name, round >= 0, () -> arrive.accept(last));
        }
        passes.print("From a barrier's last arrival until all have passed, after " + warmUpRounds + " more");
    }

    /** Every host stands. A better candidate, an {@code orrery elect} process, comes and gets SIGTERM. */
    private void replaceLeaders() throws IOException {
        PropagationTimer usurped = new PropagationTimer(hosts.size());
        PropagationTimer restored = new PropagationTimer(hosts.size());
        IntStream.range(0, hosts.size())
                .forEach(host -> Background.detach(() -> api(host).follow("/v1/elections/e", Map.of(), event -> {
                    usurped.saw(host, String.valueOf(event.get("priority")));
                    restored.saw(host, String.valueOf(event.get("priority")));
                })));
        for (int round = -WARM_UP_ROUNDS / 4; round < samples / 2; round++) {
            Path data = OrreryFleet.dataDirectory(directory, Math.floorMod(round * 7, hosts.size()));
            Process leader = new ProcessBuilder(
                            System.getenv("ORRERY"), "elect", "e", "--priority=1", "--data-dir=" + data)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
            usurped.time("1", false, () -> {});
            Clock.sleep(3 * PAUSE_MILLIS);
            restored.time("0", round >= 0, leader::destroy);
        }
        restored.print("From SIGTERM of the leader's process until all know the next");
    }

    private void flood(boolean mesh) {
        PublishThroughput floods = new PublishThroughput(directory);
        subscribe(hosts.size() - 1, PublishThroughput.TOPIC, data -> floods.received());
        floods.overHttp();
        if (!mesh) {
            floods.fromJava(hosts.get(0).daemon());
        }
    }

    private void subscribe(int host, String topic, Consumer<String> listener) {
        CompletableFuture<Void> subscribed = new CompletableFuture<>();
        Background.detach(() -> api(host).follow("/v1/topics/" + topic, null, event -> {
            if (event.get("data") instanceof String data) {
                listener.accept(data);
            } else {
                subscribed.complete(null);
            }
        }));
        subscribed.orTimeout(30, TimeUnit.SECONDS).join();
    }
}
