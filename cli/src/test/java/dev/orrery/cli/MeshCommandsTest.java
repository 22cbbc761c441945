package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class MeshCommandsTest {
    private final List<Background> running = new ArrayList<>();

    @TempDir
    Path directory;

    @AfterEach
    void stop() throws InterruptedException {
        for (Background command : running) {
            command.stop();
        }
    }

    @Test
    void twoAgentsLinkElectAndPart() throws IOException {
        Path a = directory.resolve("a");
        Path b = directory.resolve("b");
        running.add(Background.agent(a, "--name=a", "--mesh", "--election=wave"));
        await().untilAsserted(() -> assertThat(running.get(0).err()).contains("--mesh --neighbor", "--election wave"));
        String address = running.get(0).address();
        Path config = Files.writeString(directory.resolve("b.toml"), """
                name = "b"
                key-file = "a/cluster.key"
                mesh = true
                election = "wave"
                priority = 2
                neighbor = ["%s=7"]
                """.formatted(address));
        running.add(Background.agent(b, "--config=" + config));

        await().untilAsserted(() -> assertThat(Run.on(a, "leader").ok()).isEqualTo("/b\n"));
        assertThat(Run.on(b, "leader", "--format=json").ok()).isEqualTo("{\"leader\":\"/b\"}\n");
        assertThat(Run.on(a, "neighbors", "--format=csv").ok()).contains("/b,", ",up,there,7,");

        Run.on(b, "neighbors", "--remove", address).ok();
        await().untilAsserted(() ->
                assertThat(Run.on(a, "members", "--status=failed").ok()).contains("/b"));
        Run.on(b, "neighbors", "--add", address).ok();
        await().untilAsserted(() ->
                assertThat(Run.on(a, "members", "--status=alive").ok()).contains("/b"));
        Run.on(b, "neighbors", "--add", address + "=near").assertRefused(2, "not a number");
        Run.on(a, "neighbors", "--remove", address).assertRefused(1, "does not name");
    }

    @Test
    void theDemoIsWiredLikeANetworkFile() throws IOException {
        Path links = Files.writeString(directory.resolve("links.csv"), "from,to\nbarn,pump\npump,well\nfar,away\n");
        Background demo = new Background(directory, "demo", "--http=127.0.0.1:0", "--mesh", links.toString());
        running.add(demo);
        await().untilAsserted(() -> assertThat(demo.err()).contains("is not connected", "The cluster is up"));
        String names = Run.on(directory, "query", "SELECT name FROM hosts ORDER BY name", "--format=csv")
                .ok();
        assertThat(names.lines().skip(1).toList()).isIn(List.of("/barn", "/pump", "/well"), List.of("/away", "/far"));
    }

    @Test
    void optionsThatDoNotFitAreRefused() {
        Run.on(directory, "agent", "--neighbor=127.0.0.1:9").assertRefused(2, "add --mesh");
        Run.on(directory, "agent", "--mesh", "--join=127.0.0.1:9").assertRefused(2, "--neighbor in place of --join");
        Run.on(directory, "agent", "--mesh", "--election=raft").assertRefused(2, "pulse, wave, feedback");
        Run.on(directory, "agent", "--mesh", "--priority=NaN").assertRefused(2, "finite");
        Run.on(directory, "agent", "--mesh", "--neighbor=127.0.0.1:9=0").assertRefused(2, "cost");
        Run.on(directory, "demo", "--mesh=ring:5", "--hosts=7").assertRefused(2, "--hosts");
        Run.on(directory, "demo", "--mesh=line:5000").assertRefused(2, "1000");
    }
}
