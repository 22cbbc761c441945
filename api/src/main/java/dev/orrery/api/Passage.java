package dev.orrery.api;

/**
 * How a wait at a barrier ended.
 *
 * @param arrived how many this host last heard to have arrived
 * @param passed false if the time ran out first; the arrival still counts, unless it missed a generation
 * @param missed an earlier generation that opened without this waiter, too long ago for it to pass late; 0 if there is none
 */
public record Passage(String name, long generation, long arrived, long count, boolean passed, long missed) {
    /** Why it did not pass. */
    public String shortfall() {
        return "the barrier " + name + " timed out with " + arrived + " of " + count + " arrived, in generation "
                + generation
                + (missed == 0
                        ? ""
                        : "; generation " + missed + " had opened without this waiter: if it is late for that one,"
                                + " give --generation " + missed);
    }
}
