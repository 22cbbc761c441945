package dev.orrery.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.internal.concurrent.ConflatingQueue;
import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.api.Connectivity;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Faults that an agent reports and survives. {@link FailStopTest} has those that stop it. */
@Timeout(60)
class FaultsTest {
    private final AtomicBoolean broken = new AtomicBoolean(true);
    private final List<String> reported = new CopyOnWriteArrayList<>();

    @Test
    void workersRecoverFromAThreadThatCannotStart() throws InterruptedException {
        WorkerPool workers = new WorkerPool("/a", start -> {
            if (broken.get()) {
                throw new OutOfMemoryError("unable to create native thread");
            }
            start.run();
        });
        workers.reportTo((what, cause) -> reported.add(what));
        CountDownLatch first = new CountDownLatch(1);
        CountDownLatch second = new CountDownLatch(1);

        workers.execute(first::countDown);
        assertThat(workers.retry()).isTrue();
        broken.set(false);
        assertThat(workers.retry()).isFalse();
        first.await();
        workers.execute(second::countDown);
        second.await();
        workers.close();

        assertThat(reported).containsOnly("cannot start a thread, and will keep trying");
    }

    @Test
    void aTaskThatThrowsIsReported() {
        WorkerPool workers = new WorkerPool("/a");
        workers.reportTo((what, cause) -> reported.add(cause.getMessage()));

        workers.execute(() -> {
            throw new AssertionError("a bug");
        });

        await().until(() -> reported.contains("a bug"));
        workers.close();
    }

    @Test
    void aLogThatFallsBehindSaysHowManyLinesItDropped() {
        Queue<Runnable> tasks = new ArrayDeque<>();
        List<String> lines = new ArrayList<>();
        AgentLog log = new AgentLog(tasks::add, line -> lines.add(line.message()));
        for (int i = 0; i < 300; i++) {
            log.log(System.Logger.Level.INFO, "line " + i);
        }

        tasks.remove().run();

        assertThat(lines).hasSize(257).last().asString().startsWith("dropped 44 lines");
    }

    /** A worker that cannot start is reported from within the offer, by way of the log's own locks. */
    @Test
    void aConflatingQueueHoldsNoLockWhileItAsksForAWorker() {
        Queue<Runnable> tasks = new ArrayDeque<>();
        AtomicReference<ConflatingQueue<String>> queue = new AtomicReference<>();
        queue.set(new ConflatingQueue<>(
                task -> {
                    assertThat(Thread.holdsLock(queue.get())).isFalse();
                    tasks.add(task);
                },
                item -> {
                    reported.add(item);
                    queue.get().offer("second");
                }));

        queue.get().offer("first");
        tasks.remove().run();
        tasks.remove().run();

        assertThat(reported).containsExactly("first", "second");
    }

    @Test
    void whatAProbeAsksIsAnsweredWhileTheNodeIsBusy() {
        try (Agent agent = Agent.builder().network(Network.inMemory()).start()) {
            agent.awaitJoined(Duration.ofSeconds(20));
            agent.runtime()
                    .loop
                    .read(node -> assertThat(CompletableFuture.supplyAsync(
                                    () -> List.of(agent.isJoined(), agent.fault(), agent.connectivity())))
                            .succeedsWithin(Duration.ofSeconds(20))
                            .isEqualTo(List.of(true, Optional.empty(), Connectivity.CONNECTED)));
        }
    }

    @Test
    void noAnswerIsKeptForAQueryThatIsGone() {
        try (Agent agent = Agent.builder().network(Network.inMemory()).start()) {
            for (int i = 0; i < 3; i++) {
                agent.install("q" + i, "SELECT count(*) + " + i + " FROM hosts");
                await().pollDelay(Duration.ZERO).until(() -> {
                    agent.get(agent.queries().get(0).name());
                    return agent.runtime().answers.size() > 0;
                });
                agent.uninstall("q" + i);
            }

            assertThat(agent.runtime().answers.size()).isZero();
        }
    }
}
