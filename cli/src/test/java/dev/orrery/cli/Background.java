package dev.orrery.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.cli.output.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/** A command that keeps running in this JVM, until it ends or is interrupted. */
final class Background {
    static {
        // The usual ten seconds are too few for agents to start and meet on a busy machine.
        Awaitility.setDefaultTimeout(Duration.ofSeconds(45));
    }

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private final FutureTask<Integer> task;
    private final Thread thread;

    Background(Path dataDir, String... args) {
        this(Map.of("ORRERY_DATA_DIR", dataDir.toString()), args);
    }

    Background(Map<String, String> environment, String... args) {
        Terminal terminal = new Terminal(InputStream.nullInputStream(), out, err);
        task = new FutureTask<>(() -> Main.run(terminal, environment, args));
        thread = new Thread(task);
        thread.start();
    }

    /** An agent on free ports, once it serves. */
    static Background agent(Path dataDir, String... options) {
        Stream<String> command = Stream.of("agent", "--bind=127.0.0.1:0", "--http=127.0.0.1:0");
        Background agent = new Background(
                dataDir, Stream.concat(command, Stream.of(options)).toArray(String[]::new));
        agent.address();
        return agent;
    }

    /** Where an agent gossips, once it serves. */
    String address() {
        await().pollDelay(Duration.ZERO).until(() -> task.isDone() || err().contains("gossips on"));
        assertThat(err()).contains("gossips on");
        return err().replaceFirst("(?s).*?gossips on (\\S+).*", "$1");
    }

    String out() {
        return out.toString(UTF_8);
    }

    String err() {
        return err.toString(UTF_8);
    }

    int status() throws Exception {
        return task.get();
    }

    void stop() throws InterruptedException {
        thread.interrupt();
        thread.join();
    }
}
