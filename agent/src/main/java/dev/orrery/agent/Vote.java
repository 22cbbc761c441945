package dev.orrery.agent;

import static java.util.Objects.requireNonNull;

import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.agent.internal.services.CoordinationService;
import dev.orrery.api.Quorum;
import dev.orrery.api.VoteCount;
import dev.orrery.coordination.Coordination;
import dev.orrery.coordination.polls.RoundOptions;
import dev.orrery.coordination.polls.TallyRules;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A vote in which each host has one ballot. Its settings return a changed copy. */
public final class Vote {
    private final CoordinationService service;
    private final String name;
    private final RoundOptions options;
    private final TallyRules tallyRules;

    Vote(CoordinationService service, String name, RoundOptions options, TallyRules tallyRules) {
        this.service = service;
        this.name = requireNonNull(name);
        this.options = options;
        this.tallyRules = tallyRules;
    }

    /** One use of the name. The default, 0, is the latest; for a ballot, the next if the latest has expired. */
    public Vote generation(long generation) {
        return new Vote(service, name, new RoundOptions(generation, options.retentionMillis()), tallyRules);
    }

    /** How long the generation is kept, if this host's ballot is its first. The default is a day. */
    public Vote retain(Duration time) {
        return new Vote(service, name, new RoundOptions(options.generation(), MonotonicClock.millis(time)), tallyRules);
    }

    /** Makes a tally check every ballot's signature. That is refused in a cluster with no authority. */
    public Vote verified() {
        return new Vote(service, name, options, new TallyRules(true, tallyRules.maxWeight()));
    }

    /** Makes a tally leave out heavier ballots, since a host chooses its own weight. The default, 0, is no limit. */
    public Vote maxWeight(long weight) {
        return new Vote(service, name, options, new TallyRules(tallyRules.verify(), weight));
    }

    public long cast(String choice) {
        return cast(choice, 1);
    }

    /** Returns the generation, once two hosts have stored the ballot. Repeating it is harmless; changing it is refused. */
    public long cast(String choice, long weight) {
        requireNonNull(choice);
        return service.ask(coordination -> coordination.votes().vote(name, choice, weight, options));
    }

    /** Asks every host for the ballots that it holds. */
    public VoteCount tally(Quorum quorum) {
        return tally(quorum, Duration.ZERO);
    }

    /** The same, repeated until a choice has the quorum or the time is up. */
    public VoteCount tally(Quorum quorum, Duration wait) {
        return service.ask(counting(quorum, wait));
    }

    public CompletableFuture<VoteCount> tallyAsync(Quorum quorum, Duration wait) {
        return service.submit(counting(quorum, wait));
    }

    private Function<Coordination, CompletableFuture<VoteCount>> counting(Quorum quorum, Duration wait) {
        requireNonNull(quorum);
        long waitMillis = MonotonicClock.millis(wait);
        return coordination -> coordination.votes().tally(name, options.generation(), quorum, tallyRules, waitMillis);
    }
}
