package dev.orrery.protocol;

import dev.orrery.protocol.fold.Tally;
import dev.orrery.sql.Result;
import java.util.List;

/** The hosts that an answer has, and those that it lacks. */
record Coverage(long hosts, List<String> missing, long failed) {
    static Coverage of(Tally tally) {
        return new Coverage(tally.hosts(), tally.missing(), tally.failed());
    }

    boolean isPartial() {
        return !missing.isEmpty();
    }

    Answer answer(String zone, Result result, long ageMillis) {
        List<String> names = missing.stream().distinct().sorted().toList();
        return new Answer(zone, result.columns(), result.rows(), hosts, names, failed, ageMillis, result.warnings());
    }
}
