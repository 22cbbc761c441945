package dev.orrery.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.Coverage;
import dev.orrery.api.Value;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class AnswerCacheTest {
    @Test
    void queriesThatComeAndGoLeaveNoAnswersBehind() {
        AtomicLong seconds = new AtomicLong();
        AnswerCache cache = new AnswerCache(() -> seconds.get() * 1_000_000_000);
        for (int i = 0; i < 100; i++) {
            Answer answer = new Answer(
                    "/", List.of("n"), List.of(List.of(Value.of(i))), new Coverage(1, List.of(), 0), 0, List.of());
            assertThat(cache.json("q" + i, answer)).contains("[[" + i + "]]");
            seconds.addAndGet(60);
        }
        assertThat(cache.size()).isEqualTo(1);
    }
}
