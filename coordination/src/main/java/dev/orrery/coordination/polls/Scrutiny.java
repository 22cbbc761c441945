package dev.orrery.coordination.polls;

import dev.orrery.coordination.support.Inputs;

/**
 * Which ballots a tally believes.
 *
 * @param verify whether only those whose signatures this host has checked
 * @param maxWeight a host chooses its own weight, so a heavier ballot is left out; 0 for no limit
 */
public record Scrutiny(boolean verify, long maxWeight) {
    public static final Scrutiny NONE = new Scrutiny(false, 0);

    public Scrutiny {
        Inputs.within(maxWeight, 0, Ballot.MAX_WEIGHT, "the greatest weight");
    }

    boolean allows(Ballot ballot) {
        return maxWeight == 0 || ballot.weight() <= maxWeight;
    }
}
