package dev.orrery.agent;

import dev.orrery.protocol.Answer;
import dev.orrery.protocol.Reading;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Standing answers. One that came from local tables is served with no lock until those tables change. */
final class Readings {
    private static final int MAX_CACHED = 4096;

    private record Cached(long revision, Answer answer) {}

    private final Loop loop;
    private final Map<Topic, Cached> cache = new ConcurrentHashMap<>();

    Readings(Loop loop) {
        this.loop = loop;
    }

    @Nullable
    Answer peek(Topic topic) {
        Cached cached = cache.get(topic);
        if (cached == null || cached.revision() != loop.revision() || !loop.isJoined()) {
            return null;
        }
        return cached.answer().withAgeMillis(loop.ageMillis());
    }

    Answer get(Topic topic) {
        Answer cached = peek(topic);
        if (cached != null) {
            return cached;
        }
        // Read first, so that a change that races with the request makes the entry stale rather than wrong.
        long revision = loop.revision();
        Reading reading = read(topic);
        Answer answer = SqlErrors.checked(reading::answer);
        if (!reading.local()) {
            return answer;
        }
        if (cache.size() >= MAX_CACHED) {
            cache.clear();
        }
        cache.put(topic, new Cached(revision, answer));
        return answer.withAgeMillis(loop.ageMillis());
    }

    Reading read(Topic topic) {
        return loop.ask(node -> node.get(topic.name(), topic.zone()));
    }
}
