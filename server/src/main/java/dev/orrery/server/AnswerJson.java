package dev.orrery.server;

import dev.orrery.api.Answer;
import dev.orrery.api.Value;

/** An answer as the HTTP API gives it. */
public final class AnswerJson {
    static final String AGE = "age_ms";

    private AnswerJson() {}

    public static Value.Obj of(Answer answer) {
        return Json.object(
                "zone",
                answer.zone(),
                "columns",
                answer.columns(),
                "rows",
                answer.rows(),
                "hosts",
                answer.hosts(),
                "missing",
                answer.missing(),
                "failed",
                answer.failed(),
                AGE,
                answer.ageMillis(),
                "warnings",
                answer.warnings());
    }
}
