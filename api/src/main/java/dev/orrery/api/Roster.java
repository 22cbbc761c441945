package dev.orrery.api;

import java.util.List;

/**
 * A zone's hosts by name.
 *
 * @param members those that are alive or have failed
 * @param missing the zones that did not list their hosts
 * @param left those that left cleanly, until they return or are forgotten
 */
public record Roster(List<Member> members, List<String> missing, List<Member> left) {
    public Roster(List<Member> members, List<String> missing) {
        this(members, missing, List.of());
    }
}
