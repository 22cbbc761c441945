package dev.orrery.sim.faults;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Quorum;
import dev.orrery.api.VoteCount;
import dev.orrery.coordination.polls.RoundOptions;
import dev.orrery.coordination.polls.TallyRules;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/** Casts ballots, now and then tries to change one, and tallies. */
final class BallotWorkload implements Workload {
    /** Longer than all of a run's clock jumps together. */
    static final long RETENTION_MILLIS = RoundOptions.MAX_RETENTION_MILLIS;

    private static final List<String> VOTES = List.of("a", "b", "c");

    /** @param refusable whether an earlier ballot was sure to be in reach, so that another choice had to be refused */
    private record Ballot(
            String vote, String choice, Copies copies, boolean refusable, CompletableFuture<Long> request) {
        /** An error must say so, if the ballot may count all the same. */
        boolean mayCount() {
            String error = request.handle((generation, e) -> e == null ? "" : e.getMessage())
                    .getNow("");
            return !refusable && (error.isEmpty() || (error.contains("may") && error.contains("count")));
        }

        @Override
        public String toString() {
            return choice + " in " + vote + " " + copies;
        }

        String voter() {
            return copies.writer.name();
        }
    }

    private final RunContext context;
    private final List<Ballot> ballots = new ArrayList<>();

    BallotWorkload(RunContext context) {
        this.context = context;
    }

    @Override
    public void act(SimulatedHost host) {
        String vote = context.any(VOTES);
        if (context.random.nextInt(4) > 0) {
            cast(host, vote);
            return;
        }
        long beganAt = context.cluster.now();
        context.submit(host, "tally " + vote, tally(host, vote), counted -> {
            check(vote, counted, context.durability.reach(host, beganAt), beganAt);
        });
    }

    @Override
    public void verify(List<SimulatedHost> group) {
        ballots.forEach(ballot -> context.counts.count(Check.BALLOT_KEPT, mustCount(ballot, group)));
        for (String vote : ballots.stream().map(Ballot::vote).distinct().toList()) {
            check(vote, context.cluster.await(tally(context.any(group), vote)), group, Long.MAX_VALUE);
        }
    }

    private void cast(SimulatedHost host, String vote) {
        List<Ballot> earlier = castBy(host.name(), vote).toList();
        String choice = earlier.isEmpty() || context.random.nextInt(4) == 0
                ? context.any(List.of("yes", "no"))
                : earlier.get(0).choice;
        boolean refusable =
                earlier.stream().anyMatch(ballot -> !ballot.choice.equals(choice) && mustCount(ballot, List.of(host)));
        RoundOptions terms = new RoundOptions(context.random.nextInt(2), RETENTION_MILLIS);
        CompletableFuture<Long> request = context.at(host).votes().vote(vote, choice, 1, terms);
        Copies copies = earlier.stream().anyMatch(ballot -> ballot.choice.equals(choice))
                ? context.durability.trackRepeat(host, Copies.Spread.TWO_HOSTS, request)
                : context.durability.track(host, Copies.Spread.TWO_HOSTS, request);
        ballots.add(new Ballot(vote, choice, copies, refusable, request));
        context.submit(host, "vote " + choice + " in " + vote, request, generation -> {
            context.require(generation == 1, () -> "the vote " + vote + " began generation " + generation);
            context.require(!refusable, () -> host + " changed its ballot to " + choice + " after " + earlier);
        });
    }

    /** The choices by voter. A vote that no host in reach has heard of has none. */
    private CompletableFuture<Map<String, String>> tally(SimulatedHost host, String vote) {
        TallyRules tallyRules = new TallyRules(context.plan.certified() && context.random.nextBoolean(), 0);
        return context.at(host)
                .votes()
                .tally(vote, 1, Quorum.NONE, tallyRules, 0)
                .handle((count, error) -> {
                    if (error instanceof OrreryException refusal && refusal.kind() == OrreryException.Kind.NOT_FOUND) {
                        return Map.of();
                    } else if (error != null) {
                        throw new CompletionException(error);
                    }
                    Map<String, String> counted = new TreeMap<>();
                    for (VoteCount.Choice choice : count.choices()) {
                        choice.voters()
                                .forEach(voter -> context.require(
                                        counted.put(voter, choice.choice()) == null,
                                        () -> voter + " counts twice in " + count));
                        context.require(
                                choice.weight() == choice.voters().size(), () -> "a weight is wrong in " + count);
                    }
                    return counted;
                });
    }

    private void check(String vote, Map<String, String> counted, List<SimulatedHost> reach, long beganAt) {
        counted.forEach((voter, choice) -> context.require(
                castBy(voter, vote).anyMatch(ballot -> ballot.choice.equals(choice) && ballot.mayCount()),
                () -> "the vote " + vote + " counts " + choice + " for " + voter
                        + ", which never cast it or was refused"));
        for (Ballot ballot : ballots) {
            if (ballot.vote.equals(vote) && ballot.copies.wasAcknowledgedBefore(beganAt) && mustCount(ballot, reach)) {
                context.require(
                        ballot.choice.equals(counted.get(ballot.voter())),
                        () -> "a ballot is lost: " + ballot + " is not in " + counted);
            }
        }
    }

    /** A voter that may have cast two different ballots has spoilt both. */
    private boolean mustCount(Ballot ballot, List<SimulatedHost> reach) {
        return ballot.copies.isSurelyWithin(reach)
                && !context.revoked.contains(ballot.copies.writer)
                && castBy(ballot.voter(), ballot.vote)
                        .allMatch(other -> !other.mayCount() || other.choice.equals(ballot.choice));
    }

    private Stream<Ballot> castBy(String voter, String vote) {
        return ballots.stream()
                .filter(ballot -> ballot.vote.equals(vote) && ballot.voter().equals(voter));
    }
}
