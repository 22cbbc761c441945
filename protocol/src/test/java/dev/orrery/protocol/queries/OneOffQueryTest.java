package dev.orrery.protocol.queries;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.Value;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Responses;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.Bottleneck;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OneOffQueryTest {
    private static final String BLOBS = "SELECT max(blob) FROM hosts";

    @ParameterizedTest
    @ValueSource(strings = {"/", "/eu", "/eu/dc1", "/eu/dc2/rack1", "/us"})
    void anyHostCanAskAboutAnyZone(String zone) {
        Fleet fleet = Fleet.of(Fleet.deep(60));
        for (SimulatedHost host : fleet.cluster.hosts()) {
            for (Answer answer : List.of(fleet.query(host, Fleet.TOTALS_SQL, zone), fleet.get(host, "totals", zone))) {
                assertThat(Fleet.row(answer)).isEqualTo(Fleet.truth(fleet.in(zone)));
                assertThat(answer.hosts()).isEqualTo(fleet.in(zone).size());
                assertThat(answer.zone()).isEqualTo(zone);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"/e", "/eu/dc", "/eu/dc1/rack0/deeper", "/nowhere"})
    void aZoneThatDoesNotExistIsAnError(String zone) {
        Fleet fleet = Fleet.of(Fleet.deep(30));
        assertThatThrownBy(() -> fleet.query(fleet.host(1), Fleet.TOTALS_SQL, zone))
                .hasMessageStartingWith("there is no host in " + zone + ";");
    }

    @Test
    void aDeadHostThatIsNotYetEvictedIsNamedAsMissing() {
        for (int victim = 1; victim < 12; victim++) {
            Fleet fleet = Fleet.of(Fleet.zoned(12, 3));
            SimulatedHost dead = fleet.host(victim).crash();
            Answer answer = fleet.query(fleet.host(0), Fleet.TOTALS_SQL, "/");
            assertThat(answer.missing()).containsExactly(dead.name());
            assertThat(Fleet.row(answer)).isEqualTo(Fleet.truth(fleet.cluster.running()));
        }
    }

    @Test
    void aZoneThatDoesNotReplyIsNamedAsMissing() {
        Fleet fleet = Fleet.of(Fleet.zoned(12, 3));
        fleet.in("/z1").forEach(SimulatedHost::crash);
        Answer answer = fleet.query(fleet.host(0), Fleet.TOTALS_SQL, "/");
        assertThat(answer.missing()).containsExactly("/z1");
        assertThat(answer.hosts()).isEqualTo(8);
    }

    @Test
    void aQuerySurvivesARepresentativeThatDiesWithIt() {
        Fleet fleet = Fleet.of(Fleet.zoned(24, 3));
        SimulatedHost issuer = fleet.issuerOf("/z1");
        CompletableFuture<Reading> reading =
                fleet.host(0).node().query(Query.compile(Fleet.TOTALS_SQL, Limits.ONE_OFF), "/");
        fleet.cluster.runFor(1);
        issuer.crash();
        Answer answer = fleet.cluster.await(reading).answer();
        assertThat(Fleet.row(answer)).isEqualTo(Fleet.truth(fleet.cluster.running()));
        assertThat(answer.missing().size() + answer.failed()).isEqualTo(1);
    }

    @Test
    void theNextRepresentativeIsGivenOnlyTheTimeThatIsLeft() {
        Fleet fleet = Fleet.of(Fleet.zoned(24, 3));
        SimulatedHost slow = behindANarrowLink(fleet, 2_000_000);
        SimulatedHost issuer = fleet.issuerOf("/z1");
        CompletableFuture<Reading> reading = fleet.host(0).node().query(Query.compile(BLOBS, Limits.ONE_OFF), "/");
        fleet.cluster.runFor(200);
        issuer.crash();
        Answer answer = fleet.cluster.await(reading).answer();
        assertThat(answer.missing()).containsExactlyInAnyOrder(slow.name(), issuer.name());
    }

    @Test
    void aRepresentativeThatIsPassedOverStopsThoseThatItAsked() {
        Fleet fleet = Fleet.of(Fleet.zoned(24, 3));
        SimulatedHost slow = behindANarrowLink(fleet, 200_000);
        SimulatedHost issuer = fleet.issuerOf("/z1");
        fleet.cluster.links().block((from, to) -> from == issuer && to == fleet.host(0));
        long before = slow.bytesSent();
        assertThat(fleet.query(fleet.host(0), BLOBS, "/").hosts()).isEqualTo(24);
        assertThat(slow.bytesSent() - before).isBetween(200_000L, 300_000L);
    }

    /** The host of /z1 that is last in line to represent it. */
    private static SimulatedHost behindANarrowLink(Fleet fleet, int blobBytes) {
        SimulatedHost slow = fleet.in("/z1").stream()
                .max(Comparator.comparingLong(host -> new Contact(host.name(), host.address()).rank()))
                .orElseThrow();
        Bottleneck uplink = new Bottleneck(400_000, 200);
        fleet.cluster.links().bottlenecks((from, to) -> from == slow ? uplink : null);
        slow.set("blob", "x".repeat(blobBytes));
        fleet.cluster.runFor(1_000);
        return slow;
    }

    @Test
    void aLargeAnswerCrossesALossyNetworkWhole() {
        Fleet fleet = Fleet.of(Fleet.zoned(8, 2));
        fleet.cluster.links().loss(0.1).duplication(0.1).jitter(5);
        fleet.cluster.hosts().forEach(host -> host.set("blob", host.name().repeat(40_000)));
        Answer answer = fleet.query(fleet.host(3), "SELECT name, blob FROM hosts", "/");
        assertThat(answer.rows())
                .hasSize(8)
                .allMatch(
                        row -> row.get(1).display().equals(row.get(0).display().repeat(40_000)));
    }

    @Test
    void childrenHaveTheirCountsRepresentativesAndStandingResults() {
        Fleet fleet = Fleet.of(Fleet.deep(42));
        fleet.install(fleet.host(0), "top", "SELECT max(v) FROM hosts");
        fleet.cluster.runFor(500);
        String sql = "SELECT name, kind, members, len(representatives), top FROM children ORDER BY name";
        List<List<Object>> expected = Stream.of("/eu/dc0", "/eu/dc1", "/eu/dc2")
                .map(zone -> List.of(
                        zone,
                        "zone",
                        (long) fleet.in(zone).size(),
                        3L,
                        Fleet.truth(fleet.in(zone)).get(2)))
                .toList();
        for (SimulatedHost host : fleet.cluster.hosts()) {
            assertThat(fleet.query(host, sql, "/eu").rows())
                    .map(row -> row.stream().map(Value::toJava).toList())
                    .isEqualTo(expected);
        }
    }

    @Test
    void aRestartedHostDoesNotTakeAReplyThatWasMeantForItsLastRun() {
        Fleet fleet = Fleet.of(Fleet.flat(2));
        SimulatedHost asker = fleet.host(1);
        for (int waitMillis = 0; waitMillis < 600; waitMillis += 50) {
            fleet.cluster.runUntil(asker.start().peek()::joined, 5_000);
            fleet.cluster.runFor(100);
            asker.node().query(Query.compile("SELECT 100 * sum(v), sum(-v) FROM hosts", Limits.ONE_OFF), "/");
            fleet.cluster.runFor(1);
            fleet.cluster.runUntil(asker.start().peek()::joined, 5_000);
            fleet.cluster.links().latency((from, to) -> from == asker ? 150 : 1);
            fleet.cluster.runFor(waitMillis);
            assertThat(Fleet.row(fleet.query(asker, "SELECT sum(v), sum(2 * v) FROM hosts", "/")))
                    .containsExactly(3L, 6L);
            fleet.cluster.links().latency((from, to) -> 1);
        }
    }

    @Test
    void aQuestionIsAnsweredByEachMatchingHostThroughLoss() {
        Fleet fleet = Fleet.of(Fleet.deep(30));
        fleet.cluster.links().loss(0.15).duplication(0.2).jitter(150);
        fleet.cluster
                .hosts()
                .forEach(host -> host.node().services().broadcast().respond("news", (sender, payload) -> new byte[0]));
        Responses responses =
                fleet.cluster.await(Fleet.ask(fleet.host(0), Audience.zone("/", "v > 20"), "news", new byte[5_000]));
        assertThat(responses.replies())
                .containsOnlyKeys(fleet.cluster.hosts().subList(20, 30).stream()
                        .map(SimulatedHost::name)
                        .toList());
        assertThat(responses.hosts()).isEqualTo(30);
        assertThat(responses.missing()).isEmpty();
    }

    @Test
    void aQuestionFindsOneHostByName() {
        Fleet fleet = Fleet.of(Fleet.deep(30));
        for (SimulatedHost host : fleet.cluster.hosts()) {
            host.node().services().broadcast().respond("hi", (sender, payload) -> sender.getBytes(UTF_8));
        }
        for (SimulatedHost target : fleet.cluster.hosts()) {
            Responses responses =
                    fleet.cluster.await(Fleet.ask(fleet.host(5), Audience.host(target.name()), "hi", new byte[0]));
            assertThat(responses.replies()).containsOnlyKeys(target.name());
            assertThat(new String(responses.replies().get(target.name()), UTF_8))
                    .isEqualTo(fleet.host(5).name());
        }
    }
}
