package dev.orrery.server;

import dev.orrery.api.Answer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

/** Encodes each standing answer once, however many read or watch it. */
final class AnswerCache {
    private static final int MAX_ENTRIES = 1024;
    private static final long KEEP_NANOS = Duration.ofSeconds(10).toNanos();

    private record Entry(AnswerJson json, long madeAtNanos) {}

    private final Map<String, Entry> latest = new ConcurrentHashMap<>();
    private final LongSupplier nanoTime;

    AnswerCache(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
    }

    String json(String query, Answer answer) {
        String key = query + answer.zone();
        Entry entry = latest.get(key);
        if (entry == null) {
            sweep();
        }
        if (entry == null || !entry.json.encodes(answer)) {
            entry = new Entry(new AnswerJson(answer), nanoTime.getAsLong());
            latest.put(key, entry);
        }
        return entry.json.withAge(answer.ageMillis());
    }

    int size() {
        return latest.size();
    }

    /** It does not hear of removed queries, so each new one, and a timer, sweeps out the old entries. */
    void sweep() {
        long now = nanoTime.getAsLong();
        latest.values().removeIf(entry -> now - entry.madeAtNanos > KEEP_NANOS);
        if (latest.size() >= MAX_ENTRIES) {
            latest.clear();
        }
    }
}
