package dev.orrery.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.cli.output.Terminal;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A command that ran in this JVM. */
record Run(int status, String out, String err) {
    static Run on(Path dataDir, String... args) {
        return with(Map.of("ORRERY_DATA_DIR", dataDir.toString()), "", args);
    }

    static Run with(Map<String, String> environment, String input, String... args) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int status =
                Main.run(new Terminal(new ByteArrayInputStream(input.getBytes(UTF_8)), out, err), environment, args);
        return new Run(status, out.toString(UTF_8), err.toString(UTF_8));
    }

    /** For a command that needs a process of its own. */
    static ProcessBuilder inNewJvm(String... args) {
        ProcessBuilder builder = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName());
        builder.command().addAll(List.of(args));
        return builder;
    }

    /** Standard output, of a command that must have succeeded. */
    String ok() {
        assertThat(status).as(err).isZero();
        return out;
    }

    void assertRefused(int expectedStatus, String... words) {
        assertThat(status).as(err).isEqualTo(expectedStatus);
        assertThat(out).isEmpty();
        assertThat(err).startsWith("orrery: ").hasLineCount(1).contains(words);
    }
}
