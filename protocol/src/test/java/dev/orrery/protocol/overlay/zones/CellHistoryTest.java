package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.CellPatch;
import dev.orrery.protocol.overlay.CellUpdate;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CellHistoryTest {
    private static final int VERSIONS = 400;

    /** The rows reach the limits in turn: half the state, the number of steps, and their bytes. */
    @ParameterizedTest
    @CsvSource({"200, 1", "20000, 1", "80000, 100"})
    void itStaysBoundedAndAHolderOfAnyVersionGetsTheLatest(int stateBytes, int changedBytes) {
        Random random = new Random(1);
        byte[] state = new byte[stateBytes];
        random.nextBytes(state);
        List<Cell> versions = new ArrayList<>(List.of(new Cell(1, List.of(), state)));
        CellHistory history = CellHistory.startingAt(0);
        for (int counter = 1; counter <= VERSIONS; counter++) {
            state = state.clone();
            for (int position : random.ints(changedBytes, 0, stateBytes).toArray()) {
                state[position]++;
            }
            versions.add(new Cell(1, List.of(), state));
            history = history.afterChange(versions.get(counter - 1), versions.get(counter), counter);
            assertThat(history.steps().size()).isBetween(1, CellPatch.MAX_STEPS);
            assertThat(history.steps().stream()
                            .mapToInt(CellPatch.Step::sizeBytes)
                            .sum())
                    .isLessThanOrEqualTo(Math.min(32 << 10, stateBytes / 2));
        }
        Cell latest = versions.get(VERSIONS);
        for (int held = 0; held < VERSIONS; held++) {
            CellUpdate update = history.since(held, latest);
            assertThat(update instanceof CellPatch)
                    .isEqualTo(held >= VERSIONS - history.steps().size());
            assertThat(update.applyTo(versions.get(held), held).hash()).isEqualTo(latest.hash());
        }
        assertThat(history.since(VERSIONS - 1, latest).applyTo(versions.get(0), VERSIONS - 1))
                .as("a patch to the wrong state")
                .isNull();
    }
}
