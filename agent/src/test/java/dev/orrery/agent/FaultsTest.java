package dev.orrery.agent;

import static dev.orrery.agent.Cluster.assertRefused;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.internal.concurrent.ConflatingQueue;
import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.Crashes;
import dev.orrery.api.Answer;
import dev.orrery.api.Connectivity;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.services.Platform;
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

/** Faults of the agent's own: none is kept quiet, and none is for good. */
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

    @Test
    void aNodeThatCrashesFailsWhatIsOpenShowsItAndRecovers() {
        try (Agent agent = Agent.builder().network(Network.inMemory()).start()) {
            CompletableFuture<?> waiting = agent.coordinator().barrier("go", 2).arrive(Barrier.FOREVER);
            agent.install("n", "SELECT count(*) FROM hosts");
            agent.watch("n", new AnswerListener() {
                @Override
                public void changed(Answer answer) {
                    reported.add("changed");
                }

                @Override
                public void failed(OrreryException reason) {
                    reported.add("failed");
                }
            });
            await().until(() -> reported.contains("changed"));
            assertThat(agent.fault()).isEmpty();

            agent.loop().tell(node -> node.platform().soon(() -> crashWhileBroken(node.platform())));

            assertThatThrownBy(waiting::join).hasMessageContaining("failed unexpectedly");
            assertRefused(() -> agent.query("SELECT count(*) FROM hosts"), UNAVAILABLE, "failed unexpectedly");
            assertThat(agent.isJoined()).isFalse();
            assertThat(agent.problem().orElseThrow()).contains("IllegalStateException");
            await().until(() -> reported.contains("failed"));

            broken.set(false);
            await().until(() -> reported.equals(List.of("changed", "failed", "changed")));
            await().until(agent::isJoined);
            assertThat(agent.query("SELECT count(*) FROM hosts").hosts()).isEqualTo(1);
            assertThat(agent.fault()).isPresent();
        }
    }

    @Test
    void aLeaderStepsDownWhileItsNodeKeepsCrashingAndLeadsAgainAfterwards() {
        try (Agent agent = Agent.builder().network(Network.inMemory()).start()) {
            NamedElection election = agent.coordinator().election("e");
            AtomicBoolean leading = new AtomicBoolean();
            AtomicBoolean seesLeader = new AtomicBoolean();
            election.stand(1, now -> leading.set(now.leading()));
            election.watch(now -> seesLeader.set(now.leader().isPresent()));
            await().until(() -> leading.get() && seesLeader.get());

            agent.loop().tell(node -> node.platform().soon(() -> crashWhileBroken(node.platform())));
            await().until(() -> !leading.get());

            broken.set(false);
            await().until(() -> leading.get() && seesLeader.get());
        }
    }

    /** A worker that cannot start is reported from within the offer, by way of the log's own locks. */
    @Test
    void aMailboxHoldsNoLockWhileItAsksForAWorker() {
        Queue<Runnable> tasks = new ArrayDeque<>();
        AtomicReference<ConflatingQueue<String>> mailbox = new AtomicReference<>();
        mailbox.set(new ConflatingQueue<>(
                task -> {
                    assertThat(Thread.holdsLock(mailbox.get())).isFalse();
                    tasks.add(task);
                },
                item -> {
                    reported.add(item);
                    mailbox.get().offer("second");
                }));

        mailbox.get().offer("first");
        tasks.remove().run();
        tasks.remove().run();

        assertThat(reported).containsExactly("first", "second");
    }

    @Test
    void whatAProbeAsksIsAnsweredWhileTheNodeIsBusy() {
        try (Agent agent = Agent.builder().network(Network.inMemory()).start()) {
            agent.awaitJoined(Duration.ofSeconds(20));
            agent.loop()
                    .read(node -> assertThat(CompletableFuture.supplyAsync(
                                    () -> List.of(agent.isJoined(), agent.fault(), agent.connectivity())))
                            .succeedsWithin(Duration.ofSeconds(20))
                            .isEqualTo(List.of(true, Optional.empty(), Connectivity.CONNECTED)));
        }
    }

    @Test
    void aCrashCountsAsLastingOnlyAfterASecondWithoutASoundTurnAndShowsForAWhile() {
        Crashes crashes = new Crashes();
        crashes.crashed(new OutOfMemoryError(), 0);
        crashes.worked();
        crashes.crashed(new OutOfMemoryError(), 5_000);
        assertThat(crashes.isLasting()).isFalse();
        crashes.crashed(new OutOfMemoryError(), 6_000);
        assertThat(crashes.isLasting()).isTrue();

        crashes.worked();

        assertThat(crashes.isLasting()).isFalse();
        assertThat(crashes.recent(20_000)).isPresent();
        assertThat(crashes.recent(21_000)).isEmpty();
    }

    @Test
    void noAnswerIsKeptForAQueryThatIsGone() {
        try (Agent agent = Agent.builder().network(Network.inMemory()).start()) {
            for (int i = 0; i < 3; i++) {
                agent.install("q" + i, "SELECT count(*) + " + i + " FROM hosts");
                await().pollDelay(Duration.ZERO).until(() -> {
                    agent.get(agent.queries().get(0).name());
                    return agent.answers().size() > 0;
                });
                agent.uninstall("q" + i);
            }

            assertThat(agent.answers().size()).isZero();
        }
    }

    private void crashWhileBroken(Platform platform) {
        if (broken.get()) {
            platform.soon(() -> crashWhileBroken(platform));
            throw new IllegalStateException("a bug");
        }
    }
}
