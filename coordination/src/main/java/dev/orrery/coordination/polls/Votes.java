package dev.orrery.coordination.polls;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.protocol.OrreryException.Kind.CONFLICT;
import static dev.orrery.protocol.OrreryException.Kind.NOT_FOUND;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.coordination.support.Inputs;
import dev.orrery.protocol.OrreryException;
import dev.orrery.protocol.Platform;
import dev.orrery.protocol.Responses;
import dev.orrery.protocol.support.Time;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Casts this host's ballots, and counts everyone's. */
public final class Votes {
    public static final long DEFAULT_RETENTION_MILLIS = 86_400_000;

    private static final int MAX_CHOICE_BYTES = 256;
    private static final long FIRST_RECOUNT_MILLIS = 25;
    private static final long MAX_RECOUNT_MILLIS = 1_000;

    private final Platform platform;
    private final Petitioner petitioner;
    private final Census census;

    Votes(Platform platform, Petitioner petitioner, Census census) {
        this.platform = platform;
        this.petitioner = petitioner;
        this.census = census;
    }

    /** Completes with the generation, once this host and another, if there is one, have stored the ballot. */
    public CompletableFuture<Long> vote(String name, String choice, long weight, Terms terms) {
        Inputs.within(choice.getBytes(UTF_8).length, 1, MAX_CHOICE_BYTES, "the length of a choice in bytes");
        Ballot ballot =
                new Ballot(platform.name(), "", choice, Inputs.within(weight, 1, Ballot.MAX_WEIGHT, "the weight"), "");
        CompletableFuture<Long> done = new CompletableFuture<>();
        petitioner.bring(Subject.vote(name), terms, 0, ballot, done, round -> done.complete(round.generation));
        return done;
    }

    /**
     * Counts a generation, or given 0 the latest, and again until a choice wins or the wait is over. Any thread may cancel
     * the result.
     */
    public CompletableFuture<VoteCount> tally(String name, long generation, Quorum quorum, long waitMillis) {
        Inputs.within(generation, 0, Terms.MAX_GENERATION, "the generation");
        Inputs.within(waitMillis, 0, Terms.MAX_RETENTION_MILLIS, "the wait in milliseconds");
        if (waitMillis > 0 && quorum.weight() == 0) {
            throw new OrreryException(BAD_INPUT, "to wait for a vote, state its quorum or its electorate");
        }
        Counting counting = new Counting(Subject.vote(name), generation, quorum);
        platform.soon(() -> counting.count(platform.now() + waitMillis, FIRST_RECOUNT_MILLIS));
        return counting.done;
    }

    private final class Counting {
        final CompletableFuture<VoteCount> done = new CompletableFuture<>();
        private final Subject subject;
        private final Quorum quorum;
        private long generation;

        Counting(Subject subject, long generation, Quorum quorum) {
            this.subject = subject;
            this.generation = generation;
            this.quorum = quorum;
        }

        void count(long deadline, long pauseMillis) {
            census.take(subject, generation, (extracts, responses) -> {
                long left = deadline - platform.now();
                try {
                    VoteCount count = count(extracts, responses);
                    if (count == null && left <= 0) {
                        throw unknown(responses);
                    }
                    if (count != null && (count.winner().isPresent() || left <= 0)) {
                        done.complete(count);
                    }
                } catch (OrreryException refusal) {
                    done.completeExceptionally(refusal);
                }
                if (!done.isDone()) {
                    long next = Math.min(MAX_RECOUNT_MILLIS, pauseMillis * 3 / 2);
                    platform.after(Math.min(left, pauseMillis), () -> count(deadline, next));
                }
            });
        }

        /** Null if nobody has voted. */
        private @Nullable VoteCount count(List<Extract> extracts, Responses responses) {
            OrreryException error = responses.error();
            if (error != null) {
                throw error;
            }
            long now = platform.now();
            NavigableMap<Long, Round> rounds = new TreeMap<>();
            for (Extract extract : extracts) {
                rounds.computeIfAbsent(extract.generation(), unused -> new Round(extract))
                        .merge(extract, Time.LONG_AGO);
            }
            generation = generation == 0 && !rounds.isEmpty() ? rounds.lastKey() : generation;
            Round round = Census.find(rounds, generation, now).orElse(null);
            if (round == null) {
                return null;
            }
            if (!round.isLive(now)) {
                throw subject.expired(generation);
            }
            List<VoteCount.Choice> choices = choices(round);
            List<String> spoiled = round.ballotsByVoter().stream()
                    .filter(cast -> cast.size() > 1)
                    .map(cast -> cast.get(0).host())
                    .toList();
            return new VoteCount(
                    subject.name(),
                    generation,
                    choices,
                    winner(choices),
                    spoiled,
                    round.millisLeft(now),
                    responses.hosts(),
                    responses.missing(),
                    responses.failed());
        }

        private static List<VoteCount.Choice> choices(Round round) {
            Map<String, List<Ballot>> byChoice = round.ballotsByVoter().stream()
                    .filter(cast -> cast.size() == 1)
                    .map(cast -> cast.get(0))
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

        private OrreryException unknown(Responses responses) {
            boolean whole = responses.missing().isEmpty() && responses.failed() == 0;
            return new OrreryException(
                    NOT_FOUND,
                    (whole ? "no host has" : "no host that can be reached has") + " a ballot in "
                            + (generation == 0 ? "" : "generation " + generation + " of ") + subject);
        }
    }
}
