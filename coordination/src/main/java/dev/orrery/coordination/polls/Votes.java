package dev.orrery.coordination.polls;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Quorum;
import dev.orrery.api.VoteCount;
import dev.orrery.base.Inputs;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.Responses;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.trust.Signer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Casts this host's ballots, and counts everyone's. */
public final class Votes {
    public static final long DEFAULT_RETENTION_MILLIS = 86_400_000;

    private static final int MAX_WARNINGS = 100;

    private final Scheduler scheduler;
    private final Membership membership;
    private final Signer signer;
    private final BallotClient ballotClient;
    private final BallotCollector ballotCollector;
    private final SignatureVerifier verifier;

    Votes(Services services, BallotClient ballotClient, BallotCollector ballotCollector, SignatureVerifier verifier) {
        this.scheduler = services.scheduler();
        this.membership = services.membership();
        this.signer = services.signer();
        this.verifier = verifier;
        this.ballotClient = ballotClient;
        this.ballotCollector = ballotCollector;
    }

    /** Completes with the generation, once this host and another, if there is one, have stored the ballot. */
    public CompletableFuture<Long> vote(String name, String choice, long weight, RoundOptions options) {
        Inputs.within(choice.getBytes(UTF_8).length, 1, Ballot.MAX_CHOICE_BYTES, "the length of a choice in bytes");
        Ballot ballot =
                new Ballot(membership.self(), "", choice, Inputs.within(weight, 1, Ballot.MAX_WEIGHT, "the weight"));
        CompletableFuture<Long> done = new CompletableFuture<>();
        ballotClient.submit(PollId.vote(name), options, 0, ballot, done, round -> done.complete(round.generation));
        return done;
    }

    /**
     * Counts a generation, or given 0 the latest, and again until a choice wins or the wait is over. Any thread may cancel
     * the result.
     */
    public CompletableFuture<VoteCount> tally(
            String name, long generation, Quorum quorum, TallyRules tallyRules, long waitMillis) {
        Inputs.within(generation, 0, RoundOptions.MAX_GENERATION, "the generation");
        Inputs.within(waitMillis, 0, RoundOptions.MAX_RETENTION_MILLIS, "the wait in milliseconds");
        if (waitMillis > 0 && quorum.weight() == 0) {
            throw new OrreryException(BAD_INPUT, "to wait for a vote, state its quorum or its electorate");
        }
        if (tallyRules.verify() && !signer.certified()) {
            throw new OrreryException(
                    CONFLICT,
                    "ballots are signed only in a cluster that has an authority, and this one has none, so there is"
                            + " nothing to verify; `orrery ca init` makes one");
        }
        VoteCounter counter = new VoteCounter(PollId.vote(name), generation, quorum, tallyRules);
        scheduler.soon(() ->
                counter.count(scheduler.now() + waitMillis, membership.timing().stepMillis()));
        return counter.done;
    }

    private final class VoteCounter {
        final CompletableFuture<VoteCount> done = new CompletableFuture<>();
        private final PollId subject;
        private final Quorum quorum;
        private final TallyRules tallyRules;

        /** They are kept from one count to the next, so that no signature is checked twice. */
        private final NavigableMap<Long, PollRound> rounds = new TreeMap<>();

        private long generation;

        VoteCounter(PollId subject, long generation, Quorum quorum, TallyRules tallyRules) {
            this.tallyRules = tallyRules;
            this.subject = subject;
            this.generation = generation;
            this.quorum = quorum;
        }

        void count(long deadline, long pauseMillis) {
            ballotCollector.collect(subject, generation, (parts, responses) -> {
                Consumer<SignatureVerifier.Verdict> then =
                        verdict -> conclude(verdict, responses, deadline, pauseMillis);
                if (tallyRules.verify()) {
                    verifier.examine(parts, (unused, number) -> rounds.get(number), then);
                } else {
                    then.accept(new SignatureVerifier.Verdict(parts, Set.of()));
                }
            });
        }

        private void conclude(SignatureVerifier.Verdict verdict, Responses responses, long deadline, long pauseMillis) {
            long left = deadline - scheduler.now();
            try {
                VoteCount count = count(verdict, responses);
                if (count == null && left <= 0) {
                    throw unknown(responses, verdict.forged());
                }
                if (count != null && (count.winner().isPresent() || left <= 0)) {
                    done.complete(count);
                }
            } catch (OrreryException refusal) {
                done.completeExceptionally(refusal);
            }
            if (!done.isDone()) {
                long next = Math.min(membership.timing().repeatMillis(), pauseMillis * 3 / 2 + 1);
                scheduler.after(Math.min(left, pauseMillis), () -> count(deadline, next));
            }
        }

        /** Null if nobody has voted. */
        private @Nullable VoteCount count(SignatureVerifier.Verdict verdict, Responses responses) {
            OrreryException error = responses.error();
            if (error != null) {
                throw error;
            }
            long now = scheduler.now();
            for (RoundPart part : verdict.genuine()) {
                rounds.computeIfAbsent(part.generation(), unused -> new PollRound(part))
                        .merge(part, Time.LONG_AGO);
            }
            generation = generation == 0 && !rounds.isEmpty() ? rounds.lastKey() : generation;
            PollRound round = BallotCollector.find(rounds, generation, now).orElse(null);
            if (round == null) {
                return null;
            }
            if (!round.isLive(now)) {
                throw subject.expired(generation);
            }
            List<VoteCount.Choice> choices = choices(round);

            return new VoteCount(
                    subject.name(),
                    generation,
                    choices,
                    winner(choices),
                    tallyRules.verify(),
                    warnings(round, verdict.forged()),
                    round.millisLeft(now),
                    responses.coverage());
        }

        private List<String> warnings(PollRound round, Set<String> forged) {
            List<String> warnings = new ArrayList<>();
            for (List<Ballot> cast : round.ballotsByVoter()) {
                Ballot ballot = cast.get(0);
                String heavy = ballot.host() + " gave its ballot the weight " + ballot.weight();
                if (cast.size() > 1) {
                    warnings.add(ballot.host() + " cast two different ballots, so neither counts");
                } else if (!tallyRules.allows(ballot)) {
                    warnings.add(heavy + ", so it does not count");
                } else if (tallyRules.verify() && tallyRules.maxWeight() == 0 && ballot.weight() > 1) {
                    warnings.add(heavy + ", which is its own choice; --max-weight sets a limit");
                }
            }
            forged.forEach(host -> warnings.add(forgery(host)));
            if (warnings.size() > MAX_WARNINGS) {
                String more = "and " + (warnings.size() - MAX_WARNINGS) + " more such ballots";
                return Stream.concat(warnings.stream().limit(MAX_WARNINGS), Stream.of(more))
                        .toList();
            }
            return List.copyOf(warnings);
        }

        private static String forgery(String host) {
            return "a ballot in the name of " + host
                    + " is forged, or its certificate is revoked, so it does not count";
        }

        private List<VoteCount.Choice> choices(PollRound round) {
            Map<String, List<Ballot>> byChoice = round.ballotsByVoter().stream()
                    .filter(cast -> cast.size() == 1)
                    .map(cast -> cast.get(0))
                    .filter(tallyRules::allows)
                    .collect(Collectors.groupingBy(Ballot::choice, TreeMap::new, Collectors.toList()));
            return byChoice.entrySet().stream()
                    .map(entry -> new VoteCount.Choice(
                            entry.getKey(),
                            entry.getValue().stream().mapToLong(Ballot::weight).sum(),
                            entry.getValue().stream().map(Ballot::host).toList()))
                    .sorted(Comparator.comparingLong(VoteCount.Choice::weight).reversed())
                    .toList();
        }

        private Optional<String> winner(List<VoteCount.Choice> choices) {
            long cast = choices.stream().mapToLong(VoteCount.Choice::weight).sum();
            if (quorum.electorate() > 0 && cast > quorum.electorate()) {
                throw new OrreryException(
                        CONFLICT,
                        "the ballots in " + subject + " weigh " + cast + ", more than the stated electorate of "
                                + quorum.electorate());
            }
            List<String> winners = choices.stream()
                    .filter(choice -> quorum.weight() > 0 && choice.weight() >= quorum.weight())
                    .map(VoteCount.Choice::choice)
                    .toList();
            if (winners.size() > 1) {
                throw new OrreryException(
                        CONFLICT,
                        "both '" + winners.get(0) + "' and '" + winners.get(1) + "' have the quorum of "
                                + quorum.weight() + " in " + subject
                                + "; a quorum must be more than half of the electorate");
            }
            return winners.stream().findFirst();
        }

        private OrreryException unknown(Responses responses, Set<String> forged) {
            boolean whole = responses.missing().isEmpty() && responses.failed() == 0;
            return new OrreryException(
                    NOT_FOUND,
                    (whole ? "no host has" : "no host that can be reached has") + " a ballot in "
                            + (generation == 0 ? "" : "generation " + generation + " of ") + subject
                            + forged.stream()
                                    .limit(1)
                                    .map(host -> "; " + forgery(host))
                                    .collect(Collectors.joining()));
        }
    }
}
