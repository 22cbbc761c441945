package dev.orrery.server;

import dev.orrery.protocol.Answer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Encodes each standing answer once, however many read or watch it. */
final class AnswerCache {
    private static final int MAX_ENTRIES = 1024;

    private final Map<String, AnswerJson> latest = new ConcurrentHashMap<>();

    String json(String query, Answer answer) {
        String key = query + answer.zone();
        AnswerJson encoded = latest.get(key);
        if (encoded == null || !encoded.encodes(answer)) {
            if (latest.size() >= MAX_ENTRIES) {
                latest.clear();
            }
            encoded = new AnswerJson(answer);
            latest.put(key, encoded);
        }
        return encoded.withAge(answer.ageMillis());
    }
}
