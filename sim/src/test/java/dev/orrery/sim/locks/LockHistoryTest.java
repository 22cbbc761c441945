package dev.orrery.sim.locks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** For a long run: -Dlocks.seeds=2000 -Dlocks.seconds=300. */
class LockHistoryTest {
    private static final int SEEDS = Integer.getInteger("locks.seeds", 8);
    private static final long FIRST_SEED = Long.getLong("locks.first", 0);
    private static final long MILLIS = 1_000 * Long.getLong("locks.seconds", 40);

    @Test
    void holdsNeverOverlapAndFencesRiseThroughPartitionsPausesRestartsAndLostLogs() {
        long grants = 0;
        List<String> failures = new ArrayList<>();
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            Storm storm = new Storm(seed, seed % 4 == 3 ? 5 : 3, seed % 3 == 2 ? 15 : 0);
            if (seed % 5 == 4) {
                storm.fleet.inRing();
            }
            storm.blow(MILLIS);
            for (String violation : storm.history.violations()) {
                failures.add("seed " + seed + ": " + violation);
            }
            try {
                storm.assertRecovers();
            } catch (RuntimeException | AssertionError e) {
                failures.add("seed " + seed + " did not recover: " + e);
            }
            grants += storm.history.size();
        }
        System.out.println(SEEDS + " seeds, " + grants + " grants");
        assertThat(failures).isEmpty();
        assertThat(grants).isGreaterThan(SEEDS * MILLIS / 2_000);
    }

    @Test
    void aSeedReplaysTheSameHistory() {
        assertThat(new Storm(7, 3, 0).blow(15_000).history.toString())
                .contains("fence")
                .isEqualTo(new Storm(7, 3, 0).blow(15_000).history.toString());
    }

    @Test
    void theCheckerSeesOverlapWhenTheVotersClocksRunTwiceAsFast() {
        assertThat(firstViolation("overlap", seed -> new Storm(seed, 3, 1_000).blow(30_000)))
                .isPresent();
    }

    @Test
    void theCheckerSeesAFenceFallWhenDisksLieAboutSyncing() {
        assertThat(firstViolation("did not rise", seed -> {
                    Storm storm = new Storm(seed, 3, 0);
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
