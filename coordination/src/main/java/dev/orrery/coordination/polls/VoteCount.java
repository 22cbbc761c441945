package dev.orrery.coordination.polls;

import java.util.List;
import java.util.Optional;

/**
 * One generation of a vote, as counted now.
 *
 * @param choices the heaviest first
 * @param winner the choice that has the quorum
 * @param spoiled hosts that cast two different ballots, of which neither counts
 * @param hosts how many hosts were asked for the ballots that they hold
 * @param missing hosts or whole zones, believed alive, that did not say
 * @param failed how many hosts have vanished
 */
public record VoteCount(
        String name,
        long generation,
        List<Choice> choices,
        Optional<String> winner,
        List<String> spoiled,
        long expiresInMillis,
        long hosts,
        List<String> missing,
        long failed) {

    /** A choice, with the total weight and the names of the hosts that voted for it. */
    public record Choice(String choice, long weight, List<String> voters) {}
}
