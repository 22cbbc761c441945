package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.cli.command.ExitStatus;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class ElectCommandTest {
    @Test
    void aLeaderWhoseAgentStopsSaysLastThatItLeadsNoMore(@TempDir Path directory) throws Exception {
        Background agent = Background.agent(directory, "--name=/a");
        Background candidate = new Background(directory, "elect", "e");
        try {
            await().until(() -> candidate.out().contains("leading /a"));
        } finally {
            agent.stop();
        }
        assertThat(candidate.status()).isEqualTo(ExitStatus.FAILED);
        assertThat(candidate.out()).endsWith("leading /a\nfollowing nobody\n");
    }
}
