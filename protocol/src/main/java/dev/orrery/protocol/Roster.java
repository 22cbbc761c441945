package dev.orrery.protocol;

import java.util.List;

/** A zone's members by name, and the zones that did not say who theirs are. */
public record Roster(List<Member> members, List<String> missing) {}
