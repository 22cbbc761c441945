package dev.orrery.bench.coordination;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.agent.Multicast;
import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Connection;
import dev.orrery.bench.cluster.rig.Daemon;
import dev.orrery.bench.cluster.rig.Loopback;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import dev.orrery.server.Json;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** How many small messages a second the first host can publish to one subscriber. */
final class PublishThroughput {
    static final String TOPIC = "flood";
    private static final String PATH = "/v1/topics/" + TOPIC;
    private static final double RUN_MILLIS = 2_000;
    private static final int CLIENTS = 32;

    private final Path directory;
    private final AtomicLong received = new AtomicLong();

    PublishThroughput(Path directory) {
        this.directory = directory;
    }

    void received() {
        received.incrementAndGet();
    }

    void overHttp() {
        String text = OrreryTrials.SMALL;
        String one = Json.object("data", text).toJson();
        String hundred = Json.object("messages", Collections.nCopies(100, text)).toJson();
        flood("HTTP, 100 a request", 100, clients(1, hundred));
        flood("HTTP, one a request with its receipt, on " + CLIENTS + " connections", 1, clients(CLIENTS, one));
        flood("HTTP, one a request with its receipt, on one connection", 1, clients(1, one));
        flood(
                "HTTP, one a request, as a stream on one connection",
                1,
                clients(1, Json.object("stream", "s", "data", text).toJson()));
    }

    void fromJava(Daemon seed) {
        AgentBuilder builder =
                Agent.builder().keyFile(directory.resolve("cluster.key")).join(Loopback.gossipAddress(0));
        try (Agent publisher = builder.name("/z0/publisher").start();
                Agent subscriber = builder.name("/z1/subscriber").start()) {
            subscriber.coordinator().topic("java").subscribe(message -> received());
            Multicast topic = publisher.coordinator().topic("java");
            byte[] data = OrreryTrials.SMALL.getBytes(UTF_8);
            seed.awaitReady(() ->
                    publisher.isJoined() && !topic.publish(data).receivers().isEmpty());
            Clock.sleep(100);
            Runnable thousand = () -> IntStream.range(0, 1_000)
                    .mapToObj(i -> topic.publishAsync(data))
                    .toList()
                    .forEach(CompletableFuture::join);
            flood("Java, by publishAsync, 1,000 at a time", 1_000, List.of(thousand));
        }
    }

    private List<Runnable> clients(int count, String body) {
        String token = OrreryFleet.token(directory, 0);
        return Stream.generate(() -> new Connection(0))
                .limit(count)
                .<Runnable>map(connection -> () -> connection.post(PATH, token, body))
                .toList();
    }

    /** The first of two runs warms up. Each ends when the subscriber has every message. */
    private void flood(String how, int batch, List<Runnable> clients) {
        double rate = 0;
        for (int run = 0; run < 2; run++) {
            received.set(0);
            AtomicLong sent = new AtomicLong();
            double start = Clock.millis();
            clients.stream()
                    .map(publish -> Background.start(() -> {
                        while (Clock.millis() < start + RUN_MILLIS) {
                            publish.run();
                            sent.addAndGet(batch);
                        }
                    }))
                    .toList()
                    .forEach(CompletableFuture::join);
            if (!Clock.await(Duration.ofSeconds(10), 1, () -> received.get() == sent.get())) {
                throw new IllegalStateException("the subscriber got " + received + " of " + sent);
            }
            rate = sent.get() * 1000 / (Clock.millis() - start);
        }
        System.out.printf(Locale.ROOT, "| Messages a second to one subscriber: %s | %,.0f |%n", how, rate);
    }
}
