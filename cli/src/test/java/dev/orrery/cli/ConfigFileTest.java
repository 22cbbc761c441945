package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.Agent;
import dev.orrery.api.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class ConfigFileTest {
    @TempDir
    Path directory;

    @Test
    void theManualsExampleConfiguresAnAgentAndTheCommandLineOverridesIt() throws Exception {
        String key = Run.on(directory, "keygen").ok();
        Files.writeString(directory.resolve("cluster.key"), key);
        Matcher example =
                Pattern.compile("(?s)```toml\n(.*?)```").matcher(Files.readString(Path.of("../docs/operating.md")));
        assertThat(example.find()).isTrue();
        try (Agent seed = Agent.builder().key(key).start()) {
            String toml = example.group(1).replaceAll("seed\\d.example.com", seed.address());
            Background agent =
                    Background.agent(directory.resolve("data"), "--config", write(toml), "--set", "cores=16");
            try {
                await().untilAsserted(() -> assertThat(
                                seed.query("SELECT name, role, cores, tags[2] FROM hosts WHERE cores > 0")
                                        .rows())
                        .containsExactly(
                                List.of(Value.of("/eu/ams/web1"), Value.of("web"), Value.of(16L), Value.of("canary"))));
            } finally {
                agent.stop();
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            key_file = "k"                | did you mean 'key-file'?
            Name = "a"                    | did you mean 'name'?
            [telemetry]                   | the keys are name, bind
            name = web1                   | not valid TOML
            bind = 7460                   | bind must be a string
            join = [1]                    | join must be a string
            push-bytes-per-second = "big" | whole number
            """)
    void aMistakeIsNamedWithItsLine(String line, String message) throws IOException {
        Run.on(directory, "agent", "--config", write("# A comment\n" + line)).assertRefused(2, "line 2", message);
    }

    private String write(String toml) throws IOException {
        return Files.writeString(directory.resolve("orrery.toml"), toml).toString();
    }
}
