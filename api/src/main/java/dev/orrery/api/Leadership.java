package dev.orrery.api;

import java.util.Optional;

/**
 * Who leads an election, as far as this host knows.
 *
 * @param leader the best live candidate's host; empty if there is none
 * @param priority that candidate's
 * @param leading whether it is the very candidacy that is being told
 */
public record Leadership(String name, String zone, Optional<String> leader, long priority, boolean leading) {
    /** What a leader is told last, when its candidacy ends. It follows the election no more, so it knows of no leader. */
    public Leadership resigned() {
        return new Leadership(name, zone, Optional.empty(), 0, false);
    }
}
