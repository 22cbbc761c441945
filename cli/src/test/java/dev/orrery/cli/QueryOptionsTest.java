package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The options of set, get and query, through HTTP to a real agent. */
@Timeout(60)
class QueryOptionsTest {
    @TempDir
    Path directory;

    private Background agent;

    @BeforeEach
    void start() {
        agent = Background.agent(directory, "--name", "/eu/web1");
    }

    @AfterEach
    void stop() throws InterruptedException {
        agent.stop();
    }

    @Test
    void aValueWithATimeToLiveOutlivesARestartButNotItsTime() throws Exception {
        run("set", "brief=1", "--ttl", "50ms").ok();
        run("set", "long=2", "--ttl", "1h").ok();
        await().untilAsserted(() ->
                assertThat(csv("query", "SELECT brief, long FROM hosts")).endsWith("\n,2\n"));
        run("leave").ok();
        assertThat(agent.status()).isZero();
        start();
        assertThat(csv("query", "SELECT brief, long FROM hosts")).endsWith("\n,2\n");
    }

    @Test
    void onlyAStandingAnswerTrailsAValueWithinItsTolerance() {
        run("install", "load", "SELECT load FROM hosts").ok();
        run("set", "load=0.5").ok();
        run("set", "load=0.52", "--tolerance", "5%").ok();
        run("set", "load=0.57", "--tolerance", ".1").ok();
        assertThat(csv("get", "load")).isEqualTo("load\n0.5\n");
        assertThat(csv("get", "load", "--max-age", "1s")).isEqualTo("load\n0.57\n");
        assertThat(csv("query", "SELECT load FROM hosts", "--consistency", "snapshot"))
                .isEqualTo("load\n0.57\n");
        run("set", "load=0.57", "--tolerance", "5%").ok();
        assertThat(csv("get", "load")).isEqualTo("load\n0.57\n");
    }

    @Test
    void aBadSettingIsRefusedByName() {
        run("set", "a=1", "--ttl", "5").assertRefused(2, "--ttl", "90s");
        run("set", "a=1", "--ttl", "0").assertRefused(2, "time to live");
        run("set", "a=1", "--tolerance", "0,5").assertRefused(2, "--tolerance", "5%");
        run("set", "a=1", "--tolerance=-1").assertRefused(2, "negative");
        run("get", "q", "--max-age", "soon").assertRefused(2, "--max-age");
    }

    private String csv(String... args) {
        return run(Stream.concat(Stream.of(args), Stream.of("--format=csv")).toArray(String[]::new))
                .ok();
    }

    private Run run(String... args) {
        return Run.on(directory, args);
    }
}
