package dev.orrery.bench.coordination;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.agent.Multicast;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Network;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import dev.orrery.bench.cluster.rig.Threads;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Orrery's daemons with default settings, driven through HTTP. */
final class OrreryTrials {
    static final String SMALL = "x".repeat(100);

    private static final int WARM_UP_MESSAGES = 200;
    private static final int WARM_UP_ROUNDS = 20;
    private static final double PAUSE_MILLIS = 100;
    private static final double FLOOD_MILLIS = 2_000;

    private final Path directory;
    private final List<OrreryFleet.Host> hosts;
    private final int samples;

    OrreryTrials(Path directory, int agents, int zones, int samples) throws IOException {
        this.directory = directory;
        this.hosts = OrreryFleet.start(directory, agents, zones);
        this.samples = samples;
        hosts.forEach(host -> host.daemon()
                .awaitReady(() -> host.api().query("SELECT count(*) FROM hosts").hosts() == agents));
    }

    void run() throws IOException {
        publishToAll();
        releaseBarriers();
        replaceLeaders();
        flood("over HTTP, one a request", 1);
        flood("over HTTP, 100 a request", 100);
        floodFromJava();
    }

    private OrreryApi api(int host) {
        return hosts.get(Math.floorMod(host, hosts.size())).api();
    }

    private void publishToAll() {
        Sightings small = new Sightings(hosts.size());
        Sightings large = new Sightings(hosts.size());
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

    private void publish(Sightings sightings, int sample, String id, String padding) {
        Clock.sleep(sample < 0 ? 0 : PAUSE_MILLIS);
        sightings.time(
                id, sample >= 0, () -> api(sample * 7).post("/v1/topics/all", Map.of("data", id + " " + padding)));
    }

    /** Each round has a different last arrival, long after the others. */
    private void releaseBarriers() {
        Sightings passes = new Sightings(hosts.size());
        for (int round = -WARM_UP_ROUNDS; round < samples; round++) {
            String name = "b" + round;
            IntConsumer arrive = host -> {
                api(host).post("/v1/barriers/" + name, Map.of("count", hosts.size()));
                passes.saw(host, name);
            };
            int last = Math.floorMod(round * 7, hosts.size());
            IntStream.range(0, hosts.size())
                    .filter(host -> host != last)
                    .forEach(host -> Threads.detach(() -> arrive.accept(host)));
            Clock.sleep(round < 0 ? 0 : 3 * PAUSE_MILLIS);
            passes.time(name, round >= 0, () -> arrive.accept(last));
        }
        passes.print("From a barrier's last arrival until all have passed");
    }

    /** Every host stands. A better candidate, an {@code orrery elect} process, comes and gets SIGTERM. */
    private void replaceLeaders() throws IOException {
        Sightings usurped = new Sightings(hosts.size());
        Sightings restored = new Sightings(hosts.size());
        IntStream.range(0, hosts.size())
                .forEach(host -> Threads.detach(() -> api(host).follow("/v1/elections/e", Map.of(), event -> {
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

    private void flood(String how, int batch) {
        String topic = "flood" + batch;
        AtomicLong received = new AtomicLong();
        subscribe(hosts.size() - 1, topic, data -> received.incrementAndGet());
        Map<String, ?> body = Map.of("messages", Collections.nCopies(batch, SMALL));
        flood(how, received, batch, () -> api(0).post("/v1/topics/" + topic, body));
    }

    private void floodFromJava() {
        AgentBuilder builder =
                Agent.builder().keyFile(directory.resolve("cluster.key")).join(Network.gossipAddress(0));
        try (Agent publisher = builder.name("/z0/publisher").start();
                Agent subscriber = builder.name("/z1/subscriber").start()) {
            AtomicLong received = new AtomicLong();
            subscriber.coordinator().topic("java").subscribe(message -> received.incrementAndGet());
            Multicast topic = publisher.coordinator().topic("java");
            hosts.get(0)
                    .daemon()
                    .awaitReady(() -> publisher.isJoined()
                            && !topic.publish(SMALL).receivers().isEmpty());
            Clock.sleep(PAUSE_MILLIS);
            byte[] data = SMALL.getBytes(UTF_8);
            flood("in Java, by publishAsync, 1,000 at a time", received, 1_000, () -> {
                IntStream.range(0, 1_000)
                        .mapToObj(i -> topic.publishAsync(data))
                        .toList()
                        .forEach(CompletableFuture::join);
            });
        }
    }

    /** The first of two runs warms up. Each ends when the subscriber has every message. */
    private static void flood(String how, AtomicLong received, int batch, Runnable publish) {
        double rate = 0;
        for (int run = 0; run < 2; run++) {
            received.set(0);
            double start = Clock.millis();
            long sent = 0;
            for (; Clock.millis() < start + FLOOD_MILLIS; sent += batch) {
                publish.run();
            }
            long all = sent;
            if (!Clock.await(Duration.ofSeconds(10), 1, () -> received.get() == all)) {
                throw new IllegalStateException("the subscriber got " + received + " of " + all);
            }
            rate = sent * 1000 / (Clock.millis() - start);
        }
        System.out.printf(Locale.ROOT, "| Messages a second to one subscriber, %s | %,.0f |%n", how, rate);
    }

    private void subscribe(int host, String topic, Consumer<String> listener) {
        CompletableFuture<Void> subscribed = new CompletableFuture<>();
        Threads.detach(() -> api(host).follow("/v1/topics/" + topic, null, event -> {
            if (event.get("data") instanceof String data) {
                listener.accept(data);
            } else {
                subscribed.complete(null);
            }
        }));
        subscribed.orTimeout(30, TimeUnit.SECONDS).join();
    }
}
