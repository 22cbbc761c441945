package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Client commands against an API with TLS and shared tokens. */
@Timeout(60)
class SecureApiTest {
    @TempDir
    Path directory;

    @Test
    void aClientVerifiesTheAgentAndDoesOnlyWhatItsTokenAllows() throws Exception {
        String tokens = directory.resolve("api.tokens").toString();
        String reader = Run.on(directory, "token", "read", tokens, "--label", "two\nlines")
                .ok();
        String admin = Run.on(directory, "token", "admin", tokens).ok();
        assertThat(Path.of(tokens)).content().hasLineCount(2).doesNotContain(reader.strip(), admin.strip());
        String own = SelfSigned.write(directory.resolve("own.pem"), "DNS:localhost");
        Path data = directory.resolve("data");
        Background agent = Background.agent(
                data, "--name=/a", "--http-cert=" + own, "--http-tokens=" + tokens, "--health=127.0.0.1:0");
        try {
            String port = agent.err().replaceAll("(?s).*https://127.0.0.1:(\\d+).*", "$1");
            String url = "https://localhost:" + port;
            remote(url, admin, own, "set", "role=db").ok();
            assertThat(remote(url, reader, own, "query", "SELECT role FROM hosts")
                            .ok())
                    .contains("db");
            remote(url, reader, own, "set", "role=web").assertRefused(1, "the scope read", "needs admin");
            remote(url, "not-a-token-of-this-agent", own, "queries").assertRefused(1, "refused the token");

            remote(url, admin, "", "queries").assertRefused(1, "no trusted authority", "ORRERY_HTTP_CA");
            remote(url, admin, SelfSigned.write(directory.resolve("other.pem"), "DNS:localhost"), "queries")
                    .assertRefused(1, "no trusted authority");
            remote("https://127.0.0.1:" + port, admin, own, "queries").assertRefused(1, "does not verify", "127.0.0.1");
            remote("localhost:" + port, admin, own, "queries").assertRefused(1, "begin ORRERY_ADDR with https://");

            assertThat(Run.on(data, "query", "SELECT role FROM hosts").ok()).contains("db");
        } finally {
            agent.stop();
        }
    }

    @Test
    void noTokenIsServedForOrSentInPlainTextBeyondLoopback() {
        Run.on(directory, "agent", "--http=0.0.0.0:0").assertRefused(2, "needs TLS", "--http-cert");
        Run.on(directory, "demo", "--http=0.0.0.0:0").assertRefused(2, "needs TLS");
        // Not a loopback address, yet nothing could leave this machine if the guard failed.
        remote("http://0.0.0.0:0", "a-token", "", "queries").assertRefused(2, "plain text");
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aTokenIsNotAddedToAFileOfAnotherKind() throws IOException {
        Path key = Files.writeString(directory.resolve("cluster.key"), "some-key\n");
        Run.on(directory, "token", "read", key.toString()).assertRefused(2, "line 1");
        assertThat(key).hasContent("some-key");
    }

    private static Run remote(String address, String token, String authority, String... args) {
        return Run.with(Map.of("ORRERY_ADDR", address, "ORRERY_TOKEN", token, "ORRERY_HTTP_CA", authority), "", args);
    }
}
