package dev.orrery.protocol.overlay.zones;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.transport.Address;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JoiningTest {
    @Test
    void aJoinerAnswersNothingUntilItHasReachedAPeer() {
        SimulatedCluster cluster = new SimulatedCluster(1);
        SimulatedHost seed = cluster.add("/seed");
        SimulatedHost joiner = cluster.add("/joiner").start();
        cluster.runFor(20_000);
        assertThatThrownBy(() -> cluster.await(joiner.node().members("/")))
                .hasMessageContaining("no agent has answered at [" + seed.address() + "]");
        seed.start();
        assertThat(cluster.runUntil(joiner.peek()::joined, 1_100)).isTrue();
    }

    @Test
    void theOverlaySignalsWhenALongPauseMakesItJoinAgain() {
        Fleet fleet = Fleet.of(Fleet.flat(4));
        SimulatedHost host = fleet.host(2);
        ZoneOverlay overlay = (ZoneOverlay) TableCorruptor.field(host.peek(), "overlay");
        List<Boolean> flips = new ArrayList<>(List.of(true));
        overlay.changes().listen(() -> {
            if (overlay.joined() != flips.get(flips.size() - 1)) {
                flips.add(overlay.joined());
            }
        });
        host.pause();
        fleet.cluster.runFor(35_000);
        host.resume();
        fleet.cluster.runFor(5_000);
        assertThat(flips).containsExactly(true, false, true);
    }

    @Test
    void aHostThatIsItsOwnOnlySeedFoundsTheCluster() {
        SimulatedCluster cluster = new SimulatedCluster(1);
        SimulatedHost only = cluster.add("/only");
        only.joinThrough(List.of(only.address())).start();
        assertThat(cluster.runUntil(only.peek()::joined, 10)).isTrue();
    }

    @Test
    void hostsThatStartTogetherAndNameEachOtherFormOneCluster() {
        SimulatedCluster cluster = new SimulatedCluster(1);
        Fleet.zoned(6, 2).forEach(name -> cluster.add(name).set("v", 1));
        List<Address> all = cluster.hosts().stream().map(SimulatedHost::address).toList();
        cluster.hosts().forEach(host -> host.joinThrough(all).start());
        cluster.runFor(2_500);
        assertThat(cluster.hosts())
                .allMatch(host ->
                        new Fleet(cluster).query(host, Fleet.TOTALS_SQL, "/").hosts() == 6);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/new", "/eu/new", "/eu/dc1/rack0/new", "/asia/a/b/c/d/e/f/g/new", "/eu"})
    void aNewHostsFirstAnswerIsWholeAndNobodyLosesAHostToIt(String name) {
        Fleet fleet = Fleet.of(Fleet.deep(40));
        List<Answer> answers = fleet.answersDuring(fleet.cluster.running(), () -> {
            SimulatedHost joiner = fleet.start(name);
            fleet.cluster.runUntil(joiner.peek()::joined, 100);
            assertThat(Fleet.row(fleet.totals(joiner))).isEqualTo(Fleet.truth(fleet.cluster.hosts()));
            assertThat(fleet.totals(joiner).ageMillis()).isLessThan(100);
            fleet.settle(100);
        });
        assertThat(answers)
                .allMatch(answer -> answer.hosts() >= 40 && answer.missing().isEmpty());
    }

    @Test
    void aHostThatRestartsIsCountedOnceWithItsNewValues() {
        Fleet fleet = Fleet.of(Fleet.deep(30));
        for (SimulatedHost host : fleet.cluster.hosts()) {
            fleet.change(host.crash());
            host.start();
            fleet.settle(2_500);
            fleet.cluster.runFor(1_000);
        }
        assertThat(fleet.totals(fleet.host(3)).failed()).isZero();
    }

    @Test
    void aHostRejoinsThroughRememberedPeersWhenItsSeedIsGone() {
        Fleet fleet = Fleet.of(Fleet.zoned(9, 3));
        fleet.cluster.runFor(10_000);
        fleet.host(0).crash();
        fleet.host(4).crash();
        fleet.settle(8_000);
        fleet.host(4).start();
        fleet.settle(1_500);
    }

    @Test
    void theRealCipherCostsTheBytesThatTheSimulatorCounts() {
        double counted = Fleet.of(Fleet.zoned(8, 2)).idleBytesPerSecond();
        Fleet real = new Fleet(new SimulatedCluster(1).withRealCipher()).start(Fleet.zoned(8, 2));
        assertThat(real.idleBytesPerSecond()).isBetween(counted * 0.93, counted * 1.07);
    }

    @Test
    void nothingOnTheWireIsReadable() {
        SimulatedCluster cluster = new SimulatedCluster(1).withRealCipher();
        StringBuilder wire = new StringBuilder();
        cluster.tap((from, to, packet) -> wire.append(new String(packet, UTF_8)));
        Fleet fleet = new Fleet(cluster).start(List.of("/europe/alpha", "/europe/bravo", "/america/charlie"));
        fleet.host(1).set("secret", "swordfish");
        assertThat(Fleet.row(fleet.query(fleet.host(2), "SELECT max(secret) FROM hosts", "/")))
                .contains("swordfish");
        assertThat(wire).isNotEmpty().doesNotContain("europe", "bravo", "SELECT", "swordfish", "totals");
    }

    @Test
    void garbageAndReplaysChangeNothingAndLogNothing() {
        SimulatedCluster cluster = new SimulatedCluster(1).withRealCipher();
        List<byte[]> captured = new ArrayList<>();
        cluster.tap((from, to, packet) -> captured.add(packet));
        Fleet fleet = new Fleet(cluster).start(Fleet.flat(3));
        cluster.tap((from, to, packet) -> {});
        Random random = new Random(1);
        List<Answer> answers = fleet.answersDuring(cluster.hosts(), () -> {
            for (int i = 0; i < 5_000; i++) {
                byte[] packet = captured.get(random.nextInt(captured.size())).clone();
                switch (i % 4) {
                    case 0 -> packet[random.nextInt(packet.length)] ^= (byte) (1 << random.nextInt(8));
                    case 1 -> packet = Arrays.copyOf(packet, random.nextInt(1_500));
                    case 2 -> random.nextBytes(packet);
                    default -> cluster.runFor(10);
                }
                fleet.host(i % 3).receive(fleet.host(random.nextInt(3)).address(), packet);
            }
        });
        assertThat(answers).hasSize(3);
        assertThat(cluster.hosts()).allMatch(host -> host.log().isEmpty());
    }
}
