package dev.orrery.sim.faults;

import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** For each check, how many occasions it had, and on how many of them it was switched on rather than excused. */
final class CheckCounts {
    record Count(long on, long occasions) {
        Count plus(Count other) {
            return new Count(on + other.on, occasions + other.occasions);
        }

        double share() {
            return occasions == 0 ? 0 : (double) on / occasions;
        }
    }

    private final Map<Check, Count> counts = new EnumMap<>(Check.class);

    /** Returns whether it is on. */
    boolean count(Check check, boolean on) {
        counts.merge(check, new Count(on ? 1 : 0, 1), Count::plus);
        return on;
    }

    void addAll(CheckCounts other) {
        other.counts.forEach((check, count) -> counts.merge(check, count, Count::plus));
    }

    /** The checks that were on less often than their floors allow, or had no occasion at all. */
    List<String> shortfalls() {
        return Stream.of(Check.values())
                .filter(check -> of(check).share() < check.floor)
                .map(this::line)
                .toList();
    }

    @Override
    public String toString() {
        return Stream.of(Check.values()).map(this::line).collect(Collectors.joining("\n"));
    }

    private Count of(Check check) {
        return counts.getOrDefault(check, new Count(0, 0));
    }

    private String line(Check check) {
        Count count = of(check);
        return String.format(
                Locale.ROOT,
                "%-22s on in %5.1f%% of %,9d (floor %.0f%%)",
                check,
                100 * count.share(),
                count.occasions,
                100 * check.floor);
    }
}
