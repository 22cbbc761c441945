package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.sql.plan.Query;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RegexMemoryTest {
    /** RE2/J keeps 5 KB of ranges for each letter. */
    private static final String LETTERS = "\\pL".repeat(300);

    private static final long LETTERS_BYTES = 300 * 5_000;

    private static long bytesOf(Runnable work) {
        HostMemory memory = new HostMemory("/a", new MemoryBudget(64 << 20));
        Reservation held = memory.open();
        memory.run("this query", held, () -> {
            work.run();
            return held;
        });
        return held.bytes();
    }

    private static Query compile(String expression) {
        return Query.compile("SELECT " + expression + " FROM hosts", Limits.ONE_OFF);
    }

    @Test
    void aConstantPatternsClassesCountInItsQueryAndNotInEachEvaluation() {
        String call = "regexp_matches(name, '" + LETTERS + "')";
        assertThat(bytesOf(() -> compile(call))).isGreaterThan(LETTERS_BYTES);
        Query query = compile(call);
        assertThat(bytesOf(() -> query.lift(Fleet.host("/a", Map.of())))).isLessThan(10_000);
        HostMemory small = new HostMemory("/a", new MemoryBudget(2 << 20));
        assertThatThrownBy(() -> small.run("this query", () -> compile(call)))
                .hasMessageContaining("too little memory");
    }

    @Test
    void aComputedPatternCountsInEachEvaluationSinceTheQueryDoesNotKeepIt() {
        Query query = compile("regexp_matches(name, pattern)");
        Host host = Fleet.host("/a", Map.of("pattern", LETTERS));
        for (int i = 0; i < 2; i++) {
            assertThat(bytesOf(() -> query.lift(host))).isGreaterThan(LETTERS_BYTES);
        }
    }

    @Test
    void theGroupsThatASearchKeepsForEachThreadCount() {
        String pattern = "(a?)".repeat(250);
        assertThat(bytesOf(() -> compile("regexp_extract(name, '" + pattern + "', 1)")))
                .isGreaterThan(2 * 250 * 250 * 2 * Integer.BYTES);
    }
}
