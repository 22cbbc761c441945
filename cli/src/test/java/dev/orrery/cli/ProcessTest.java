package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What needs a process of its own: signals, crashes and the demo. */
@Timeout(120)
class ProcessTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final String COUNT = "SELECT count(*) AS n FROM hosts";

    @TempDir
    Path directory;

    private final List<Process> processes = new ArrayList<>();

    @AfterEach
    void stop() throws InterruptedException {
        for (Process process : processes) {
            process.destroyForcibly().waitFor();
        }
    }

    @Test
    void aTerminatedAgentLeavesAndAKilledOneIsMissingThenFailedUntilForgotten() throws Exception {
        Path home = directory.resolve("home");
        Background founder = Background.agent(home, "--name=/a");
        try {
            String seed = founder.address();
            List<Process> others = new ArrayList<>();
            for (String name : List.of("leaves", "dies")) {
                others.add(spawn(
                        name,
                        "agent",
                        "--name=" + name,
                        "--join=" + seed,
                        "--key-file=" + home.resolve("cluster.key"),
                        "--bind=127.0.0.1:0"));
            }
            await().atMost(PATIENCE)
                    .until(() -> Run.on(home, "query", COUNT, "--min-hosts=3").status() == 0);
            await().atMost(PATIENCE)
                    .until(() ->
                            Run.on(directory.resolve("dies"), "set", "kept=1").status() == 0);

            others.get(0).destroy();
            assertThat(others.get(0).waitFor()).isZero();
            assertThat(directory.resolve("leaves/api.addr")).doesNotExist();
            others.get(1).destroyForcibly().waitFor();
            Run partial = Run.on(home, "query", COUNT, "--format=csv");
            assertThat(partial.out()).isEqualTo("n\n1\n");
            // The query either gives up on the host or outlasts it, and must own up to whichever it was.
            assertThat(partial.err())
                    .contains(partial.status() == 3 ? "missing from this answer: /dies" : "1 host has failed");

            await().atMost(PATIENCE).until(() -> Run.on(home, "query", COUNT).status() == 0);
            assertThat(Run.on(home, "query", COUNT).err()).contains("1 host has failed");
            assertThat(Run.on(home, "members", "--status=failed").ok())
                    .contains("/dies")
                    .doesNotContain("/leaves", "/a ");
            Run.on(directory.resolve("dies"), "ls").assertRefused(1, "no agent is running");
            Run.on(home, "forget", "dies").ok();
            await().until(() -> Run.on(home, "query", COUNT).err().isEmpty());
        } finally {
            founder.stop();
        }
    }

    @Test
    void aHangupReloadsTheSettingsAndAHookHearsOfAKilledHost() throws Exception {
        Path home = directory.resolve("hooked");
        Path config = Files.writeString(directory.resolve("orrery.toml"), "");
        Process agent = spawn("hooked", "agent", "--name=/a", "--bind=127.0.0.1:0", "--config=" + config);
        await().atMost(PATIENCE).until(() -> log("hooked").contains("gossips on"));
        String seed = log("hooked").replaceAll("(?s).*gossips on (\\S+).*", "$1");
        Files.writeString(
                config, "on-join = 'sed s/^/joined:/'\non-fail = 'sed s/^/failed:/'\non-leave = 'sed s/^/left:/'");
        new ProcessBuilder("sh", "-c", "kill -HUP " + agent.pid()).start().waitFor();
        await().atMost(PATIENCE).until(() -> log("hooked").contains("changed on-join, on-leave, on-fail"));
        Process doomed = spawn(
                "doomed",
                "agent",
                "--name=/b",
                "--bind=127.0.0.1:0",
                "--join=" + seed,
                "--key-file=" + home.resolve("cluster.key"));

        await().atMost(PATIENCE).until(() -> log("hooked").contains("joined:/b\t"));
        doomed.destroyForcibly();
        await().atMost(PATIENCE).until(() -> log("hooked").contains("failed:/b\t"));
        assertThat(log("hooked")).doesNotContain("left:");
    }

    /** Only a new JVM takes long enough over starting its API for a command to come first. */
    @Test
    void aCollectorsFirstRunFindsTheApi() throws IOException {
        Path seen = directory.resolve("seen");
        String look = "api=ls \"$ORRERY_DATA_DIR\" > " + seen + ".new; mv " + seen + ".new " + seen;
        spawn("collects", "agent", "--bind=127.0.0.1:0", "--collect", look);
        await().atMost(PATIENCE).until(() -> Files.exists(seen));

        assertThat(Files.readAllLines(seen)).contains("api.addr");
    }

    @Test
    void theDemoAnswersForItsTwoDozenHostsAndEveryCommandItSuggestsWorks() throws Exception {
        Path home = directory.resolve("demo");
        Process demo = spawn("demo", "demo");
        await().atMost(PATIENCE).until(() -> log("demo").contains("24 hosts answered"));

        String sql = "SELECT role, count(*) AS n, avg(load) AS load FROM hosts GROUP BY role ORDER BY role";
        assertThat(Run.on(home, "query", sql, "--format=csv").ok())
                .matches("role,n,load\ncache,4,[\\d.]+\ndb,4,[\\d.]+\nweb,12,[\\d.]+\nworker,4,[\\d.]+\n");
        List<String> suggested = log("demo")
                .lines()
                .filter(line -> line.startsWith("  orrery ") && !line.contains("watch"))
                .toList();
        assertThat(suggested).hasSizeGreaterThan(3);
        for (String line : suggested) {
            String[] words = Pattern.compile("\"([^\"]*)\"|(\\S+)")
                    .matcher(line.replaceFirst("#.*", ""))
                    .results()
                    .skip(1)
                    .map(word -> word.group(1) != null ? word.group(1) : word.group(2))
                    .toArray(String[]::new);
            Run.on(home, words).ok();
        }

        demo.destroy();
        assertThat(demo.waitFor()).isZero();
        assertThat(home.toFile().list()).containsExactly("lock");
    }

    @Test
    void theDemoServesAnInventoryAsItIs() throws Exception {
        Path inventory =
                Files.writeString(directory.resolve("hosts.csv"), "Name;Group;Load\n/eu/a;x;0,5\n/eu/b;x;1,25\nc;y;\n");
        spawn("own", "demo", "--hosts", inventory.toString());
        await().atMost(PATIENCE).until(() -> log("own").contains("3 hosts answered"));

        await().during(Duration.ofMillis(1500))
                .untilAsserted(() -> assertThat(Run.on(
                                        directory.resolve("own"),
                                        "query",
                                        "SELECT name, load FROM hosts ORDER BY name",
                                        "--format=csv")
                                .ok())
                        .isEqualTo("name,load\n/c,\n/eu/a,0.5\n/eu/b,1.25\n"));
    }

    private Process spawn(String name, String... args) throws IOException {
        ProcessBuilder builder = Run.inNewJvm(args);
        builder.command().addAll(List.of("--http=127.0.0.1:0", "--data-dir=" + directory.resolve(name)));
        Process process = builder.redirectErrorStream(true)
                .redirectOutput(directory.resolve(name + ".log").toFile())
                .start();
        processes.add(process);
        return process;
    }

    private String log(String name) throws IOException {
        return Files.readString(directory.resolve(name + ".log"));
    }
}
