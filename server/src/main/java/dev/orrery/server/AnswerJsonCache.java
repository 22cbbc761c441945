package dev.orrery.server;

import dev.orrery.api.Answer;
import dev.orrery.base.ExpiringMap;
import java.util.function.LongSupplier;

/** Caches the JSON of standing answers, so that each is encoded once however many clients read or watch it. */
final class AnswerJsonCache {
    private static final int MAX_ENTRIES = 1024;
    private static final long KEEP_MILLIS = 10_000;

    /** An answer's JSON, split around its age, which is the only part that differs from one reader to the next. */
    private record Encoded(Answer answer, String beforeAge, String afterAge) {
        static Encoded of(Answer answer) {
            String json = AnswerJson.of(answer).toJson();
            // Only the warnings follow the age. They cannot contain this key, because quotes in a string are escaped.
            String key = '"' + AnswerJson.AGE + "\":";
            int age = json.lastIndexOf(key) + key.length();
            return new Encoded(answer, json.substring(0, age), json.substring(json.indexOf(',', age)));
        }
    }

    /** By query and zone. Guarded by itself; answers are compared and encoded outside that lock. */
    private final ExpiringMap<String, Encoded> latest;

    AnswerJsonCache(LongSupplier clockMillis) {
        latest = new ExpiringMap<>(clockMillis, KEEP_MILLIS, MAX_ENTRIES);
    }

    String json(String query, Answer answer) {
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
        return encoded.beforeAge + answer.ageMillis() + encoded.afterAge;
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
