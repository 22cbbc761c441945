package dev.orrery.agent;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.orrery.api.Answer;
import dev.orrery.api.CallReply;
import dev.orrery.api.CallResult;
import dev.orrery.api.Delivery;
import dev.orrery.api.Message;
import dev.orrery.api.Passage;
import dev.orrery.api.Quorum;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class CoordinatorTest {
    private final Cluster cluster = new Cluster();

    @AfterEach
    void close() {
        cluster.close();
    }

    @Test
    void theGuidesExampleRuns() throws IOException {
        Agent agent = cluster.add("/eu/web1");
        Agent other = cluster.add("/us/db1");
        agent.set(Map.of("role", "web", "load", 1));
        other.set(Map.of("role", "db", "load", 2));
        other.coordinator().vote("release-7").cast("yes");
        CompletableFuture<Passage> partner =
                other.coordinator().barrier("migrated", 2).generation(1041).arrive(Barrier.FOREVER);
        AtomicBoolean active = new AtomicBoolean();
        List<String> heard = new CopyOnWriteArrayList<>();

        Coordinator fleet = agent.coordinator();

        Subscription candidacy = fleet.election("scheduler").stand(10, now -> active.set(now.leading()));

        fleet.vote("release-7").cast("yes");
        Optional<String> winner = fleet.vote("release-7")
                .tally(Quorum.majorityOf(3), Duration.ofMinutes(1))
                .winner();

        fleet.barrier("migrated", 2).generation(1041).await(Duration.ofMinutes(5));

        Subscription news = fleet.topic("cache").subscribe(message -> heard.add(message.text()));
        Delivery delivery = fleet.topic("cache").where("role = 'web'").publish("flush");

        Answer nearest = fleet.locate("role = 'db'", 1);
        String worker = fleet.place("load", "role = 'db'");

        Subscription handler = fleet.handle("echo", call -> call.data());
        CallResult result = fleet.call("echo", "hello".getBytes(UTF_8), "role = 'web'", "/", Duration.ofSeconds(5));

        fleet.check("loaded", "load IS NOT NULL", false);
        boolean holds = fleet.breaches("loaded").rows().isEmpty();

        await().until(() -> active.get() && heard.equals(List.of("flush")));
        assertThat(winner).contains("yes");
        assertThat(partner.join().passed()).isTrue();
        assertThat(delivery.receivers()).containsExactly("/eu/web1");
        assertThat(List.of(Cluster.cell(nearest), worker)).containsOnly("/us/db1");
        assertThat(result.replies()).extracting(CallReply::text).containsExactly("hello");
        assertThat(holds).isTrue();
        List.of(candidacy, news, handler).forEach(Subscription::close);
        assertThat(fleet.election("scheduler").leader().leader()).isEmpty();
        assertThat(fleet.topic("cache").publish("flush").receivers()).isEmpty();

        String example =
                Files.readString(Path.of("../docs/coordination.md")).replaceFirst("(?s).*```java\n(.*?)```.*", "$1");
        assertThat(Files.readString(Path.of("src/test/java/dev/orrery/agent/CoordinatorTest.java")))
                .containsIgnoringWhitespaces(example.replaceAll("(?m)^import .*", ""));
    }

    @Test
    void aSlowSubscriberIsToldWhatItLostAndHoldsUpNobody() {
        Multicast topic = cluster.start(Agent.builder().name("/a").memoryBudget(64 << 20))
                .coordinator()
                .topic("t");
        CompletableFuture<Void> awake = new CompletableFuture<>();
        List<Long> numbers = new CopyOnWriteArrayList<>();
        AtomicLong lost = new AtomicLong();
        topic.subscribe(new MessageListener() {
            @Override
            public void received(Message message) {
                numbers.add(ByteBuffer.wrap(message.data()).getLong() - lost.get());
                awake.join();
            }

            @Override
            public void lost(String publisher, long messages) {
                lost.addAndGet(messages);
            }
        });
        for (long i = 0; i < 400; i++) {
            assertThat(topic.publish(ByteBuffer.allocate(64 << 10).putLong(i).array())
                            .receivers())
                    .containsExactly("/a");
        }
        awake.complete(null);
        await().until(() -> numbers.size() + lost.get() == 400);
        assertThat(lost).hasValueGreaterThan(100);
        assertThat(numbers)
                .isEqualTo(LongStream.range(0, numbers.size()).boxed().toList());
    }

    @Test
    void aSubscriberThatThrowsAnErrorGetsTheNextMessage() {
        Multicast topic = cluster.add("/a").coordinator().topic("t");
        List<String> heard = new CopyOnWriteArrayList<>();
        topic.subscribe(message -> {
            heard.add(message.text());
            throw new NoClassDefFoundError("a listener's own fault");
        });

        topic.publish("first");
        topic.publish("second");

        await().until(() -> heard.equals(List.of("first", "second")));
    }

    @Test
    void closingTheAgentEndsEveryWait() {
        Agent agent = cluster.add("/a");
        CompletableFuture<Passage> waiting = agent.coordinator().barrier("b", 2).arrive(Barrier.FOREVER);
        agent.close();
        assertThatThrownBy(waiting::join).hasMessageContaining("the agent has stopped");
        Cluster.assertRefused(() -> agent.coordinator().vote("v").cast("yes"), UNAVAILABLE, "stopped");
    }

    @Test
    void ballotsAndPassesOutliveARestartAndATornRecordButNotOtherDamage(@TempDir Path directory) throws IOException {
        AgentBuilder builder = Agent.builder().name("/a").dataDir(directory);
        try (Agent agent = builder.start()) {
            agent.coordinator().vote("v").cast("yes");
            assertThat(agent.coordinator().barrier("b", 1).await(Barrier.FOREVER))
                    .isEqualTo(1);
        }
        Path file = directory.resolve("ballots.log");
        byte[] whole = Files.readAllBytes(file);
        int end = whole.length - 1_000;
        // A frame that was cut short: a copy of the first's header and some of its batch, where zeros were.
        for (int tornBytes : new int[] {0, 7, 20}) {
            byte[] torn = whole.clone();
            System.arraycopy(whole, 12, torn, end, tornBytes);
            Files.write(file, torn);
            for (int generation = 2; generation <= 3; generation++) {
                try (Agent agent = builder.start()) {
                    Cluster.assertRefused(() -> agent.coordinator().vote("v").cast("no"), CONFLICT, "has voted 'yes'");
                    assertThat(agent.coordinator().barrier("b", 1).await(Barrier.FOREVER))
                            .isEqualTo(generation);
                }
            }
        }
        for (int position : new int[] {0, 7, 13, 30}) {
            byte[] damaged = whole.clone();
            damaged[position] ^= 1;
            Files.write(file, damaged);
            Cluster.assertRefused(
                    builder::start, UNAVAILABLE, "ballots.log", position == 7 ? "format version 3" : "is corrupt");
            assertThat(file).hasBinaryContent(damaged);
        }
    }
}
