package dev.orrery.sim.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Value;
import dev.orrery.coordination.invariants.InvariantRules;
import dev.orrery.coordination.polls.RoundOptions;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.Harm;
import dev.orrery.protocol.testing.ZoneShape;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Plants a fault behind each model's back, in runs that pass without it, to show that the checker can fail. */
class PlantedFaultsTest {
    /** A fault shows only if the seed's workload did what it undoes, so a few are tried. */
    private static final int SEEDS = 8;

    @Test
    void aWriteThatIsLost() {
        assertNoticed("expected [", List.of(), run -> run.fleet.host(0).node().set(Map.of("v", Value.of(-1))));
    }

    @Test
    void aPartitionThatNeverHeals() {
        assertNoticed("expected [", List.of(), run -> run.cluster.links().partition(run.fleet.host(0)::equals));
    }

    @Test
    void trafficThatNeverDiesDown() {
        assertNoticed(
                "bytes a second",
                List.of(),
                run -> every(run, 50, 60_000, () -> Fleet.ask(run.fleet.host(0), Audience.EVERYONE, "", new byte[99])));
    }

    @Test
    void aFailedHostThatIsForgotten() {
        assertNoticed("not accounted for", List.of(), run -> {
            String victim = run.fleet.host(1).crash().name();
            run.cluster.runFor(8_000);
            run.fleet.host(0).node().forget(victim);
        });
    }

    @Test
    void aQueryThatIsLost() {
        assertNoticed(
                "the query n",
                List.of(Feature.QUERIES),
                run -> IntStream.range(0, 5)
                        .forEach(i -> run.fleet.host(0).node().uninstall("n" + i)));
    }

    @Test
    void anInvariantThatIsRevived() {
        assertNoticed(
                "is revived",
                List.of(Feature.INVARIANTS),
                run -> IntStream.range(0, 5)
                        .forEach(i -> run.at(run.fleet.host(0))
                                .invariants()
                                .define(InvariantRules.of("n" + i, "v > 0"), false)));
    }

    @Test
    void aKeyThatIsRevived() {
        assertNoticed("a removed key is revived", List.of(Feature.KEYS), PlantedFaultsTest::loseCatalogs);
    }

    @Test
    void aRevocationThatIsLost() {
        assertNoticed("a revocation is lost", List.of(Feature.REVOCATIONS), PlantedFaultsTest::loseCatalogs);
    }

    @Test
    void aBallotThatIsLost() {
        assertNoticed("a ballot is lost", List.of(Feature.BALLOTS), PlantedFaultsTest::loseFiles);
    }

    @Test
    void anArrivalThatIsLost() {
        assertNoticed("an arrival is lost", List.of(Feature.BARRIERS), PlantedFaultsTest::loseFiles);
    }

    @Test
    void aBarrierThatOpensEarly() {
        assertNoticedMidway("a barrier opened early", Feature.BARRIERS, run -> {
            for (int generation = 1; generation < 9; generation++) {
                RoundOptions terms = new RoundOptions(generation, BallotWorkload.RETENTION_MILLIS);
                run.at(run.fleet.host(0)).barriers().await(BarrierWorkload.NUMBERED, 2, "ghost", terms, 0);
            }
        });
    }

    @Test
    void aCallThatRunsTwice() {
        assertNoticed(
                "a call ran twice",
                List.of(Feature.CALLS),
                run -> run.at(run.fleet.host(0))
                        .calls()
                        .call(CallWorkload.HANDLER, "0".getBytes(UTF_8), Audience.EVERYONE, 1_000));
    }

    @Test
    void aMessageThatComesTwiceOrAfterASilentGap() {
        assertNoticed("a message came twice", List.of(Feature.MESSAGES), run -> publish(run, "0 0"));
        assertNoticed("a gap is not reported", List.of(Feature.MESSAGES), run -> publish(run, "0 999"));
    }

    @Test
    void theWrongLeader() {
        assertNoticed(
                "the leader is",
                List.of(Feature.ELECTIONS),
                run -> run.at(run.fleet.host(0)).elections().stand(ElectionWorkload.ELECTION, "/", 99, told -> {}));
    }

    @Test
    void aLockWithTwoHolders() {
        assertNoticedMidway(
                "a lock has two holders", Feature.LOCKS, run -> every(run, 2_500, 15_000, () -> loseFiles(run)));
    }

    @Test
    void aCheckThatIsAlwaysExcused() {
        FaultRun run = new FaultRun(1, ZoneShape::new, unused -> FaultPlan.of(List.of(), Harm.CORRUPTION));
        run.run();
        assertThat(run.context.counts.shortfalls()).anyMatch(line -> line.startsWith(Check.FAILED_IS_TRUE.name()));
    }

    /** Plants the fault once the random ones have stopped. */
    private static void assertNoticed(String words, List<Feature> features, Consumer<RunContext> fault) {
        assertNoticed(words, FaultPlan.of(features, Harm.DUPLICATION), run -> run.run(() -> fault.accept(run.context)));
    }

    /** Plants it while the workload goes on. */
    private static void assertNoticedMidway(String words, Feature feature, Consumer<RunContext> fault) {
        assertNoticed(words, FaultPlan.of(List.of(feature), Harm.DUPLICATION), run -> {
            run.fleet.cluster.at(8_000, () -> fault.accept(run.context));
            run.run();
        });
    }

    private static void assertNoticed(String words, FaultPlan plan, Consumer<FaultRun> withFault) {
        List<String> others = new ArrayList<>();
        for (long seed = 0; seed < SEEDS; seed++) {
            try {
                withFault.accept(new FaultRun(seed, ZoneShape::new, unused -> plan));
            } catch (AssertionError e) {
                if (e.getMessage().contains(words)) {
                    assertThat(e).hasMessageContaining("-Dorrery.seed=" + seed);
                    new FaultRun(seed, ZoneShape::new, unused -> plan).run();
                    return;
                }
                others.add(e.getMessage());
            }
        }
        throw new AssertionError("no seed failed with '" + words + "', only with " + others);
    }

    private static void every(RunContext run, long periodMillis, long forMillis, Runnable action) {
        for (long millis = 0; millis < forMillis; millis += periodMillis) {
            run.cluster.at(run.cluster.now() + millis, action);
        }
    }

    /** Every host restarts with no ballots and no log of locks, and the models are not told. */
    private static void loseFiles(RunContext run) {
        run.files.forEach(file -> file.batches().clear());
        run.cluster.hosts().forEach(SimulatedHost::start);
    }

    /** The same with the queries, keys and revocations. */
    private static void loseCatalogs(RunContext run) {
        run.cluster.hosts().forEach(host -> host.restore(StoredState.EMPTY).start());
    }

    private static void publish(RunContext run, String text) {
        run.cluster
                .hosts()
                .forEach(host -> run.at(host)
                        .publisher()
                        .publish(MessageWorkload.TOPIC, List.of(text.getBytes(UTF_8)), Audience.EVERYONE));
    }
}
