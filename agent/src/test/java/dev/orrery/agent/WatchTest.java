package dev.orrery.agent;

import static dev.orrery.agent.Cluster.cell;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.sql.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class WatchTest {
    private final Cluster cluster = new Cluster();
    private final Agent watcher = cluster.add("/a");
    private final Agent writer = cluster.add("/b");
    private final BlockingQueue<Object> seen = new LinkedBlockingQueue<>();

    @BeforeEach
    void install() {
        writer.set("v", 0);
        writer.install("v", "SELECT max(v) FROM hosts");
        await().ignoreExceptions()
                .until(() ->
                        watcher.get("v").hosts() == 2 && cell(watcher.get("v")).equals(0L));
    }

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void blockedListenersHoldUpNobodyAndThenGetOnlyTheLatestAnswer() throws InterruptedException {
        int blocked = 20;
        Semaphore gate = new Semaphore(0);
        BlockingQueue<Object> slow = new LinkedBlockingQueue<>();
        for (int i = 0; i < blocked; i++) {
            watcher.watch("v", answer -> {
                slow.add(cell(answer));
                gate.acquireUninterruptibly();
                gate.release();
            });
        }
        await().until(() -> slow.size() == blocked);
        slow.clear();
        watcher.watch("v", answer -> seen.add(cell(answer)));
        assertThat(seen.take()).isEqualTo(0L);
        for (long i = 1; i <= 5; i++) {
            writer.set("v", i);
            assertThat(seen.take()).isEqualTo(i);
        }

        gate.release();
        await().until(() -> slow.size() == blocked);
        assertThat(slow).containsOnly(5L);
    }

    @Test
    void anAnswerThatHadNoRoomComesOnceThereIsThoughNothingChanges() throws InterruptedException {
        Agent small = cluster.start(
                Agent.builder().name("/small").memoryBudget(8 << 20).set("size", 1));
        small.install("long", "SELECT length(max(repeat('x', size))) FROM hosts");
        small.watch("long", new AnswerListener() {
            @Override
            public void changed(Answer answer) {
                seen.add(cell(answer));
            }

            @Override
            public void failed(OrreryException reason) {
                seen.add(reason.getMessage());
            }
        });
        assertThat(seen.take()).isEqualTo(1L);

        try (Reservation flood = small.runtime().memory.open()) {
            flood.resize(8 << 20);
            small.set("size", 40_000);
            assertThat(seen.take()).asString().contains("too little memory for this answer");
        }
        await().until(() -> seen.contains(40_000L));
    }

    @Test
    void aListenerThatThrowsIsStillCalledAndAClosedOneIsNot() throws InterruptedException {
        List<Object> afterClose = new ArrayList<>();
        Subscription closed = watcher.watch("v", answer -> {
            if (!cell(answer).equals(0L)) {
                afterClose.add(cell(answer));
            }
        });
        watcher.watch("v", answer -> {
            seen.add(cell(answer));
            throw new IllegalStateException("a listener's own fault");
        });
        assertThat(seen.take()).isEqualTo(0L);
        closed.close();
        for (long i = 1; i <= 2; i++) {
            writer.set("v", i);
            assertThat(seen.take()).isEqualTo(i);
        }
        assertThat(afterClose).isEmpty();
    }

    @Test
    void aListenerMayUseAndEvenCloseTheAgent() throws InterruptedException {
        watcher.watch("v", answer -> {
            long hosts = watcher.query("SELECT count(*) FROM hosts").hosts();
            watcher.close();
            seen.add(hosts);
        });
        assertThat(seen.take()).isEqualTo(2L);
    }

    @Test
    void aStatePastItsLimitIsReportedAndTheWatchGoesOnUntilTheQueryIsRemoved() throws InterruptedException {
        watcher.install("text", "SELECT max(text), min(text) FROM hosts");
        watcher.set("text", "small");
        watcher.watch("text", new AnswerListener() {
            @Override
            public void changed(Answer answer) {
                if (answer.hosts() == 2) {
                    seen.add(cell(answer));
                }
            }

            @Override
            public void failed(OrreryException reason) {
                seen.add(reason.getMessage());
            }

            @Override
            public void ended(OrreryException reason) {
                seen.add(reason.kind());
            }
        });
        assertThat(seen.take()).isEqualTo("small");
        watcher.set("text", "x".repeat(Limits.STANDING.maxStateBytes() / 2));
        assertThat(seen.take()).asString().contains("limit");
        assertThat(cell(watcher.get("v"))).isEqualTo(0L);
        watcher.set("text", "small");
        assertThat(seen.take()).isEqualTo("small");
        writer.uninstall("text");
        assertThat(seen.take()).isEqualTo(OrreryException.Kind.NOT_FOUND);
    }
}
