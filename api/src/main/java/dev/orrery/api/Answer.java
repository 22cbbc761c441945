package dev.orrery.api;

import java.util.List;

/**
 * A query's rows, and which hosts they cover.
 *
 * @param ageMillis how long ago this agent last had evidence that the answer was current
 */
public record Answer(
        String zone,
        List<String> columns,
        List<List<Value>> rows,
        Coverage coverage,
        long ageMillis,
        List<String> warnings)
        implements Covered {

    public Answer withAgeMillis(long age) {
        return new Answer(zone, columns, rows, coverage, age, warnings);
    }

    /** An answer with other rows, computed from these, and the same coverage. */
    public Answer withRows(List<String> otherColumns, List<List<Value>> otherRows) {
        return new Answer(zone, otherColumns, otherRows, coverage, ageMillis, warnings);
    }

    /** Equal but for age. */
    public boolean sameAs(Answer other) {
        return equals(other.withAgeMillis(ageMillis));
    }
}
