package dev.orrery.agent;

import static dev.orrery.agent.Cluster.assertRefused;
import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static org.awaitility.Awaitility.await;

import dev.orrery.api.Role;
import dev.orrery.api.StandingQuery;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class AgentTrustTest {
    @Test
    void aRevokedAdminIsShutOutAndWhatItInstalledStays(@TempDir Path directory) {
        Authority authority = Authority.create(directory.resolve("authority.pem"));
        Authority stranger = Authority.create(directory.resolve("stranger.pem"));
        try (TestCluster cluster = new TestCluster()) {
            Agent host = cluster.start("/a", settings -> settings.identity(authority.issue("/a", Role.HOST)));
            Agent admin = cluster.start("/b", settings -> settings.identity(authority.issue("/b", Role.ADMIN)));
            admin.install("size", "SELECT count(*) FROM hosts");
            await().ignoreExceptions().until(() -> host.get("size").hosts() == 2);
            IssuedCertificate stolen = authority.certificates().get(1);
            assertRefused(() -> host.trust().revoke(stranger, stolen), BAD_INPUT, "cannot revoke");

            host.trust().revoke(authority, stolen);

            assertThat(host.trust().revoked()).containsExactly(entry(stolen.fingerprint(), "/b"));
            assertThat(host.queries()).extracting(StandingQuery::name).containsExactly("size");
            await().atMost(Duration.ofSeconds(30)).until(() -> host.get("size").hosts() == 1);
        }
    }
}
