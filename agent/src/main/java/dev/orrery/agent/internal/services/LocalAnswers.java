package dev.orrery.agent.internal.services;

import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.api.Answer;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.sql.HeapSize;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads standing answers. An answer from local tables is kept, and served without the loop's lock, until those tables
 * change. Then all are dropped. They are kept only as far as the memory budget has room.
 */
public final class LocalAnswers {

    private record Cache(long revision, Map<AnswerKey, Answer> answers, Reservation held) {}

    private final EventLoop loop;
    private final HostMemory memory;
    private volatile @Nullable Cache cache;

    public LocalAnswers(EventLoop loop, HostMemory memory) {
        this.memory = memory;
        this.loop = loop;
        loop.afterEachTurn(this::dropIfStale);
    }

    @Nullable
    public Answer peek(AnswerKey key) {
        Cache held = cache;
        if (held == null || held.revision() != loop.revision() || !loop.isJoined()) {
            return null;
        }
        Answer answer = held.answers().get(key);
        if (answer == null) {
            answer = held.answers().get(key.normalized());
        }
        return answer == null ? null : answer.withAgeMillis(loop.ageMillis());
    }

    public Answer get(AnswerKey key) {
        Answer cached = peek(key);
        if (cached != null) {
            return cached;
        }
        // Read first, so that a change that races with the request makes the entry stale rather than wrong.
        long revision = loop.revision();
        Reading reading = read(key);
        Answer answer = Errors.checked(reading::answer);
        if (!reading.local()) {
            return answer;
        }
        keep(revision, key, answer, HeapSize.of(answer));
        return answer.withAgeMillis(loop.ageMillis());
    }

    public Reading read(AnswerKey key) {
        return loop.ask(node -> node.get(key.name(), key.zone()));
    }

    public int size() {
        Cache held = cache;
        return held == null ? 0 : held.answers().size();
    }

    private synchronized void keep(long revision, AnswerKey key, Answer answer, long bytes) {
        if (revision == loop.revision()) {
            Cache held = cache;
            if (held == null || held.revision() != revision) {
                drop();
                held = new Cache(
                        revision, new ConcurrentHashMap<>(), memory.caches().open());
                cache = held;
            }
            if (!held.answers().containsKey(key.normalized()) && held.held().tryGrow(bytes)) {
                held.answers().put(key.normalized(), answer);
            }
        }
    }

    private void dropIfStale() {
        Cache held = cache;
        if (held != null && held.revision() != loop.revision()) {
            drop();
        }
    }

    private synchronized void drop() {
        Cache held = cache;
        cache = null;
        if (held != null) {
            held.held().close();
        }
    }
}
