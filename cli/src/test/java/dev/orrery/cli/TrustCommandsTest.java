package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.AgentTrust;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The steps of docs/security.md, on real agents. */
@Timeout(120)
class TrustCommandsTest {
    private static final String COUNT = "SELECT count(*) AS n FROM hosts";

    private final List<Background> running = new ArrayList<>();

    @TempDir
    Path directory;

    @AfterEach
    void stop() throws InterruptedException {
        for (Background command : running) {
            command.stop();
        }
    }

    private String file(String name) {
        return directory.resolve(name).toString();
    }

    private Run at(String agent, String... args) {
        return Run.on(directory.resolve("data-" + agent), args);
    }

    private Run ca(String agent, String... args) {
        return at(
                agent,
                Stream.of(Stream.of("ca"), Stream.of(args), Stream.of("--authority", file("authority.pem")))
                        .flatMap(Function.identity())
                        .toArray(String[]::new));
    }

    private Background start(String agent, String... options) {
        List<String> all = new ArrayList<>(List.of(options));
        if (!running.isEmpty()) {
            all.add("--join=" + running.get(0).address());
        }
        Background started = Background.agent(directory.resolve("data-" + agent), all.toArray(String[]::new));
        running.add(started);
        return started;
    }

    private String newKey(String name) throws IOException {
        return Files.writeString(directory.resolve(name), at("none", "keygen").ok())
                .toString();
    }

    private void awaitCount(String agent, int hosts) {
        await().untilAsserted(() -> assertThat(
                        at(agent, "query", COUNT, "--format=csv").ok().lines())
                .containsExactly("n", String.valueOf(hosts)));
    }

    @Test
    void aKeyIsReplacedAndAStaleKeyFileDoesNotBringItBack() throws Exception {
        String old = newKey("old.key");
        String next = newKey("new.key");
        start("a", "--name=a", "--key-file=" + old);
        Background second = start("b", "--name=b", "--key-file=" + old);
        awaitCount("a", 2);

        at("a", "keys", "use", next).assertRefused(1, "not installed");
        assertThat(at("a", "keys", "install", next, "--format=csv").ok()).contains(",2,2", ",2,0");
        at("a", "keys", "remove", old).assertRefused(1, "is in use");
        at("a", "keys", "use", next).ok();
        at("a", "keys", "remove", old).ok();
        second.stop();
        start("b", "--name=b", "--key-file=" + old);
        awaitCount("b", 2);

        String secret = Files.readString(Path.of(next)).strip();
        assertThat(at("b", "keys", "list", "--format=csv").ok().lines())
                .containsExactly("id,installed,used", AgentTrust.idOf(secret) + ",2,2");
        start("c", "--name=c", "--key-file=" + old);
        await().untilAsserted(() -> at("c", "query", COUNT).assertRefused(1, "different cluster key"));
        Run pasted = at("a", "keys", "install", secret);
        pasted.assertRefused(2, "give a file");
        assertThat(pasted.err()).doesNotContain(secret);
    }

    @Test
    void afterAChangeOfKeyTheDoctorUsesTheNewOneAndTheFounderDoesNotOfferTheOld() throws Exception {
        String old = file("data-a/cluster.key");
        String next = newKey("new.key");
        Background founder = start("a", "--name=a");
        Background second = start("b", "--name=b", "--key-file=" + old);
        awaitCount("a", 2);
        at("a", "keys", "install", next).ok();
        at("a", "keys", "use", next).ok();
        at("a", "keys", "remove", old).ok();

        assertThat(at("b", "doctor").ok()).contains("accepts this host's key");
        second.stop();
        at("b", "doctor", "--bind=127.0.0.1:0", "--key-file=" + old, "--join=" + founder.address())
                .ok();

        founder.stop();
        running.clear();
        Background again = start("a", "--name=a");
        await().until(() -> again.err().contains("--key-file"));
        assertThat(again.err()).contains("--key-file CURRENT.key").doesNotContain(old);
    }

    @Test
    void certificatesNameHostsLimitInstallsAndAreRevoked() throws IOException {
        String key = "--key-file=" + newKey("cluster.key");
        ca("none", "init").ok();
        ca("none", "issue", "/ops/console", "--admin").ok();
        assertThat(ca("none", "issue", "eu", "--delegate").ok().strip()).isEqualTo(file("eu/authority.pem"));
        at("none", "ca", "issue", "/eu/web1", "--authority", file("eu/authority.pem"), "--out", file("web1.pem"))
                .ok();
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(directory.resolve("web1.pem"))))
                .isEqualTo("rw-------");
        start("console", key, "--identity=" + file("ops/console.pem"));
        start("web", key, "--identity=" + file("web1.pem"));
        awaitCount("web", 2);

        at("web", "install", "n", COUNT).assertRefused(1, "only an admin", "/eu/web1");
        at("console", "install", "n", COUNT).ok();
        ca("console", "revoke", "/eu/web1").assertRefused(1, "--issued");
        ca("console", "revoke", "/eu/web1", "--issued", file("eu/authority.pem.issued"))
                .ok();
        awaitCount("console", 1);
        assertThat(at("console", "ca", "revoked").ok()).contains("/eu/web1");
        assertThat(ca("none", "list", "--format=csv").ok()).contains("/ops/console,admin,", "/eu,authority,");
    }

    @Test
    void mistakesAreRefusedAndNoKeyIsOverwritten() throws IOException {
        ca("none", "issue", "a").assertRefused(2, "orrery ca init");
        ca("none", "init").ok();
        String before = Files.readString(directory.resolve("authority.pem"));
        ca("none", "init").assertRefused(1, "exists");
        ca("none", "issue", "authority").assertRefused(1, "exists");
        assertThat(directory.resolve("authority.pem")).hasContent(before);

        ca("none", "issue", "a").ok();
        at("none", "ca", "issue", "b", "--authority", file("a.pem")).assertRefused(2, "not an authority");
        at("x", "agent", "--bind=127.0.0.1:0", "--name=b", "--identity", file("a.pem"))
                .assertRefused(2, "for the host /a");
        at("x", "agent", "--bind=127.0.0.1:0", "--identity", file("authority.pem"))
                .assertRefused(2, "an authority");
        at("x", "agent", "--identity", newKey("a.key")).assertRefused(2, "0 Orrery certificates");
    }
}
