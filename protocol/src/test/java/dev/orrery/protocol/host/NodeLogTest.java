package dev.orrery.protocol.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class NodeLogTest {
    private final Scheduler scheduler = new Scheduler();
    private final Time time = scheduler.time();
    private final List<String> lines = new ArrayList<>();
    private final NodeLog log = new NodeLog(scheduler, (level, message) -> lines.add(message));

    @Test
    void aFloodedTopicSilencesNoOtherAndEndsWithItsLastLineAndACount() {
        time.advanceTo(0);
        for (int i = 0; i < 20; i++) {
            log.warn("refused", "refused " + i);
        }
        log.warn("disk", "the disk is full");
        assertThat(lines).hasSize(6).endsWith("the disk is full");

        time.advanceTo(scheduler.runTurn());

        assertThat(scheduler.runTurn()).isEqualTo(Time.NEVER);
        assertThat(lines).hasSize(7).endsWith("refused 19 (held back: 14 earlier lines on this subject)");
    }

    @Test
    void repeatsAreCountedInTheNextLine() {
        time.advanceTo(0);
        List.of("full", "full", "full", "broken").forEach(message -> log.warn("disk", message));

        assertThat(lines).containsExactly("full", "broken (held back: 2 earlier lines on this subject)");
    }
}
