package dev.orrery.api;

import java.util.Optional;

/**
 * Who leads an election, as far as this host knows.
 *
 * @param leader the best live candidate's host; empty if there is none
 * @param priority the leader's priority
 * @param leading whether the candidacy whose listener gets this is the leader
 */
public record Leadership(String name, String zone, Optional<String> leader, long priority, boolean leading) {
    /** What a leader is told last, when its candidacy ends. It follows the election no more, so it knows of no leader. */
    public Leadership resigned() {
        return new Leadership(name, zone, Optional.empty(), 0, false);
    }
}
