package dev.orrery.server;

import dev.orrery.api.Answer;
import dev.orrery.api.Value;
import java.util.List;
import java.util.function.Function;

/** An answer's JSON, kept in two halves around its age, which alone differs from one reader to the next. */
public final class AnswerJson {
    private final Answer answer;
    private final String beforeAge;
    private final String afterAge;

    AnswerJson(Answer answer) {
        this.answer = answer;
        StringBuilder json = new StringBuilder("{\"zone\":").append(Json.quote(answer.zone()));
        appendArray(json.append(",\"columns\":"), answer.columns(), Json::quote);
        json.append(",\"rows\":[");
        String separator = "";
        for (List<Value> row : answer.rows()) {
            appendArray(json.append(separator), row, Value::toJson);
            separator = ",";
        }
        json.append("],\"hosts\":").append(answer.hosts());
        appendArray(json.append(",\"missing\":"), answer.missing(), Json::quote);
        json.append(",\"failed\":").append(answer.failed()).append(",\"age_ms\":");
        beforeAge = json.toString();
        StringBuilder rest = new StringBuilder(",\"warnings\":");
        appendArray(rest, answer.warnings(), Json::quote);
        afterAge = rest.append('}').toString();
    }

    /** The answer as the HTTP API gives it, on one line. */
    public static String of(Answer answer) {
        return new AnswerJson(answer).withAge(answer.ageMillis());
    }

    boolean encodes(Answer other) {
        return answer.sameAs(other);
    }

    String withAge(long ageMillis) {
        return beforeAge + ageMillis + afterAge;
    }

    private static <T> void appendArray(StringBuilder json, List<T> items, Function<T, String> toJson) {
        json.append('[');
        for (int i = 0; i < items.size(); i++) {
            json.append(i == 0 ? "" : ",").append(toJson.apply(items.get(i)));
        }
        json.append(']');
    }
}
