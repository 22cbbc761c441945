package dev.orrery.coordination.locks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** For a long run: -Dlocks.seeds=2000. One seed is -Dlocks.seeds=1 -Dlocks.first=SEED. */
class LockHistoryTest {
    private static final int SEEDS = Integer.getInteger("locks.seeds", 21);
    private static final long FIRST_SEED = Long.getLong("locks.first", 0);
    private static final long MILLIS = 1_000 * Long.getLong("locks.seconds", 40);

    private record Run(List<String> failures, int grants, int replacements, int restoredLogs) {}

    @Test
    void holdsNeverOverlapAndFencesRiseThroughFaultsAndChangesOfVoters() {
        List<Run> runs = LongStream.range(FIRST_SEED, FIRST_SEED + SEEDS)
                .parallel()
                .mapToObj(LockHistoryTest::run)
                .toList();
        List<String> failures =
                runs.stream().flatMap(run -> run.failures.stream()).toList();
        long grants = runs.stream().mapToLong(Run::grants).sum();
        long replacements = runs.stream().mapToLong(Run::replacements).sum();
        System.out.printf(
                "%d seeds, %d grants, %d replacements, %d restored logs%n",
                SEEDS,
                grants,
                replacements,
                runs.stream().mapToLong(Run::restoredLogs).sum());
        failures.forEach(System.out::println);
        assertThat(failures.size()).as("failures, which are listed above").isZero();
        if (SEEDS >= 7) {
            assertThat(grants).isGreaterThan(SEEDS * MILLIS / 2_000);
            assertThat(replacements).isGreaterThan(SEEDS / 3);
        }
    }

    private static Run run(long seed) {
        Storm storm = Storm.of(seed);
        String name = "seed " + seed + " (" + storm.fleet.voters.size() + " voters, " + storm.faults.kinds + ")";
        List<String> failures = new ArrayList<>();
        try {
            RaftErrors.during(() -> storm.blow(MILLIS).assertRecovers()).stream()
                    .limit(1)
                    .forEach(error -> failures.add(name + ": " + error));
        } catch (RuntimeException | AssertionError e) {
            failures.add(name + " did not recover: " + e);
        }
        storm.history.violations().forEach(violation -> failures.add(name + ": " + violation));
        return new Run(failures, storm.history.size(), storm.replacements.completed, storm.replacements.restored);
    }

    @Test
    void aSeedReplaysTheSameHistory() {
        assertThat(Storm.of(11).blow(15_000).history.toString())
                .contains("fence")
                .isEqualTo(Storm.of(11).blow(15_000).history.toString());
    }

    @Test
    void theCheckerSeesOverlapWhenTheVotersClocksRunTwiceAsFast() {
        assertThat(firstViolation("overlap", seed -> new Storm(seed, 3, 1_000, false).blow(30_000)))
                .isPresent();
    }

    @Test
    void theCheckerSeesAFenceFallWhenDisksLieAboutSyncing() {
        assertThat(firstViolation("did not rise", seed -> {
                    Storm storm = new Storm(seed, 3, 0, false);
                    storm.fleet.disksLie = true;
                    return storm.cutPower();
                }))
                .isPresent();
    }

    private static Optional<String> firstViolation(String words, IntFunction<Storm> storms) {
        return IntStream.range(0, 20)
                .mapToObj(storms)
                .flatMap(storm -> storm.history.violations().stream())
                .filter(violation -> violation.contains(words))
                .findFirst();
    }
}
