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
    void parametersAreValuesAndKeepTheirOrder() {
        String hostile = "x' OR '1' = '1' --";
        run("set", "note=" + hostile).ok();
        assertThat(run(
                                "query",
                                "SELECT ?, ?, ?, ? FROM hosts WHERE note = ?",
                                "--param=-1.10",
                                "--param-json",
                                "\"8\"",
                                "--param",
                                "007",
                                "--param-json=[true]",
                                "--param",
                                hostile,
                                "--format=json")
                        .ok())
                .contains("[[-1.10,\"8\",\"007\",[true]]]");
        run("install", "n", "SELECT count(*) AS n FROM hosts WHERE name = ?", "--param", hostile)
                .ok();
        assertThat(csv("get", "n")).isEqualTo("n\n0\n");
        run("install", "n", "SELECT count(*) AS n FROM hosts WHERE name = ?", "--param", "/eu/web1")
                .assertRefused(1, "replace");
        run("query", "SELECT ? FROM hosts").assertRefused(2, "parameter");
        run("query", "SELECT 1 FROM hosts", "--param", "1").assertRefused(2, "no place");
        run("query", "SELECT ? FROM hosts", "--param-json", "{").assertRefused(2, "--param-json");
    }

    @Test
    void onlyAOneOffQueryKnowsTheTime() {
        run("set", "booted=2001-02-03T04:05:06Z").ok();
        String sql = "SELECT count(*) AS n FROM hosts WHERE booted < now() - INTERVAL 1 DAY";
        assertThat(csv("query", sql)).isEqualTo("n\n1\n");
        run("install", "old", sql).assertRefused(2, "current time");
    }

    @Test
    void explainGivesEachPassAndTheSizeOfItsState() {
        run("set", "load=1").ok();
        String sql = "SELECT name FROM hosts WHERE load >= ? * (SELECT avg(load) FROM hosts)";
        assertThat(csv("explain", sql, "--param", "0.5"))
                .matches("step,pass,.*,bytes\n1,1,.*avg.*,\\d+\n2,2,.*,\\d+\n");
        assertThat(csv("explain", "SELECT name FROM children")).startsWith("step,pass,");
        run("explain", "SELEC").assertRefused(2, "SELEC");
    }

    @Test
    void aBadSettingIsRefusedByName() {
        run("set", "a=1", "--ttl", "5").assertRefused(2, "--ttl", "90s");
        run("set", "a=1", "--ttl", "0").assertRefused(2, "time to live");
        run("set", "a=1", "--tolerance", "0,5").assertRefused(2, "tolerance", "5%");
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
