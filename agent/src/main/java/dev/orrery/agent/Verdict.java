package dev.orrery.agent;

import dev.orrery.api.Answer;
import dev.orrery.api.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The outcome of testing an invariant.
 *
 * @param answer the breaches among the hosts that could be asked
 */
public record Verdict(Answer answer) {
    public enum Status {
        /** Every host was asked, and there is no breach. */
        HOLDS,
        /** There is a breach, whoever else could not be asked. */
        BROKEN,
        /** No breach was found, but some hosts are missing or have failed. */
        UNKNOWN
    }

    public Status status() {
        if (!answer.rows().isEmpty()) {
            return Status.BROKEN;
        }
        return answer.coverage().isComplete() ? Status.HOLDS : Status.UNKNOWN;
    }

    /** The answer, with one row of NULLs if the status is unknown. So it has no rows only if the invariant holds. */
    public Answer breaches() {
        if (status() != Status.UNKNOWN) {
            return answer;
        }
        List<Value> unknown = Collections.nCopies(answer.columns().size(), Value.NULL);
        List<String> warnings = new ArrayList<>(answer.warnings());
        warnings.add("the row of NULLs stands for the hosts that could not be asked");
        return new Answer(
                answer.zone(),
                answer.columns(),
                List.of(unknown),
                answer.coverage(),
                answer.ageMillis(),
                List.copyOf(warnings));
    }
}
