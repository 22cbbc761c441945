package dev.orrery.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.Coverage;
import dev.orrery.api.Value;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class AnswerJsonCacheTest {
    @Test
    void queriesThatComeAndGoLeaveNoAnswersBehind() {
        AtomicLong seconds = new AtomicLong();
        AnswerJsonCache cache = new AnswerJsonCache(() -> seconds.get() * 1000);
        for (int i = 0; i < 100; i++) {
            seconds.addAndGet(60);
            Answer answer = new Answer(
                    "/", List.of("n"), List.of(List.of(Value.of(i))), new Coverage(1, List.of(), 0), 0, List.of());
            assertThat(cache.json("q" + i, answer)).contains("[[" + i + "]]");
        }
        assertThat(cache.size()).isEqualTo(1);
    }

    @Test
    void eachReaderGetsItsOwnAgeWhateverTheAnswerHolds() {
        AnswerJsonCache cache = new AnswerJsonCache(() -> 0);
        List<List<Value>> rows = List.of(List.of(Json.object("age_ms", 1, "b", 2)));
        for (long age : new long[] {5, 70}) {
            Answer answer =
                    new Answer("/", List.of("age_ms"), rows, Coverage.NONE, age, List.of("\"age_ms\":3,", "\"age_ms"));
            assertThat(cache.json("q", answer)).isEqualTo(AnswerJson.of(answer).toJson());
        }
    }
}
