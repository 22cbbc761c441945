package dev.orrery.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.Answer;
import dev.orrery.api.Value;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.MemoryBudget;
import dev.orrery.sql.HeapSize;
import java.util.Map;
import java.util.function.LongSupplier;

/** Caches the JSON of standing answers, so that each is encoded once however many clients read or watch it. */
final class AnswerJsonCache {
    private static final long KEEP_MILLIS = 10_000;

    /** An answer's JSON, split around its age, which is the only part that differs from one reader to the next. */
    record Encoded(Answer answer, SharedBytes beforeAge, byte[] afterAge) {
        static Encoded of(Answer answer) {
            ByteWriter before = new ByteWriter();
            ByteWriter after = new ByteWriter();
            ByteWriter out = before;
            for (Map.Entry<String, Value> field : AnswerJson.of(answer).fields().entrySet()) {
                Json.writeKey(field.getKey(), out.u8(before.size() == 0 ? '{' : ','));
                if (field.getKey().equals(AnswerJson.AGE)) {
                    out = after;
                } else {
                    Json.write(field.getValue(), out);
                }
            }
            return new Encoded(
                    answer, new SharedBytes(before.toByteArray()), after.u8('}').toByteArray());
        }

        long sizeBytes() {
            return HeapSize.of(answer) + beforeAge.bytes.length + afterAge.length;
        }

        void writeFromAge(long ageMillis, ByteWriter out) {
            out.raw(Long.toString(ageMillis).getBytes(UTF_8)).raw(afterAge);
        }
    }

    /** By query and zone. Guarded by itself; answers are compared and encoded outside that lock. */
    private final ExpiringMap<String, Encoded> latest;

    AnswerJsonCache(MemoryBudget budget, LongSupplier clockMillis) {
        latest = ExpiringMap.within(budget, clockMillis, KEEP_MILLIS, Encoded::sizeBytes);
    }

    void write(String query, Answer answer, ByteWriter out) {
        Encoded encoded = get(query, answer);
        encoded.writeFromAge(answer.ageMillis(), out.raw(encoded.beforeAge.bytes));
    }

    Encoded get(String query, Answer answer) {
        String key = query + answer.zone();
        Encoded encoded;
        synchronized (latest) {
            encoded = latest.get(key);
        }
        if (encoded == null || !encoded.answer.sameAs(answer)) {
            encoded = Encoded.of(answer);
            synchronized (latest) {
                latest.put(key, encoded);
            }
        }
        return encoded;
    }

    int size() {
        synchronized (latest) {
            return latest.size();
        }
    }

    /** Frees old entries. A timer calls this, since the cache is not told when a query is uninstalled. */
    void expire() {
        synchronized (latest) {
            latest.expire();
        }
    }
}
