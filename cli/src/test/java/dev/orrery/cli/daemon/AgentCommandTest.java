package dev.orrery.cli.daemon;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.cli.output.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

@Timeout(120)
class AgentCommandTest {
    @TempDir
    Path directory;

    @Test
    void anAgentWhoseOwnWorkThrowsExitsWithOneWhichTheShippedUnitRestarts() throws Exception {
        CompletableFuture<Agent> started = new CompletableFuture<>();
        AgentCommand command = new AgentCommand(builder -> {
            started.complete(builder.startPaused());
            return started.join();
        });
        new CommandLine(command).parseArgs("--bind=127.0.0.1:0", "--http=127.0.0.1:0", "--data-dir=" + directory);
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        Terminal terminal = new Terminal(InputStream.nullInputStream(), OutputStream.nullOutputStream(), err);
        FutureTask<Integer> status = new FutureTask<>(() -> command.run(terminal, Map.of()));
        new Thread(status).start();
        await().atMost(Duration.ofSeconds(60))
                .until(() -> status.isDone() || err.toString(UTF_8).contains("gossips on"));

        AgentInternals.of(started.get()).loop.tell(node -> {
            throw new IllegalStateException("a bug");
        });

        assertThat(status.get()).isOne();
        assertThat(Files.readAllLines(Path.of("../dist/src/main/deploy/orrery.service")))
                .contains("Restart=on-failure")
                .noneMatch(line -> line.matches("(SuccessExitStatus|RestartPreventExitStatus)=.*"));
    }
}
