package dev.orrery.daemon.services;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.Agent;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class CollectorTest {
    @TempDir
    Path directory;

    private final Agent agent = Agent.builder().start();

    @AfterEach
    void stop() {
        agent.close();
    }

    @Test
    void aFileIsFollowedAndWhatItNoLongerHasGoes() throws IOException {
        Path file = replace("{\"A\": 1, \"b\": [2]}");
        Service.Running running =
                start(Map.of("file", file.toString(), "format", "json", "every", "100ms", "ttl", "1h"));
        await().until(() -> attributes().equals("{\"a\":1,\"b\":[2]}"));
        replace("{\"a\": 3}");
        await().until(() -> attributes().equals("{\"a\":3}"));
        running.retire();
        assertThat(agent.attributes()).isEmpty();
    }

    @Test
    void aFailingCommandsValueLastsItsTimeToLiveAndComesBackWithIt() throws IOException {
        Path file = replace("7\n");
        Service.Running running = start(Map.of("command", "cat " + file, "every", "100ms", "ttl", "500ms"));
        await().until(() -> attributes().equals("{\"c\":7}"));
        Files.delete(file);
        await().until(() -> agent.attributes().isEmpty());
        replace("up\n");
        await().until(() -> attributes().equals("{\"c\":\"up\"}"));
        running.stop();
    }

    @Test
    void aCommandThatHangsOrNeverStopsPrintingIsKilled() throws Exception {
        Path pid = directory.resolve("pid");
        ShellCommand hangs = new ShellCommand("sleep 600 & echo $! > " + pid + "; wait", Map.of());
        assertThatThrownBy(() -> hangs.capture(new byte[0], Duration.ofSeconds(1), 10))
                .hasMessage("stopped after 1000 ms");
        long child = Long.parseLong(Files.readString(pid).strip());
        await().until(() -> ProcessHandle.of(child)
                .flatMap(process -> process.info().command())
                .isEmpty());
        assertThat(new ShellCommand("yes", Map.of()).capture(new byte[0], Duration.ofHours(1), 10))
                .hasSize(11);
    }

    @Test
    void pairsAreReadAsPeopleSaveThem() {
        String text =
                "# Ours\r\n\r\nexport ROLE=web\r\n cores = 8  # a comment\r\nport=\"80\"\nnote='a # b' # c\ncolour=#fff\ntags:=[1]\n";
        assertThat(Value.of(new TreeMap<>(CollectorFormat.PAIRS.attributes("c", text)))
                        .toJson())
                .isEqualTo(
                        "{\"colour\":\"#fff\",\"cores\":8,\"note\":\"a # b\",\"port\":80,\"role\":\"web\",\"tags\":[1]}");
        assertThatThrownBy(() -> CollectorFormat.PAIRS.attributes("c", "a=1\nno sign"))
                .hasMessageContaining("line 2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            uptime                                       | NAME=COMMAND
            c=                                           | a command or a file
            c:={"command": "a", "file": "b"}             | a command or a file
            c:={"command": "a", "evry": "1s"}            | did you mean 'every'
            c:={"command": "a", "every": "0"}            | from 100ms
            c:={"command": "a", "every": 30}             | not a time
            c:={"command": "a", "ttl": "10s"}            | longer than
            c:={"command": "a", "format": "xml"}         | value, pairs, json
            c:={"command": "a", "tolerance": "a little"} | not a distance
            zone=a                                       | cannot be set
            """)
    void aMistakeIsNamed(String option, String message) {
        assertThatThrownBy(() -> Collector.parse(option))
                .isInstanceOf(OrreryException.class)
                .hasMessageContaining(message);
    }

    private Service.Running start(Map<String, String> settings) {
        return Collector.parse("c:=" + Value.of(settings).toJson()).start(agent, Map.of());
    }

    private String attributes() {
        return Value.of(agent.attributes()).toJson();
    }

    private Path replace(String text) throws IOException {
        return Files.move(
                Files.writeString(directory.resolve("draft"), text),
                directory.resolve("file"),
                StandardCopyOption.ATOMIC_MOVE);
    }
}
