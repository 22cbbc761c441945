package dev.orrery.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.Coverage;
import dev.orrery.api.Value;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MemoryBudget;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class AnswerJsonCacheTest {
    @Test
    void queriesThatComeAndGoLeaveNoAnswersBehind() {
        AtomicLong seconds = new AtomicLong();
        AnswerJsonCache cache = new AnswerJsonCache(new MemoryBudget(1 << 20), () -> seconds.get() * 1000);
        for (int i = 0; i < 100; i++) {
            seconds.addAndGet(60);
            Answer answer = new Answer(
                    "/", List.of("n"), List.of(List.of(Value.of(i))), new Coverage(1, List.of(), 0), 0, List.of());
            assertThat(json(cache, "q" + i, answer)).contains("[[" + i + "]]");
        }
        assertThat(cache.size()).isEqualTo(1);
    }

    @Test
    void eachReaderGetsItsOwnAgeWhateverTheAnswerHolds() {
        AnswerJsonCache cache = new AnswerJsonCache(new MemoryBudget(1 << 20), () -> 0);
        List<List<Value>> rows = List.of(List.of(Json.object("age_ms", 1, "b", 2)));
        for (long age : new long[] {5, 70}) {
            Answer answer =
                    new Answer("/", List.of("age_ms"), rows, Coverage.NONE, age, List.of("\"age_ms\":3,", "\"age_ms"));
            assertThat(json(cache, "q", answer)).isEqualTo(AnswerJson.of(answer).toJson());
        }
    }

    private static String json(AnswerJsonCache cache, String query, Answer answer) {
        ByteWriter out = new ByteWriter();
        cache.write(query, answer, out);
        return new String(out.toByteArray(), UTF_8);
    }
}
