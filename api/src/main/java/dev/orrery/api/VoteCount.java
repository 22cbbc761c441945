package dev.orrery.api;

import java.util.List;
import java.util.Optional;

/**
 * One generation of a vote, as counted now.
 *
 * @param choices the heaviest first
 * @param winner the choice that has the quorum
 * @param verified whether the signature of every ballot that counts was checked
 * @param warnings which ballots do not count, and why
 */
public record VoteCount(
        String name,
        long generation,
        List<Choice> choices,
        Optional<String> winner,
        boolean verified,
        List<String> warnings,
        long expiresInMillis,
        Coverage coverage)
        implements Covered {

    /** A choice, with the total weight and the names of the hosts that voted for it. */
    public record Choice(String choice, long weight, List<String> voters) {}
}
