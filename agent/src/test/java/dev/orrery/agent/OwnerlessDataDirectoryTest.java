package dev.orrery.agent;

import static dev.orrery.agent.Cluster.assertRefused;
import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A data directory that names no owner, as in format 1, is judged by its peers and its catalog. */
@Timeout(60)
class OwnerlessDataDirectoryTest extends DataDirectoryFixture {
    @Test
    void itIsToldFromAnotherClustersByItsCatalogWhileItsPeersAreDown() throws IOException {
        Agent staging = start(other("/staging", key));
        join(mover(key), staging).close();
        Agent newer = start(other("/newer", key).join(staging.address()));
        assertJoins(newer);
        staging.close();
        Files.delete(directory.resolve("owner.state"));
        Agent production = startProduction();

        assertRefused(mover(productionKey).join(production.address())::start, CONFLICT, "another cluster");

        assertIsUntouched(production);
        assertJoins(start(mover(key).join(newer.address())));
    }

    @Test
    void itIsTakenByASeedThatHasLostItsCatalog() throws IOException {
        Agent staging = start(other("/staging", key));
        join(mover(key), staging).close();
        staging.close();
        Files.delete(directory.resolve("owner.state"));
        Agent diskless = start(other("/newer", key).bind("127.0.0.1:7002"));
        diskless.awaitJoined(Duration.ofSeconds(20));

        assertJoins(start(mover(key).join(diskless.address())));
    }

    @Test
    void itWaitsIfItsPeersHaveAnotherClusterName() throws IOException {
        join(mover(key), start(other("/staging", key))).close();
        Files.delete(directory.resolve("owner.state"));

        Agent moved = start(mover(key).cluster("other"));

        assertThat(moved.problem().orElseThrow()).contains("a cluster with another name");
        assertThat(directory.resolve("owner.state")).doesNotExist();
    }

    @Test
    void itWaitsForItsSeedIfItsPeersHaveAnotherKey() throws IOException {
        join(mover(key), start(other("/staging", key))).close();
        Files.delete(directory.resolve("owner.state"));

        Agent moved = start(mover(productionKey).join("127.0.0.1:7002"));

        assertThat(moved.problem().orElseThrow()).contains("has not been shown to belong", "different cluster key");
        assertThat(directory.resolve("owner.state")).doesNotExist();
    }

    @Test
    void itIsTakenByItsClusterWhateverKeyItsFounderLeft() throws IOException {
        Agent first = start(other("/first", key));
        join(mover(key), first).close();
        Files.delete(directory.resolve("owner.state"));
        Files.writeString(directory.resolve("cluster.key"), Agent.newKey());
        Files.writeString(directory.resolve("api.token"), "secret");
        Agent newer = start(other("/newer", key).join(first.address()));
        newer.awaitJoined(Duration.ofSeconds(20));

        Agent upgraded = start(mover(key).join(newer.address()));

        soon().until(() -> upgraded.stats().hosts() == 3);
        assertThat(directory.resolve("owner.state")).exists();
        assertThat(directory.resolve("api.token")).hasContent("secret");
    }
}
