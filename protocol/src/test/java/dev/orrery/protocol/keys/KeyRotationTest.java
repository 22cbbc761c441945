package dev.orrery.protocol.keys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.KeyReport;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyRotationTest {
    private static final ClusterKey OLD = SimulatedCluster.key(0);
    private static final ClusterKey NEW = SimulatedCluster.key(1);

    private Fleet fleet = Fleet.of(Fleet.zoned(9, 3));

    private KeyReport ask(Function<TrustService, CompletableFuture<KeyReport>> request) {
        return fleet.cluster.await(request.apply(fleet.host(0).node().trust()));
    }

    private KeyReport rotate(boolean force) {
        ask(trust -> trust.installKey(NEW));
        ask(trust -> trust.useKey(NEW.id()));
        return ask(trust -> trust.removeKey(OLD.id(), force));
    }

    private static KeyReport.Key key(ClusterKey key, int installed, int used) {
        return new KeyReport.Key(ClusterKey.label(key.id()), installed, used);
    }

    private void assertUnanimous(KeyReport report) {
        assertThat(report.lagging()).isEmpty();
        assertThat(report.hosts()).isEqualTo(fleet.cluster.hosts().size());
    }

    @Test
    void eachStepIsReportedForEveryHost() {
        assertThat(ask(trust -> trust.installKey(NEW)).keys()).containsExactly(key(OLD, 9, 9), key(NEW, 9, 0));
        assertThat(ask(trust -> trust.useKey(NEW.id())).keys()).containsExactly(key(NEW, 9, 9), key(OLD, 9, 0));
        KeyReport last = ask(trust -> trust.removeKey(OLD.id(), false));
        assertThat(last.keys()).containsExactly(key(NEW, 9, 9));
        assertUnanimous(last);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5})
    void noAnswerIsLostMeanwhile(int seed) {
        SimulatedCluster cluster = seed == 1 ? new SimulatedCluster(seed).withRealCipher() : new SimulatedCluster(seed);
        fleet = new Fleet(cluster).start(Fleet.deep(seed == 1 ? 7 : 30));
        cluster.links().jitter(10 * seed).loss(seed > 3 ? 0.02 : 0);
        Query query = Query.compile(Fleet.TOTALS_SQL, Limits.ONE_OFF);
        List<CompletableFuture<Reading>> asked = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            SimulatedHost asker = fleet.host(i % cluster.hosts().size());
            cluster.at(cluster.now() + i * 50, () -> asked.add(asker.node().query(query, "/")));
        }
        List<Answer> answers = fleet.answersDuring(cluster.hosts(), () -> {
            assertUnanimous(rotate(false));
            cluster.runFor(10_000);
        });
        asked.forEach(reading -> answers.add(cluster.await(reading).answer()));
        List<Object> truth = Fleet.truth(cluster.hosts());
        assertThat(answers)
                .hasSizeGreaterThan(100)
                .allMatch(answer -> Fleet.row(answer).equals(truth));
    }

    @Test
    void aRemovedKeyStaysRemovedWhateverTheKeyFileSays() {
        rotate(false);
        fleet.cluster.hosts().forEach(SimulatedHost::start);
        fleet.settle(10_000);
        SimulatedHost thief = fleet.start("/thief");
        fleet.cluster.runFor(3_000);
        assertThat(thief.peek().problem().orElseThrow()).contains("different cluster key");
        assertThat(ask(TrustService::keys).keys()).containsExactly(key(NEW, 9, 9));
        assertThatThrownBy(() -> ask(trust -> trust.installKey(OLD))).hasMessageContaining("removed for good");
    }

    @Test
    void aNewHostWhoseFileListsTheRemovedKeyFirstJoinsAndDropsIt() {
        rotate(false);
        fleet.cluster.add("/new").useKey(0, 1).set("v", 99).start();
        fleet.settle(1_000);
        assertThat(ask(TrustService::keys).keys()).containsExactly(key(NEW, 10, 10));
    }

    @Test
    void aHostThatCannotStoreTheKeyIsNamedAndHoldsUpTheRemoval() {
        fleet.host(4).failWrites("no space left");
        assertThat(ask(trust -> trust.installKey(NEW)).lagging()).containsExactly("/z1/h4");
        ask(trust -> trust.useKey(NEW.id()));
        assertThatThrownBy(() -> ask(trust -> trust.removeKey(OLD.id(), false))).hasMessageContaining("/z1/h4");
        fleet.host(4).failWrites(null);
        fleet.cluster.runFor(3_000);
        assertUnanimous(ask(trust -> trust.removeKey(OLD.id(), false)));
    }

    @Test
    void aHostThatWasDownHoldsUpTheRemovalAndCatchesUp() {
        fleet.host(4).crash();
        fleet.settle(5_000);
        assertThatThrownBy(() -> rotate(false)).hasMessageContaining("1 failed");
        fleet.host(4).start();
        fleet.settle(5_000);
        assertThat(ask(trust -> trust.removeKey(OLD.id(), false)).keys()).containsExactly(key(NEW, 9, 9));
    }

    @Test
    void aHostThatStoppedCleanlyHoldsUpTheRemovalUntilItReturnsOrIsForgotten() {
        fleet.host(4).leave();
        fleet.host(5).leave();
        fleet.cluster.runFor(5_000);
        assertThatThrownBy(() -> rotate(false)).hasMessageContainingAll("/z1/h4, /z2/h5 stopped", "orrery forget");
        fleet.host(4).start();
        fleet.settle(5_000);
        assertThatThrownBy(() -> ask(trust -> trust.removeKey(OLD.id(), false)))
                .hasMessageContaining(": /z2/h5 stopped");
        fleet.cluster.await(fleet.host(0).node().forget("/z2/h5"));
        fleet.cluster.runFor(1_000);
        assertThat(ask(trust -> trust.removeKey(OLD.id(), false)).keys()).containsExactly(key(NEW, 8, 8));
        fleet.host(4).start();
        assertThat(fleet.settle(5_000)).isPositive();
    }

    /** It was away for the first two steps, and comes back at some moment of the third, with a disk that stores nothing yet. */
    @Test
    void aHostThatRestartsDuringTheRemovalIsNeverShutOut() {
        for (int startMillis = 0; startMillis < 200; startMillis += 10) {
            fleet = Fleet.of(Fleet.zoned(6, 2));
            fleet.cluster.links().latency((from, to) -> 10);
            SimulatedHost away = fleet.host(3);
            away.leave();
            fleet.cluster.runFor(2_000);
            ask(trust -> trust.installKey(NEW));
            ask(trust -> trust.useKey(NEW.id()));
            away.start().failWrites("too slow");
            fleet.cluster.runFor(startMillis);
            assertThatThrownBy(() -> ask(trust -> trust.removeKey(OLD.id(), false)))
                    .as("at %d ms", startMillis)
                    .hasMessageContaining("could shut hosts out");
        }
    }

    @Test
    void aForcedRemovalEndsTheSessionsOfAHostThatMissedIt() {
        SimulatedHost cutOff = fleet.host(4);
        fleet.cluster.links().partition(cutOff::equals);
        List<SimulatedHost> rest =
                fleet.cluster.hosts().stream().filter(host -> host != cutOff).toList();
        fleet.settle(rest, 5_000);
        rotate(true);
        fleet.cluster.links().heal();
        fleet.cluster.runFor(20_000);
        fleet.settle(rest, 0);
        cutOff.useKey(1).start();
        assertThat(fleet.settle(5_000)).isPositive();
    }

    @Test
    void theKeyInUseAndAnUnknownOneCannotBeRemoved() {
        assertThatThrownBy(() -> ask(trust -> trust.removeKey(OLD.id(), true))).hasMessageContaining("is in use");
        assertThatThrownBy(() -> ask(trust -> trust.removeKey(NEW.id(), true))).hasMessageContaining("not installed");
        assertThatThrownBy(() -> ask(trust -> trust.useKey(NEW.id()))).hasMessageContaining("not installed");
    }
}
