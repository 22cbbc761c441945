package dev.orrery.coordination.polls;

import dev.orrery.base.Inputs;

/**
 * Which ballots a tally believes.
 *
 * @param verify whether only those whose signatures this host has checked
 * @param maxWeight a host chooses its own weight, so a heavier ballot is left out; 0 for no limit
 */
public record TallyRules(boolean verify, long maxWeight) {
    public static final TallyRules NONE = new TallyRules(false, 0);

    public TallyRules {
        Inputs.within(maxWeight, 0, Ballot.MAX_WEIGHT, "the greatest weight");
    }

    boolean allows(Ballot ballot) {
        return maxWeight == 0 || ballot.weight() <= maxWeight;
    }
}
