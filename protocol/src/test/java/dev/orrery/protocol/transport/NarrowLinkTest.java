package dev.orrery.protocol.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.MeshConfig;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.sim.cluster.Bottleneck;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Fleets whose first three hosts are on one side of a link with a rate and a queue, and the rest on the other. */
class NarrowLinkTest {
    private static final String BLOBS = "SELECT name, blob FROM hosts";

    private final SplittableRandom random = new SplittableRandom(1);
    private Fleet fleet;
    private Bottleneck inward;
    private long mostFailed;

    @ParameterizedTest
    @CsvSource({
        "false, 256, 50, 2", "false, 256, 5000, 2", "false, 256, 2000, 60", "true, 256, 2000, 60",
        "false, 2000, 50, 60", "false, 2000, 1000, 60", "true, 2000, 50, 2", "false, 8000, 5000, 60"
    })
    void anAnswerThatNeedsFourSecondsOfTheLinkTakesLittleMoreAndEvictsNobody(
            boolean mesh, int kilobits, int queueMillis, int roundTripMillis) {
        start(mesh, 3, kilobits, queueMillis, roundTripMillis);
        int bytes = kilobits * 125 * 4;
        far().forEach(host -> host.set("blob", noise(bytes / 3)));
        long before = inward.offeredBytes();
        long began = fleet.cluster.now();

        CompletableFuture<Reading> asked = ask(1);
        watch(12_000, asked::isDone);

        assertThat(asked.join().answer().hosts()).isEqualTo(6);
        assertThat(fleet.cluster.now() - began).isLessThan(5_200);
        // Where the queue holds barely a packet, each attempt to go faster loses one.
        boolean holdsTwoPackets = kilobits * queueMillis / 8 >= 2_400;
        assertThat((double) (inward.offeredBytes() - before) / bytes).isLessThan(holdsTwoPackets ? 1.1 : 1.3);
        watch(10_000, () -> false);
        assertThat(mostFailed).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anAnswerThatTheLinkCannotCarryInTimeIsNamedMissingAndThenStops(boolean mesh) {
        start(mesh, 5, 2_000, 1_000, 60);
        far().forEach(host -> host.set("blob", noise(1_000_000)));

        CompletableFuture<Reading> asked = ask(1);
        watch(12_000, asked::isDone);
        watch(1_000, () -> false);
        long atTheEnd = inward.offeredBytes();
        watch(20_000, () -> false);

        assertThat(asked.join().answer().missing()).isNotEmpty();
        assertThat(inward.offeredBytes() - atTheEnd).isLessThan(20_000);
        assertThat(mostFailed).isZero();
    }

    @Test
    void packetsThatOvertakeEachOtherDoNotKeepTheWindowSmall() {
        start(false, 1, 100_000, 1_000, 400);
        fleet.cluster.links().jitter(100);
        far().forEach(host -> host.set("blob", noise(500_000)));

        assertThat(fleet.cluster.await(ask(1)).answer().missing()).isEmpty();
    }

    @Test
    void aRouteThatGetsLongerIsNotLongTakenForAQueue() {
        start(false, 1, 8_000, 1_000, 20);
        far().forEach(host -> host.set("blob", noise(400_000)));
        fleet.cluster.await(ask(1));
        fleet.cluster.links().latency((from, to) -> isFar(from) == isFar(to) ? 1 : 100);

        assertThat(fleet.cluster.await(ask(1)).answer().missing()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLargeRowCrossesAShallowQueueInAboutASecond(boolean mesh) {
        start(mesh, 1, 256, 100, 2);
        fleet.install(fleet.host(0), "blobs", BLOBS);
        String blob = noise(12_000);

        fleet.host(3).set("blob", blob);

        assertThat(fleet.cluster.runUntil(() -> near().stream().allMatch(host -> shows(host, blob)), 1_000))
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({"false, 256, 100, 16", "false, 2000, 100, 4", "false, 2000, 2000, 8", "true, 2000, 100, 4"})
    void aRowThatNeedsSecondsOfTheLinkCrossesItOnce(boolean mesh, int kilobits, int queueMillis, int seconds) {
        start(mesh, 3, kilobits, queueMillis, 20);
        fleet.install(fleet.host(0), "blobs", BLOBS);
        fleet.cluster.runFor(5_000);
        String blob = noise(kilobits * 125 * seconds);
        long before = inward.offeredBytes();

        fleet.host(4).set("blob", blob);
        watch(seconds * 1_300L, () -> false);

        assertThat(near()).allMatch(host -> shows(host, blob));
        watch(20_000, () -> false);
        assertThat((double) (inward.offeredBytes() - before) / blob.length()).isLessThan(1.25);
        assertThat(mostFailed).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRowThatChangesFasterThanTheLinkCanCarryItBuildsNoBacklog(boolean mesh) {
        start(mesh, 1, 256, 1_000, 60);
        fleet.install(fleet.host(0), "blobs", BLOBS);
        String last = "";

        for (int i = 0; i < 150; i++) {
            last = noise(12_000);
            fleet.host(3).set("blob", last);
            watch(200, () -> false);
        }

        String blob = last;
        assertThat(fleet.cluster.runUntil(() -> near().stream().allMatch(host -> shows(host, blob)), 5_000))
                .isTrue();
        assertThat(mostFailed).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noAnswerLooksFreshWhileARowIsStuckAndAllDoOnceItIsThrough(boolean mesh) {
        start(mesh, 1, 100_000, 100, 2);
        fleet.install(fleet.host(0), "blobs", BLOBS);
        fleet.cluster.links().pathMtu((from, to) -> isFar(from) == isFar(to) ? 1_500 : 600);
        String blob = noise(12_000);
        fleet.host(3).set("blob", blob);
        fleet.cluster.runFor(3_000);

        for (int seconds = 3; seconds < 100; seconds++) {
            for (SimulatedHost host : near()) {
                assertThat(shows(host, blob)).isFalse();
                assertThat(fleet.get(host, "blobs", "/").ageMillis())
                        .as("%s after %d s", host, seconds)
                        .isGreaterThan(seconds * 1_000L - 2_000);
            }
            fleet.cluster.runFor(1_000);
        }

        fleet.cluster.links().pathMtu(null);
        fleet.cluster.runFor(8_000);
        assertThat(near())
                .allMatch(host ->
                        shows(host, blob) && fleet.get(host, "blobs", "/").ageMillis() < 2_000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTinyQueryDoesNotWaitForALargeRow(boolean mesh) {
        start(mesh, 1, 256, 100, 20);
        fleet.install(fleet.host(0), "blobs", BLOBS);
        fleet.host(3).set("blob", noise(700_000));
        fleet.cluster.runFor(2_000);

        for (SimulatedHost asker : near()) {
            CompletableFuture<Reading> asked = asker.node().query(Query.compile(Fleet.TOTALS_SQL, Limits.ONE_OFF), "/");
            fleet.cluster.runFor(500);
            assertThat(asked)
                    .isCompletedWithValueMatching(reading -> reading.answer().hosts() == 4);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRowThatCannotCrossIsLogged(boolean mesh) {
        start(mesh, 1, 100_000, 100, 2);
        fleet.install(fleet.host(0), "blobs", BLOBS);
        fleet.cluster.links().pathMtu((from, to) -> isFar(from) == isFar(to) ? 1_500 : 600);
        fleet.host(3).set("blob", noise(12_000));
        fleet.cluster.runFor(15_000);

        assertThat(fleet.host(3).log()).anyMatch(line -> line.contains("drops large packets"));
    }

    @Test
    void aRowThatIsStuckOnOneLinkAfterAnotherIsAsOldAsBothWaits() {
        start(true, 1, 100_000, 100, 2);
        fleet.install(fleet.host(0), "blobs", BLOBS);
        fleet.cluster.links().pathMtu((from, to) -> to.index() == 2 ? 600 : 1_500);
        fleet.host(3).set("blob", noise(12_000));
        fleet.cluster.runFor(3_000);
        fleet.cluster.links().pathMtu((from, to) -> to.index() == 0 ? 600 : 1_500);
        fleet.cluster.runFor(4_000);

        assertThat(fleet.get(fleet.host(0), "blobs", "/").ageMillis()).isGreaterThan(6_000);
    }

    @Test
    void noAnswerLooksFreshWhileARowIsStuckWithinAZoneWhoseOwnRowAllAgreeOn() {
        fleet = Fleet.of(IntStream.range(0, 8).mapToObj(i -> "/zone/h" + i).toList());
        fleet.install(fleet.host(0), "blobs", BLOBS);
        SimulatedHost issuer = fleet.issuerOf("/zone");
        SimulatedHost writer = fleet.host((issuer.index() + 3) % 8);
        fleet.cluster.runFor(3_000);
        fleet.cluster.links().pathMtu((from, to) -> from == writer ? 600 : 1_500);
        writer.set("blob", noise(12_000));
        fleet.cluster.runFor(3_000);

        for (int millis = 3_000; millis < 30_000; millis += 100) {
            for (SimulatedHost host : fleet.cluster.hosts()) {
                if (host != writer) {
                    assertThat(fleet.get(host, "blobs", "/zone").ageMillis())
                            .as("%s after %d ms", host, millis)
                            .isGreaterThan(millis - 2_000L);
                }
            }
            fleet.cluster.runFor(100);
        }
    }

    @Test
    void aRowThatIsStuckOnItsWayToTheIssuerTwoLevelsUpAgesAnswersOutsideThatZone() {
        fleet = Fleet.of(IntStream.range(0, 9)
                .mapToObj(i -> (i < 8 ? "/dc/rack/h" : "/h") + i)
                .toList());
        fleet.install(fleet.host(0), "blobs", BLOBS);
        SimulatedHost issuer = fleet.issuerOf("/dc");
        assertThat(fleet.issuerOf("/dc/rack")).isNotEqualTo(issuer);
        fleet.cluster.runFor(3_000);
        fleet.cluster.links().pathMtu((from, to) -> to == issuer ? 600 : 1_500);
        String blob = noise(12_000);

        fleet.host((issuer.index() + 1) % 8).set("blob", blob);
        fleet.cluster.runFor(10_000);

        assertThat(shows(fleet.host(8), blob)).isFalse();
        assertThat(fleet.get(fleet.host(8), "blobs", "/").ageMillis()).isGreaterThan(8_000);
    }

    @Test
    void aLostPushIsRepairedWithinAFewRoundTrips() {
        start(false, 3, 100_000, 100, 60);
        fleet.cluster.runFor(30_000);
        for (int i = 0; i < 10; i++) {
            fleet.cluster.links().partition(NarrowLinkTest::isFar);
            fleet.change(fleet.host(4));
            fleet.cluster.runFor(10);
            fleet.cluster.links().heal();

            assertThat(fleet.settle(5_000)).isLessThanOrEqualTo(2 * 60 + 30);
            fleet.cluster.runFor(2_100);
        }
    }

    @Test
    void aSmallQueryDoesNotWaitBehindALargeAnswer() {
        start(false, 1, 2_000, 5_000, 60);
        fleet.host(3).set("blob", noise(1_500_000));
        CompletableFuture<Reading> large = ask(1);
        fleet.cluster.runFor(3_000);

        Answer small = fleet.query(fleet.host(1), "SELECT count(*) FROM hosts", "/");

        assertThat(large).isNotDone();
        assertThat(small.hosts()).isEqualTo(4);
        assertThat(small.ageMillis()).isLessThan(250);
    }

    @Test
    void theFirstQueryOfAnyHostTakesOneRoundTripToAFarZone() {
        start(false, 5, 100_000, 100, 150);
        fleet.cluster.runFor(60_000);
        for (SimulatedHost host : fleet.cluster.hosts()) {
            Answer answer = fleet.query(host, "SELECT count(*) FROM hosts", "/");
            assertThat(answer.hosts()).isEqualTo(8);
            assertThat(answer.ageMillis()).isBetween(150L, 165L);
        }
    }

    private void start(boolean mesh, int farHosts, int kilobits, int queueMillis, int roundTripMillis) {
        fleet = new Fleet(new SimulatedCluster(1));
        inward = new Bottleneck(kilobits * 1_000L, queueMillis);
        Bottleneck outward = new Bottleneck(kilobits * 1_000L, queueMillis);
        fleet.cluster
                .links()
                .latency((from, to) -> isFar(from) == isFar(to) ? 1 : roundTripMillis / 2)
                .bottlenecks((from, to) -> isFar(from) == isFar(to) ? null : isFar(from) ? inward : outward);
        if (mesh) {
            new MeshFleet(fleet, MeshConfig.DEFAULT)
                    .wire(Topologies.line(3 + farHosts))
                    .start();
        } else {
            fleet.start(IntStream.range(0, 3 + farHosts)
                    .mapToObj(i -> (i < 3 ? "/hq/h" : "/edge/h") + i)
                    .toList());
        }
    }

    private static boolean isFar(SimulatedHost host) {
        return host.index() >= 3;
    }

    private List<SimulatedHost> near() {
        return fleet.cluster.hosts().subList(0, 3);
    }

    private List<SimulatedHost> far() {
        return fleet.cluster.hosts().stream().filter(NarrowLinkTest::isFar).toList();
    }

    private CompletableFuture<Reading> ask(int at) {
        return fleet.host(at).node().query(Query.compile(BLOBS, Limits.ONE_OFF), "/");
    }

    private boolean shows(SimulatedHost host, String blob) {
        return host.peek().peek("blobs", "/").orElseThrow().answer().rows().stream()
                .anyMatch(row -> blob.equals(row.get(1).toJava()));
    }

    private void watch(long millis, BooleanSupplier until) {
        for (long left = millis; left > 0 && !until.getAsBoolean(); left -= 50) {
            fleet.cluster.runFor(50);
            fleet.cluster
                    .hosts()
                    .forEach(host -> mostFailed =
                            Math.max(mostFailed, host.peek().headcount().failed()));
        }
    }

    private String noise(int length) {
        return random.ints(length, 'a', 'z' + 1)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
    }
}
