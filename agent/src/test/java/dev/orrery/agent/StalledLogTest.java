package dev.orrery.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.internal.log.ThrottledLog;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** The log goes to standard error, whose reader has stopped reading. */
@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class StalledLogTest {
    private final PrintStream original = System.err;
    private final CompletableFuture<Void> resumed = new CompletableFuture<>();
    private final List<String> lines = new CopyOnWriteArrayList<>();

    @BeforeEach
    void stall() throws ReflectiveOperationException {
        for (String name : List.of("io.microraft", "io.microraft.RaftNode")) {
            Logger logger = LoggerFactory.getLogger(name);
            Field level = logger.getClass().getDeclaredField("currentLogLevel");
            level.setAccessible(true);
            level.setInt(logger, Level.INFO.toInt());
        }
        System.setErr(new PrintStream(OutputStream.nullOutputStream()) {
            @Override
            public void println(String line) {
                resumed.join();
                lines.add(line);
            }
        });
    }

    @AfterEach
    void resume() {
        resumed.complete(null);
        System.setErr(original);
    }

    @Test
    void aVoterGrantsLocksAndRaftsLinesComeLater() {
        try (Agent agent =
                Agent.builder().name("/a").voters("/a").voterWithoutDisk().start()) {
            assertThat(agent.locks().lock("job").isHeld()).isTrue();

            resumed.complete(null);
            await().until(() -> lines.stream().anyMatch(line -> line.contains("Raft Group Members")));
        }
    }

    @Test
    void aWarningDoesNotHoldUpTheThreadThatServesSockets() {
        ThrottledLog.of(StalledLogTest.class).add("too many connections", null);

        resumed.complete(null);
        await().until(() -> lines.stream().anyMatch(line -> line.contains("too many connections")));
    }
}
