package dev.orrery.coordination.polls;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Platform;
import dev.orrery.protocol.services.Rpc;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Records the ballots that hosts bring, and tells a barrier's waiters when it is full. */
final class BallotCoordinator {
    /** How long a census is relied on, unless the hub moves or hosts return first. */
    private static final long CENSUS_MILLIS = 60_000;

    /** The same for one that some live hosts did not answer. */
    private static final long PARTIAL_CENSUS_MILLIS = 3_000;

    private static final long WAITER_MILLIS = 5 * BallotRequest.REPEAT_MILLIS;

    /** More waiters than this are released by one message down the tree. */
    private static final int MAX_TOLD_SINGLY = 128;

    /** There each message crosses many hops, which one message down the tree crosses once. */
    private static final int MAX_TOLD_SINGLY_IN_MESH = 8;

    private record Question(PollId subject, long generation) {}

    private record Waiter(Submission submission, long untilMillis) {}

    private final Platform platform;
    private final Rpc rpc;
    private final BallotStore ballotStore;
    private final Replicator replicator;
    private final BallotCollector ballotCollector;
    private final SignatureVerifier verifier;
    private final Lobby lobby;

    /** The generation from which the ledger is known to hold all that the fleet did. */
    private final Map<PollId, Long> informedFrom = new HashMap<>(2);

    private final Map<Question, Map<Rpc.Caller, Submission>> awaitingCensus = new HashMap<>(2);
    private final Map<PollRound, Map<Rpc.Caller, Waiter>> waiters = new HashMap<>(2);
    private String hub = "";
    private long hostsAlive;

    BallotCoordinator(
            Platform platform,
            BallotStore ballotStore,
            Replicator replicator,
            BallotCollector ballotCollector,
            SignatureVerifier verifier) {
        this.verifier = verifier;
        this.lobby = new Lobby(platform);
        this.platform = platform;
        this.rpc = platform.services().rpc();
        this.ballotStore = ballotStore;
        this.replicator = replicator;
        this.ballotCollector = ballotCollector;
        ballotStore.listen((round, news, source) -> changed(round));
        platform.observe(() -> {
            if (!informedFrom.isEmpty()) {
                long alive = platform.headcount().alive();
                if (alive > hostsAlive || !platform.hub().equals(hub)) {
                    informedFrom.clear();
                }
                hostsAlive = alive;
            }
        });
    }

    void receive(Rpc.Caller caller, ByteReader in) {
        String sender = caller.host();
        BallotRequest request = BallotRequest.read(in, platform.now());
        if (!request.ballot().host().equals(sender)) {
            throw new MalformedException(sender + " brought another host's ballot");
        }
        if (!request.subject().allowsCount(request.count())) {
            throw new MalformedException("a count breaks the rules of " + request.subject());
        }
        if (!verifier.isSwamped() && ballotStore.isPlausible(Math.max(request.generation(), request.passed()))) {
            ballotStore.admit(request.known(), Source.self(platform), () -> examine(new Submission(caller, request)));
        }
    }

    /** A ballot is signed for one generation, so one that names none is only a question. */
    private void examine(Submission submission) {
        BallotRequest request = submission.request();
        long generation = request.generation();
        List<Extract> signed = generation == 0 ? List.of() : List.of(request.extract(generation, platform.now()));
        verifier.examine(signed, ballotStore::round, verdict -> {
            if (verdict.forged().isEmpty()) {
                consider(submission);
            } else {
                refuse(
                        submission,
                        new OrreryException(UNAVAILABLE, platform.name() + " does not accept the ballot's signature"));
            }
        });
    }

    private void consider(Submission submission) {
        BallotRequest request = submission.request();
        Long from = informedFrom.get(request.subject());
        if (from != null && (request.generation() == 0 || request.generation() >= from)) {
            decide(submission);
        } else {
            inform(new Question(request.subject(), request.generation()), submission);
        }
    }

    private void inform(Question question, Submission submission) {
        Map<Rpc.Caller, Submission> queue = awaitingCensus.computeIfAbsent(question, unused -> new LinkedHashMap<>());
        boolean first = queue.isEmpty();
        queue.put(submission.caller(), submission);
        if (!first) {
            return;
        }
        PollId subject = question.subject;
        ballotCollector.take(subject, question.generation, (extracts, responses) -> {
            OrreryException error = responses.error();
            if (error != null) {
                awaitingCensus.remove(question);
                queue.values().forEach(waiting -> refuse(waiting, error));
                return;
            }
            ballotStore.admit(extracts, Source.self(platform), () -> {
                awaitingCensus.remove(question);
                NavigableMap<Long, PollRound> rounds = ballotStore.rounds(subject);
                hub = platform.hub();
                hostsAlive = informedFrom.isEmpty() ? platform.headcount().alive() : hostsAlive;
                if (informedFrom.putIfAbsent(subject, rounds.isEmpty() ? 0 : rounds.lastKey()) == null) {
                    platform.after(
                            responses.missing().isEmpty() ? CENSUS_MILLIS : PARTIAL_CENSUS_MILLIS,
                            () -> informedFrom.remove(subject));
                }
                queue.values().forEach(this::decide);
            });
        });
    }

    private void decide(Submission submission) {
        BallotRequest request = submission.request();
        long generation = request.generation() > 0 ? request.generation() : current(request);
        PollRound round = ballotStore.round(request.subject(), generation);
        if (platform.isCutOff()
                && (round == null || round.ballotsOf(request.ballot().voter()).isEmpty())) {
            // It could not be copied, and might clash with a ballot that the fleet holds. The petition will come again.
            return;
        }
        if (request.generation() > 0 || !hasMissed(request, round)) {
            assign(submission, generation);
            return;
        }
        int waiting = lobby.enter(submission);
        if (waiting < request.count()) {
            answer(
                    submission,
                    BallotRequest.Ruling.MISSED,
                    out -> out.varint(generation).varint(waiting));
        } else {
            lobby.empty(request.subject()).forEach(guest -> assign(guest, generation + 1));
        }
    }

    private boolean hasMissed(BallotRequest request, @Nullable PollRound round) {
        return round != null
                && round.isReleased()
                && !request.hasArrivedAt(round)
                && (round.count() != request.count() || platform.now() - round.openedAt() >= request.lateMillis());
    }

    private void assign(Submission submission, long generation) {
        BallotRequest request = submission.request();
        if (request.generation() == 0 && (platform.certified() || generation != request.presumed())) {
            answer(submission, BallotRequest.Ruling.SIGN, out -> out.varint(generation));
            return;
        }
        try {
            PollRound round = record(request, generation);
            if (request.subject().isBarrier() && !round.isReleased()) {
                hold(round, submission);
            }
            confirm(round, submission);
        } catch (OrreryException refusal) {
            refuse(submission, refusal);
        }
    }

    private PollRound record(BallotRequest request, long generation) {
        long now = platform.now();
        PollId subject = request.subject();

        PollRound round = BallotCollector.find(ballotStore.rounds(subject), generation, now)
                .orElse(null);
        List<Ballot> ballot = List.of(request.ballot());
        if (round == null) {
            if (!ballotStore.makeRoom()) {
                throw new OrreryException(
                        UNAVAILABLE,
                        "the fleet holds its limit of " + BallotStore.MAX_ROUNDS
                                + " votes and barriers; give a shorter --retain");
            }
            return ballotStore.merge(request.extract(generation, now), Source.self(platform));
        }
        if (!round.isLive(now)) {
            throw subject.expired(generation);
        }
        if (round.count() != request.count()) {
            throw new OrreryException(
                    CONFLICT,
                    "generation " + generation + " of " + subject + " waits for " + round.count() + ", not "
                            + request.count() + "; give that --count, or --generation " + (generation + 1)
                            + " to start afresh");
        }
        for (Ballot cast : round.ballotsOf(request.ballot().voter())) {
            if (!subject.isBarrier() && !cast.agreesWith(request.ballot())) {
                throw new OrreryException(
                        CONFLICT,
                        cast.host() + " has voted '" + cast.choice() + "' with weight " + cast.weight()
                                + " in generation "
                                + generation + " of " + subject + ", and a ballot cannot be changed; --generation "
                                + (generation + 1) + " starts afresh");
            }
        }
        return ballotStore.merge(round.extract(ballot), Source.self(platform));
    }

    /** The latest generation, unless it expired or this waiter has passed it; but first one that it is still waiting at. */
    private long current(BallotRequest request) {
        long now = platform.now();
        NavigableMap<Long, PollRound> later =
                ballotStore.rounds(request.subject()).tailMap(request.passed(), false);
        if (later.isEmpty()) {
            return request.passed() + 1;
        }
        if (request.subject().isBarrier()) {
            for (PollRound round : later.descendingMap().values()) {
                boolean arrived = round.isReleased()
                        ? request.hasArrivedAt(round)
                        : !round.ballotsOf(request.ballot().voter()).isEmpty();
                if (round.isLive(now) && arrived) {
                    return round.generation;
                }
            }
        }
        PollRound latest = later.lastEntry().getValue();
        return latest.isLive(now) ? latest.generation : latest.generation + 1;
    }

    private void hold(PollRound round, Submission submission) {
        if (!waiters.containsKey(round)) {
            platform.after(WAITER_MILLIS, () -> dismissSilent(round));
        }
        waiters.computeIfAbsent(round, unused -> new LinkedHashMap<>())
                .put(submission.caller(), new Waiter(submission, platform.now() + WAITER_MILLIS));
    }

    private void dismissSilent(PollRound round) {
        Map<Rpc.Caller, Waiter> waiting = waiters.get(round);
        if (waiting != null) {
            waiting.values().removeIf(waiter -> waiter.untilMillis <= platform.now());
            if (waiting.isEmpty()) {
                waiters.remove(round);
            } else {
                platform.after(WAITER_MILLIS, () -> dismissSilent(round));
            }
        }
    }

    private void changed(PollRound round) {
        if (round.subject.isBarrier() && !round.isReleased()) {
            lobby.empty(round.subject).forEach(guest -> platform.soon(() -> decide(guest)));
        }
        release(round);
    }

    private void release(PollRound round) {
        Map<Rpc.Caller, Waiter> waiting = round.isReleased() ? waiters.remove(round) : null;
        if (waiting != null && waiting.size() <= (platform.isMesh() ? MAX_TOLD_SINGLY_IN_MESH : MAX_TOLD_SINGLY)) {
            waiting.values().forEach(waiter -> confirm(round, waiter.submission));
        } else if (waiting != null) {
            Extract extract = round.extract(List.of());
            // A waiter that this misses hears when it next repeats its petition.
            replicator.store("", error -> {
                if (error == null) {
                    ByteWriter out = new ByteWriter().fixed64(platform.run());
                    extract.write(out, platform.now());
                    platform.ask(Audience.EVERYONE, BallotRequest.RELEASE_TOPIC, out.toByteArray(), unused -> {});
                }
            });
        }
    }

    /** Says only what is on a disk, besides the voter's, by the time that it is said. */
    private void confirm(PollRound round, Submission submission) {
        Extract extract = round.extract(List.of());
        replicator.store(submission.request().ballot().host(), error -> {
            if (error == null) {
                answer(
                        submission,
                        BallotRequest.Ruling.RECORDED,
                        out -> extract.write(out.fixed64(platform.run()), platform.now()));
            } else {
                refuse(
                        submission,
                        new OrreryException(UNAVAILABLE, platform.name() + " cannot store ballots: " + error));
            }
        });
    }

    private void refuse(Submission submission, OrreryException refusal) {
        answer(
                submission,
                BallotRequest.Ruling.REFUSED,
                out -> out.varint(refusal.kind().ordinal()).text(String.valueOf(refusal.getMessage())));
    }

    private void answer(Submission submission, BallotRequest.Ruling ruling, Consumer<ByteWriter> content) {
        rpc.reply(submission.caller(), out -> content.accept(out.varint(ruling.ordinal())));
    }
}
