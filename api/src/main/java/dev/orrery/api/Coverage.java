package dev.orrery.api;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The hosts that a result covers, and those that could not be asked. The latter are unknown, not fine, so a result speaks
 * for every host only if it {@linkplain #isComplete is complete}. A host that left, or was forgotten, is not counted at all.
 *
 * @param hosts how many hosts it covers, before any {@code WHERE}
 * @param missing hosts or whole zones, believed alive, that did not answer, sorted; {@code /eu/*} is some hosts of {@code /eu}
 * @param failed how many hosts vanished without leaving
 */
public record Coverage(long hosts, List<String> missing, long failed) {
    /** Of no hosts. */
    public static final Coverage NONE = new Coverage(0, List.of(), 0);

    private static final int MAX_DESCRIBED = 10;

    public Coverage {
        missing = missing.isEmpty()
                ? List.of()
                : missing.stream().distinct().sorted().toList();
    }

    /** Whether every host was asked. */
    public boolean isComplete() {
        return missing.isEmpty() && failed == 0;
    }

    /** The same, with more hosts or zones named as missing. */
    public Coverage lacking(List<String> names) {
        return names.isEmpty()
                ? this
                : new Coverage(
                        hosts, Stream.concat(missing.stream(), names.stream()).toList(), failed);
    }

    /** Such as "2 hosts have failed, and /eu/web1 did not answer"; empty if it is complete. */
    public String describeGaps() {
        List<String> parts = new ArrayList<>();
        if (failed > 0) {
            parts.add(failed + (failed == 1 ? " host has" : " hosts have") + " failed");
        }
        if (!missing.isEmpty()) {
            int more = Math.max(0, missing.size() - MAX_DESCRIBED);
            parts.add(String.join(", ", missing.subList(0, missing.size() - more))
                    + (more > 0 ? " and " + more + " more" : "") + " did not answer");
        }
        return String.join(", and ", parts);
    }
}
