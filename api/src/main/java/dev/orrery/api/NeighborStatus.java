package dev.orrery.api;

/**
 * One of a host's links.
 *
 * @param name empty until the agent there has answered
 * @param namedHere whether this host names it
 * @param namedThere whether it names this host
 * @param length what the link counts in the tree's paths; 0 while it is not up
 * @param problem why it is not up; empty if it is
 */
public record NeighborStatus(
        String address,
        String name,
        boolean namedHere,
        boolean namedThere,
        double length,
        int roundTripMillis,
        String problem) {
    public boolean isUp() {
        return problem.isEmpty();
    }
}
