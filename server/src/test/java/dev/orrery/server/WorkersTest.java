package dev.orrery.server;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class WorkersTest {
    @Test
    void aThreadThatCannotStartRefusesOneRequestAndNoMore() throws InterruptedException {
        AtomicBoolean broken = new AtomicBoolean(true);
        Workers workers = new Workers(task -> {
            if (broken.getAndSet(false)) {
                throw new OutOfMemoryError("unable to create native thread");
            }
            return Workers.THREADS.newThread(task);
        });

        assertThatThrownBy(() -> workers.execute(() -> {})).isInstanceOf(RejectedExecutionException.class);

        assertStillWorks(workers);
    }

    @Test
    void tasksThatThrowErrorsUseUpNoWorkers() throws InterruptedException {
        Workers workers = new Workers(Workers.THREADS);
        for (int i = 0; i < 200; i++) {
            workers.execute(() -> {
                throw new AssertionError("a bug");
            });
        }

        assertStillWorks(workers);
    }

    @Test
    void requestsQueueOnlyWhenEveryThreadIsBusyAndAreRefusedWhenTheQueueIsFull() throws InterruptedException {
        Workers workers = new Workers(Workers.THREADS);
        CountDownLatch running = new CountDownLatch(Workers.MAX_RUNNING);
        CountDownLatch queued = new CountDownLatch(Workers.MAX_WAITING);
        CompletableFuture<Void> release = new CompletableFuture<>();
        for (int i = 0; i < Workers.MAX_RUNNING; i++) {
            workers.execute(() -> {
                running.countDown();
                release.join();
            });
        }
        running.await();
        for (int i = 0; i < Workers.MAX_WAITING; i++) {
            workers.execute(queued::countDown);
        }
        assertThatThrownBy(() -> workers.execute(() -> {})).isInstanceOf(RejectedExecutionException.class);
        release.complete(null);
        queued.await();
        assertStillWorks(workers);
    }

    private static void assertStillWorks(Workers workers) throws InterruptedException {
        CountDownLatch done = new CountDownLatch(1);
        workers.execute(done::countDown);
        done.await();
        workers.close();
    }
}
