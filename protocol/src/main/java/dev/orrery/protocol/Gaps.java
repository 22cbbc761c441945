package dev.orrery.protocol;

import java.util.ArrayList;
import java.util.List;

/**
 * The hosts that could not be asked. They are unknown, not fine, so nothing can be said of every host unless there are
 * none. A host that left, or was forgotten, is no longer of the fleet and leaves no gap.
 *
 * @param missing hosts or whole zones, believed alive, that did not answer
 * @param failed how many hosts vanished without leaving
 */
public record Gaps(List<String> missing, long failed) {
    public boolean isEmpty() {
        return missing.isEmpty() && failed == 0;
    }

    /** Such as "2 hosts have failed, and /eu/web1 did not answer". */
    public String describe() {
        List<String> parts = new ArrayList<>();
        if (failed > 0) {
            parts.add(failed + (failed == 1 ? " host has" : " hosts have") + " failed");
        }
        if (!missing.isEmpty()) {
            parts.add(Names.few(missing) + " did not answer");
        }
        return String.join(", and ", parts);
    }
}
