package dev.orrery.agent;

import dev.orrery.api.Answer;
import dev.orrery.protocol.queries.Reading;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Standing answers. One that came from local tables is served with no lock until those tables change, and is then dropped,
 * so nothing is kept for a query that is gone.
 */
final class Readings {
    private static final int MAX_CACHED = 4096;

    private record Cache(long revision, Map<Topic, Answer> answers) {}

    private final Loop loop;
    private volatile @Nullable Cache cache;

    Readings(Loop loop) {
        this.loop = loop;
        loop.afterEachTurn(this::dropIfStale);
    }

    @Nullable
    Answer peek(Topic topic) {
        Cache held = cache;
        if (held == null || held.revision() != loop.revision() || !loop.isJoined()) {
            return null;
        }
        Answer answer = held.answers().get(topic);
        return answer == null ? null : answer.withAgeMillis(loop.ageMillis());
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
        keep(revision, topic, answer);
        return answer.withAgeMillis(loop.ageMillis());
    }

    Reading read(Topic topic) {
        return loop.ask(node -> node.get(topic.name(), topic.zone()));
    }

    int size() {
        Cache held = cache;
        return held == null ? 0 : held.answers().size();
    }

    private synchronized void keep(long revision, Topic topic, Answer answer) {
        if (revision == loop.revision()) {
            Cache held = cache;
            if (held == null || held.revision() != revision) {
                held = new Cache(revision, new ConcurrentHashMap<>());
                cache = held;
            }
            // A name has many spellings.
            if (held.answers().size() < MAX_CACHED) {
                held.answers().put(topic, answer);
            }
        }
    }

    private void dropIfStale() {
        Cache held = cache;
        if (held != null && held.revision() != loop.revision()) {
            cache = null;
        }
    }
}
