package dev.orrery.coordination.polls;

/**
 * How a wait at a barrier ended.
 *
 * @param arrived how many this host last heard to have arrived
 * @param passed false if the time ran out first; the arrival still counts
 */
public record Passage(String name, long generation, long arrived, long count, boolean passed) {
    /** Why it did not pass. */
    public String shortfall() {
        return "the barrier " + name + " timed out with " + arrived + " of " + count + " arrived, in generation "
                + generation;
    }
}
