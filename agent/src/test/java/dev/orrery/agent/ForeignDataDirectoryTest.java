package dev.orrery.agent;

import static dev.orrery.agent.Cluster.assertRefused;
import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.agent.internal.storage.DirectoryCheck;
import dev.orrery.api.KeyReport;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.Role;
import dev.orrery.api.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A data directory is refused to another cluster or host, and to no other. */
@Timeout(60)
class ForeignDataDirectoryTest extends DataDirectoryFixture {
    @ParameterizedTest
    @CsvSource({
        "orrery, true, true",
        "orrery, false, true",
        "production, true, true",
        "orrery, true, false",
        "orrery, false, false",
        "production, false, false"
    })
    void aMovedHostIsRefusedAndChangesNothing(String cluster, boolean rotated, boolean namesOwner) throws IOException {
        Agent staging = start(other("/staging", key));
        Agent mover = join(mover(key), staging);
        if (rotated) {
            rotate(staging);
        }
        mover.close();
        if (!namesOwner) {
            Files.delete(directory.resolve("owner.state"));
        }
        Agent production = start(other("/production", productionKey).cluster(cluster));
        production.awaitJoined(Duration.ofSeconds(20));
        Map<String, String> files = contents();
        long heard = staging.stats().received().packets();

        AgentBuilder moved = mover(productionKey).cluster(cluster).join(production.address());
        assertRefused(moved::start, CONFLICT, directory.toString(), "belongs to", "To start afresh, move it away");

        assertThat(contents()).isEqualTo(files);
        assertThat(production.queries()).isEmpty();
        assertThat(production.stats().hosts()).isEqualTo(1);
        assertThat(production.trust().keys().keys())
                .extracting(KeyReport.Key::id)
                .containsExactly(label(productionKey));
        if (namesOwner || rotated) {
            assertThat(staging.stats().received().packets()).isEqualTo(heard);
        }
    }

    @Test
    void aMovedHostWhoseSeedIsDownWaitsInSilenceAndNeverJoins() throws IOException {
        Agent staging = start(other("/staging", key));
        join(mover(key), staging).close();
        Map<String, String> files = contents();
        long heard = staging.stats().received().packets();

        Agent moved = start(mover(productionKey).join("127.0.0.1:7002"));
        assertThat(moved.problem().orElseThrow()).contains("no member has answered yet", "To start afresh");
        Agent production = start(other("/production", productionKey).bind("127.0.0.1:7002"));

        soon().until(() -> moved.problem().orElseThrow().contains("belongs to another cluster"));
        assertRefused(() -> moved.get("staging"), UNAVAILABLE, "belongs to another cluster");
        assertRefused(() -> moved.store(Map.of("v", 1)), UNAVAILABLE, "data directory");
        moved.close();
        assertThat(production.queries()).isEmpty();
        assertThat(staging.stats().received().packets()).isEqualTo(heard);
        assertThat(contents()).isEqualTo(files);
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true"})
    void anotherClustersKeyIsRefusedBesideOneThatTheHostHasHad(boolean rotated, boolean namesOwner) throws IOException {
        Agent staging = start(other("/staging", key));
        Agent mover = join(mover(key), staging);
        if (rotated) {
            rotate(staging);
        }
        mover.close();
        if (!namesOwner) {
            Files.delete(directory.resolve("owner.state"));
        }
        Agent production = startProduction();
        Map<String, String> files = contents();

        assertRefused(mover(productionKey).key(key).join(production.address())::start, CONFLICT, "another cluster");

        assertThat(contents()).isEqualTo(files);
        assertIsUntouched(production);
    }

    @Test
    void aKeyThatNobodyConfirmsStaysUnusedWhileTheHostRunsOnItsOthers() {
        Agent staging = start(other("/staging", key));
        Agent mover = join(mover(key), staging);
        rotate(staging);
        mover.close();

        Agent mixed = start(mover(productionKey).key(key).join("127.0.0.1:7002"));
        Agent production =
                start(other("/production", productionKey).bind("127.0.0.1:7002").join(MOVER));

        assertJoins(mixed);
        soon().until(() -> production.problem().orElse("").contains("different cluster key"));
        assertThat(mixed.trust().keys().keys()).extracting(KeyReport.Key::id).containsExactly(label(nextKey));
        mixed.close();
        assertThat(start(mover(productionKey)).problem().orElseThrow()).contains("has not been shown to belong");
    }

    @Test
    void aNewKeyBesideAnOldOneIsUsedOnceAMemberThatWasDownConfirmsIt() {
        AgentBuilder builder = other("/first", key).dataDir(elsewhere).bind("127.0.0.1:7002");
        Agent first = start(builder);
        join(mover(key), first).close();
        rotate(first);
        first.close();

        Agent back = start(mover(key).key(nextKey).join("127.0.0.1:7002"));
        start(builder);

        assertJoins(back);
    }

    @Test
    void aCrashedAgentStopsAskingAboutAnUnusedKey() {
        fill(mover(key).name("/crasher"));
        Agent agent = start(mover(key).name("/crasher").key(nextKey));
        assertThat(isRunning("orrery /crasher keys")).isTrue();

        agent.runtime().loop.tell(node -> {
            throw new IllegalStateException("a bug");
        });

        soon().until(() -> !isRunning("orrery /crasher keys"));
    }

    private static boolean isRunning(String threadName) {
        return Thread.getAllStackTraces().keySet().stream()
                .anyMatch(thread -> thread.getName().equals(threadName));
    }

    @Test
    void aReloadTakesNoOtherClustersKeyBesideItsOwn() {
        Agent mover = join(mover(key), start(other("/staging", key)));
        Agent production = startProduction();

        assertRefused(
                () -> AgentInternals.reloadKeys(mover(key).key(productionKey).join(production.address()), mover),
                CONFLICT,
                "another cluster");

        assertIsUntouched(production);
    }

    @Test
    void aStaleKeyFileAndAnotherAddressDoNoHarm() {
        Agent first = start(other("/first", key));
        Agent mover = join(mover(key), first);
        rotate(first);
        mover.close();

        assertJoins(start(mover(key).bind("127.0.0.1:7003")));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aHostThatMissedAForcedRotationReturnsWithTheNewKeyAlone(boolean hasSeed) {
        Agent first = start(other("/first", key).join(MOVER).bind("127.0.0.1:7002"));
        Agent mover = join(mover(key), first);
        mover.store(Map.of("role", "db"));
        mover.close();
        rotate(first);

        Agent back = start(hasSeed ? mover(nextKey).join(first.address()) : mover(nextKey));

        assertJoins(back);
        assertThat(back.attributes()).containsEntry("role", Value.of("db"));
        back.close();
        first.close();
        assertThat(start(mover(nextKey)).problem().orElse("")).doesNotContain("data directory");
    }

    @Test
    void aHostThatMissedAChangeOfKeyFilesIsVouchedForByOneThatWentThroughIt() throws IOException {
        Agent first = start(other("/first", key).dataDir(elsewhere));
        join(mover(key), first).close();
        first.close();
        Files.createFile(elsewhere.resolve("adopt"));
        start(other("/first", nextKey).key(key).dataDir(elsewhere)).close();
        Agent changed = start(other("/first", nextKey).dataDir(elsewhere));

        assertJoins(start(mover(nextKey).join(changed.address())));
    }

    @Test
    void aLockedOutHostTakesItsClustersNewKeyOnReloadAndNoOtherClusters() {
        Agent first = start(other("/first", key));
        join(mover(key), first).close();
        rotate(first);
        Agent production = start(other("/production", productionKey));
        production.awaitJoined(Duration.ofSeconds(20));
        Agent lockedOut = start(mover(key).join(first.address()));

        assertRefused(
                () -> AgentInternals.reloadKeys(mover(productionKey).join(production.address()), lockedOut),
                CONFLICT,
                "another cluster");
        assertThat(AgentInternals.reloadKeys(mover(key), lockedOut)).isFalse();
        assertThat(AgentInternals.reloadKeys(mover(nextKey).join(first.address()), lockedOut))
                .isTrue();

        assertJoins(lockedOut);
        assertThat(production.queries()).isEmpty();
    }

    @Test
    void anOperatorCanAdoptADirectoryForOneStart() throws IOException {
        fill(mover(key));
        AgentBuilder changed = mover(nextKey).cluster("renamed").name("/renamed");
        assertRefused(changed::check, CONFLICT, directory.resolve("adopt").toString());
        assertRefused(mover(nextKey)::start, CONFLICT, "another key");

        Files.createFile(directory.resolve("adopt"));

        assertKeepsItsData(changed);
        assertKeepsItsData(changed);
        assertRefused(mover(key)::start, CONFLICT, "belongs to the cluster renamed");
    }

    @Test
    void aFounderThatDeletedItsStaleKeyFileGoesOnWithTheInstalledKey() throws IOException {
        AgentBuilder founder = unnamed(directory).name("/first");
        try (Agent agent = founder.start()) {
            agent.install("staging", SQL);
            agent.trust().installKey(nextKey);
            agent.trust().useKey(label(nextKey));
        }
        Files.delete(directory.resolve("cluster.key"));

        assertKeepsItsData(founder);
        assertThat(AgentInternals.of(founder).hasStaleKeys()).isTrue();
    }

    @Test
    void aForgottenKeyFoundsNoNewClusterOnOldData() {
        fill(mover(key));

        assertRefused(unnamed(directory).name("/mover")::start, CONFLICT, "--key-file");

        assertThat(directory.resolve("cluster.key")).doesNotExist();
    }

    @Test
    void aDirectoryThatHoldsNothingGoesToWhoeverUsesItNextWithoutItsToken() throws IOException {
        start(unnamed(directory).name("/trial")).close();
        Path token = Files.writeString(directory.resolve("api.token"), "secret");

        fill(mover(key));

        assertThat(token).doesNotExist();
        assertKeepsItsData(mover(key));
    }

    @Test
    void anotherNameIsRefusedUnlessNobodyChoseItOrANewAuthorityGivesIt() {
        fill(unnamed(directory).key(key));
        assertKeepsItsData(unnamed(directory).key(key));
        assertKeepsItsData(unnamed(directory).key(key).defaultName("dhcp-1"));
        assertKeepsItsData(unnamed(directory).key(key).defaultName("dhcp-2"));
        assertKeepsItsData(mover(key));
        assertRefused(
                mover(key).name("/other")::start, CONFLICT, "belongs to the host /mover, and this is the host /other");

        Authority authority = Authority.create(elsewhere.resolve("first.pem"));
        assertKeepsItsData(unnamed(directory).key(key).identity(authority.issue("/eu/a", Role.ADMIN)));
        assertRefused(
                unnamed(directory).key(key).identity(authority.issue("/eu/b", Role.ADMIN))::start, CONFLICT, "/eu/a");
        Authority second = Authority.create(elsewhere.resolve("second.pem"));
        assertKeepsItsData(unnamed(directory).key(key).identity(second.issue("/eu/b", Role.ADMIN)));
    }

    @Test
    void aRenamedHostOfAMeshDoesNotMissItsEarlierSelf() {
        fill(unnamed(directory).mesh(MeshConfig.DEFAULT).defaultName("dhcp-1"));

        assertKeepsItsData(unnamed(directory).mesh(MeshConfig.DEFAULT).defaultName("dhcp-2"));
    }

    @Test
    void aVotersLogPassesToNoOtherName() throws IOException {
        try (Agent voter = mover(key).voters("/mover").start()) {
            voter.locks().lock("schema").close();
        }
        Files.createFile(directory.resolve("adopt"));

        assertRefused(mover(key).name("/other")::start, CONFLICT, "locks.log", "voters replace");
    }

    @Test
    void aCopyInheritsNoTokenAndServesNoOtherHost() throws IOException {
        fill(unnamed(directory).key(key).defaultName("web1"));
        Files.writeString(directory.resolve("api.token"), "secret");
        Files.writeString(directory.resolve("locks.log"), "votes");
        for (String name : contents().keySet()) {
            Files.copy(directory.resolve(name), elsewhere.resolve(name));
        }

        assertKeepsItsData(unnamed(elsewhere).key(key).defaultName("web1"));
        assertThat(elsewhere.resolve("api.token")).doesNotExist();
        assertThat(DirectoryCheck.hasCopiedLog(elsewhere)).isTrue();
        Files.writeString(elsewhere.resolve("locks.log"), "written since");
        assertThat(DirectoryCheck.hasCopiedLog(elsewhere)).isFalse();

        Files.delete(elsewhere.resolve("locks.log"));
        Files.write(elsewhere.resolve("owner.state"), Files.readAllBytes(directory.resolve("owner.state")));
        assertRefused(unnamed(elsewhere).key(key).defaultName("web2")::start, CONFLICT, "belongs to the host /web1");

        Path renamed = Files.move(directory, elsewhere.resolve("renamed"));
        Files.createDirectory(directory);
        assertKeepsItsData(unnamed(renamed).key(key).defaultName("web1"));
        assertThat(renamed.resolve("api.token")).hasContent("secret");
        assertThat(DirectoryCheck.hasCopiedLog(renamed)).isFalse();
    }

    @Test
    void aFullDiskStopsNoStartAndTheOwnerIsWrittenBeforeAnyState() throws IOException {
        Path obstacle = Files.createDirectories(directory.resolve("owner.state.tmp/in-the-way"));
        Agent agent = start(mover(key));
        assertRefused(() -> agent.install("n", SQL), UNAVAILABLE, "owner.state");
        assertThat(directory.resolve("cluster.state")).doesNotExist();

        Files.delete(obstacle);
        agent.install("m", SQL);

        assertThat(directory.resolve("owner.state")).exists();
    }
}
