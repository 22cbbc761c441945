package dev.orrery.protocol;

import dev.orrery.sql.Value;
import java.util.List;

/**
 * A query's rows, and what they lack.
 *
 * @param hosts how many hosts the rows cover, before {@code WHERE}
 * @param missing hosts or whole zones, believed alive, that they do not cover; {@code /eu/*} is some hosts of {@code /eu}
 * @param failed how many hosts vanished without leaving
 * @param ageMillis how long ago this agent last had evidence that the answer was current
 */
public record Answer(
        String zone,
        List<String> columns,
        List<List<Value>> rows,
        long hosts,
        List<String> missing,
        long failed,
        long ageMillis,
        List<String> warnings) {

    public Answer withAgeMillis(long age) {
        return new Answer(zone, columns, rows, hosts, missing, failed, age, warnings);
    }

    /** Other rows, drawn from these, which lack what these lack. */
    public Answer withRows(List<String> otherColumns, List<List<Value>> otherRows) {
        return new Answer(zone, otherColumns, otherRows, hosts, missing, failed, ageMillis, warnings);
    }

    /** The hosts that could not be asked. Unless there are none, the rows do not speak for every host. */
    public Gaps gaps() {
        return new Gaps(missing, failed);
    }

    /** Equal but for age. */
    public boolean sameAs(Answer other) {
        return equals(other.withAgeMillis(ageMillis));
    }
}
