package dev.orrery.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.Agent;
import dev.orrery.protocol.transport.ClusterKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a daemon does beside gossip, and how it is told to. */
@Timeout(60)
class DaemonTest {
    @TempDir
    Path directory;

    private final List<Background> running = new ArrayList<>();

    @AfterEach
    void stop() throws InterruptedException {
        for (Background command : running) {
            command.stop();
        }
    }

    @Test
    void aNewAgentAnswersAboutItsHostAtOnce() {
        agent();
        assertThat(
                        query(
                                "SELECT sys_address, sys_cores > 0, sys_memory_percent BETWEEN 0 AND 100, sys_load >= 0, sys_kernel FROM hosts"))
                .isEqualTo("127.0.0.1,true,true,true," + System.getProperty("os.version"));
        await().until(() -> query(
                        "SELECT sys_cpu_percent BETWEEN 0 AND 100, sys_disk_free_bytes <= sys_disk_bytes FROM hosts")
                .equals("true,true"));
    }

    @Test
    void aReloadAppliesWhatItCanNamesWhatItCannotAndKeepsWhatWasSetByCommand() throws Exception {
        String tokens = directory.resolve("tokens").toString();
        Map<String, String> reader = new HashMap<>(Map.of(
                "ORRERY_TOKEN", Run.on(directory, "token", "read", tokens).ok()));
        Files.writeString(directory.resolve("release"), "v1\n");
        String config = write("""
                http-tokens = "tokens"
                set = {kept = 1, changed = 1, dropped = 1}
                collect = {release = {file = "release"}}
                handler = {greet = "echo old"}
                """);
        Background agent = agent("--config", config);
        reader.put("ORRERY_ADDR", Files.readString(directory.resolve("data/api.addr")));
        run("set", "kept=5", "changed=5").ok();
        await().until(() -> query("SELECT release FROM hosts").equals("v1"));
        Run.with(reader, "", "queries").ok();

        write("fact = \"off\"");
        run("reload").assertRefused(2, "line 1", "did you mean 'facts'?");

        Files.writeString(Path.of(tokens), "");
        write("""
                http-tokens = "tokens"
                forget-after = "1h"
                facts = "off"
                set = {kept = 1, changed = 2}
                collect = {answer = "echo 42"}
                handler = {greet = "echo new"}
                """);
        assertThat(run("reload").err())
                .contains("changed set, facts, collect, handler", "forget-after takes a restart");
        await().untilAsserted(() ->
                assertThat(query("SELECT * EXCLUDE (name, zone) FROM hosts")).isEqualTo("42,2,5"));
        assertThat(run("call", "greet", "--where=true").ok()).contains("new");
        Run.with(reader, "", "queries").assertRefused(1, "refused the token");

        run("set", "changed=9").ok();
        agent.stop();
        agent("--config", config);
        assertThat(query("SELECT kept, changed FROM hosts")).isEqualTo("5,9");
    }

    @Test
    void aReloadReadsTheKeyFileAgain() throws Exception {
        String first = Agent.newKey();
        String second = Agent.newKey();
        Path keyFile = Files.writeString(directory.resolve("key"), first);
        agent("--name=/a", "--key-file=" + keyFile);
        assertThat(run("reload").err()).doesNotContain("key-file");

        Files.writeString(keyFile, first + "\n" + second);

        assertThat(run("reload").err()).contains("changed key-file");
        assertThat(run("keys", "list").ok())
                .contains(ClusterKey.label(ClusterKey.parse(second).id()));
    }

    @Test
    void aReloadCanNameASeed() throws Exception {
        agent("--name=/a", "--config", write(""));
        try (Agent other =
                Agent.builder().keyFile(directory.resolve("data/cluster.key")).start()) {
            write("join = \"" + other.address() + "\"");
            run("reload").ok();
            await().ignoreExceptions()
                    .until(() -> query("SELECT count(*) FROM hosts").equals("2"));
        }
    }

    @Test
    void variablesOverrideTheFileAndTheCommandLineOverridesThem() throws Exception {
        Map<String, String> variables = Map.of(
                "ORRERY_DATA_DIR", directory.resolve("data").toString(),
                "ORRERY_CONFIG", write("name = \"/file\"\nbind = \"unusable address\"\nset = {a = 1, b = 1, c = 1}"),
                "ORRERY_NAME", "/variable",
                "ORRERY_BIND", "another one",
                "ORRERY_SET", "b=two, with spaces\nc=2",
                "ORRERY_HTTP_PORT", "tcp://set-by-kubernetes:80");
        Background agent = new Background(variables, "agent", "--bind=127.0.0.1:0", "--http=127.0.0.1:0", "--set=c=3");
        running.add(agent);
        agent.address();
        assertThat(query("SELECT name, a, b, c FROM hosts")).isEqualTo("/variable,1,\"two, with spaces\",3");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ORRERY_KEYFILE   | k         | did you mean ORRERY_KEY_FILE?
            ORRERY_MESH      | maybe     | true or false
            ORRERY_FACTS     | 1ms       | from 1s
            ORRERY_FAILURE_TIMEOUT | 500ms | from 1s to 2m
            ORRERY_FAILURE_TIMEOUT | 3     | --failure-timeout
            ORRERY_LOG_LEVEL | loud      | error, warn, info
            ORRERY_KEY_FILE  | absent    | no such file
            ORRERY_HTTP      | 0.0.0.0:0 | needs TLS
            ORRERY_DNS       | 0.0.0.0:0 | --dns-query
            """)
    void validateNamesAMistakeAndTouchesNothing(String variable, String value, String message) {
        Run.with(Map.of("ORRERY_DATA_DIR", directory.toString(), variable, value), "", "validate")
                .assertRefused(2, message);
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void theManualsExamplesAreValid() throws IOException {
        List<String> examples = Pattern.compile("(?s)```toml\n(.*?)```")
                .matcher(Files.readString(Path.of("../docs/operating.md")))
                .results()
                .map(example -> example.group(1))
                .toList();
        assertThat(examples).isNotEmpty();
        Files.writeString(directory.resolve("cluster.key"), Agent.newKey());
        for (String example : examples) {
            assertThat(run("validate", write(example), "--bind=127.0.0.1").ok()).contains("valid");
        }
        run("validate", write("[collect.queue]\ncommand = \"true\"\n[collect.other]\nfiel = \"x\""))
                .assertRefused(2, "line 3", "'file'");
        run("validate", write("[collect.queue]\ncommand = [\"redis-cli\", \"llen\"]"))
                .assertRefused(2, "line 1", "command must be one string");
    }

    @Test
    void hooksReadTheHostsThatJoinAndLeaveAndNoNameReachesTheShell() throws Exception {
        Path log = Files.createFile(directory.resolve("log"));
        String hook = "sed \"s/^/$ORRERY_EVENT /\" >> " + log;
        Background agent = agent("--name=/a", "--on-join", hook, "--on-leave", hook, "--on-fail", hook, "--on-zone=/z");
        String seed = agent.address();
        String name = "/z/$(exit 1); 'b\"";
        String line;
        try (Agent other = Agent.builder()
                .name(name)
                .keyFile(directory.resolve("data/cluster.key"))
                .join(seed)
                .start()) {
            line = name + "\t" + other.address() + "\n";
            await().untilAsserted(() -> assertThat(log).content().isEqualTo("join " + line));
        }
        await().untilAsserted(() -> assertThat(log).content().isEqualTo("join " + line + "leave " + line));
    }

    @Test
    void validateRefusesAttributesThatAreTooLarge() {
        String half = "x".repeat(2 << 20);

        run("validate", "--set", "a=" + half, "--set", "b=" + half).assertRefused(2, "4 MiB");
    }

    @Test
    void aSlowWatchCommandGetsTheLatestAnswerNext() throws Exception {
        agent("--set=v=0");
        run("install", "q", "SELECT max(v) AS v FROM hosts").ok();
        Path log = Files.createFile(directory.resolve("log"));
        Path go = directory.resolve("go");
        String slow = "cat >> " + log + "; until [ -e " + go + " ]; do sleep 0.05; done; exit 3";
        Background watch = new Background(directory.resolve("data"), "watch", "q", "--exec", slow);
        running.add(watch);
        await().until(() -> Files.readString(log).contains("\"rows\":[[0]]"));
        for (int v = 1; v <= 20; v++) {
            run("set", "v=" + v).ok();
        }
        run("uninstall", "q").ok();
        await().until(() -> watch.err().contains("orrery: "));
        Files.createFile(go);

        assertThat(watch.status()).isEqualTo(1);
        assertThat(log).content().hasLineCount(2).doesNotContain("[[1]]");
        assertThat(watch.err()).contains("the command failed: exit status 3");
    }

    @Test
    void bashCompletesCommandsAndOptions() throws Exception {
        Path script = Files.writeString(
                directory.resolve("completion"), run("completion", "bash").ok());
        String complete = "source " + script + "; try() { COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1)); COMP_LINE=$*;"
                + " _complete_orrery; echo \"${COMPREPLY[*]}\"; }; try orrery val; try orrery agent --on-j; try orrery get --format j";
        Process bash = new ProcessBuilder("bash", "-c", complete).start();
        assertThat(new String(bash.getInputStream().readAllBytes(), UTF_8)).isEqualTo("validate\n--on-join\njson\n");
        assertThat(run("completion", "fish").ok()).contains("-l on-join -x");
    }

    private Background agent(String... options) {
        Background agent = Background.agent(directory.resolve("data"), options);
        running.add(agent);
        return agent;
    }

    private Run run(String... args) {
        return Run.on(directory.resolve("data"), args);
    }

    /** The first row. */
    private String query(String sql) {
        return run("query", sql, "--format=csv")
                .ok()
                .lines()
                .skip(1)
                .findFirst()
                .orElse("");
    }

    private String write(String toml) throws IOException {
        return Files.writeString(directory.resolve("orrery.toml"), toml).toString();
    }
}
