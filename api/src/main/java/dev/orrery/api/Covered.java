package dev.orrery.api;

import java.util.List;

/** A result that was gathered from many hosts, and says which it lacks. */
public interface Covered {
    Coverage coverage();

    /** How many hosts it covers, before any {@code WHERE}. */
    default long hosts() {
        return coverage().hosts();
    }

    /** The hosts or whole zones, believed alive, that it does not cover. */
    default List<String> missing() {
        return coverage().missing();
    }

    /** How many hosts vanished without leaving. */
    default long failed() {
        return coverage().failed();
    }
}
