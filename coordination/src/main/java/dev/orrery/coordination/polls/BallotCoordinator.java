package dev.orrery.coordination.polls;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Scheduler;
import dev.orrery.coordination.codes.ApiCodes;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Broadcast;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.Rpc;
import dev.orrery.protocol.services.ServiceTiming;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.trust.Signer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs on the hub. It records the ballots that hosts send, and tells a barrier's waiters when it is full. */
final class BallotCoordinator {

    /** More waiters than this are released by one broadcast. */
    private static final int MAX_TOLD_SINGLY = 128;

    /** The same where hosts reach only their neighbours, so that each single message crosses many hops. */
    private static final int MAX_TOLD_SINGLY_BY_RELAY = 8;

    private static final int COMPLETE_BYTES = 384;

    private record RoundId(PollId subject, long generation) {}

    private record Complete(long generation, long untilMillis) {}

    private final Scheduler scheduler;
    private final Membership membership;
    private final Broadcast broadcast;
    private final Signer signer;
    private final Rpc rpc;
    private final BallotStore ballotStore;
    private final Replicator replicator;
    private final BallotCollector ballotCollector;
    private final SignatureVerifier verifier;
    /**
     * Newcomers to a barrier that opened some time ago. Such a host may be very late, or the first of a new use. Letting it
     * pass would be too early in the second case, and counting it toward the next generation would open that too early in
     * the first. So it counts only while it waits, until another begins that generation or enough wait to fill it.
     */
    private final WaitingRequests<PollId> latecomers;

    /** By name, the generation from which this host is known to hold all the ballots that the fleet has. */
    private final ExpiringMap<PollId, Complete> completeFrom;

    private final Map<RoundId, Map<Rpc.Caller, Submission>> awaitingCollection = new HashMap<>(2);
    private final WaitingRequests<PollRound> waiters;
    private String hub = "";
    private long hostsAlive;

    BallotCoordinator(
            Services services,
            BallotStore ballotStore,
            Replicator replicator,
            BallotCollector ballotCollector,
            SignatureVerifier verifier) {
        this.scheduler = services.scheduler();
        this.membership = services.membership();
        this.broadcast = services.broadcast();
        this.signer = services.signer();
        this.verifier = verifier;
        this.completeFrom = ExpiringMap.within(
                services.context().config.hostMemory().caches(),
                scheduler.time(),
                ServiceTiming.MEMORY_MILLIS,
                complete -> COMPLETE_BYTES);

        this.latecomers = new WaitingRequests<>(
                scheduler.time(),
                2 * ServiceTiming.KEEP_ALIVE_MILLIS,
                late -> late.request().ballot().voter());
        this.waiters = new WaitingRequests<>(scheduler.time(), 5 * ServiceTiming.KEEP_ALIVE_MILLIS, Submission::caller);
        this.rpc = services.rpc();
        this.ballotStore = ballotStore;
        this.replicator = replicator;
        this.ballotCollector = ballotCollector;
        ballotStore.listen((round, news, source) -> changed(round));
        membership.onChange(() -> {
            if (completeFrom.size() > 0) {
                long alive = membership.countAlive();
                if (alive > hostsAlive || !membership.hub().equals(hub)) {
                    completeFrom.removeIf((subject, complete) -> true);
                }
                hostsAlive = alive;
            }
        });
    }

    void receive(Rpc.Caller caller, ByteReader in) {
        String sender = caller.host();
        BallotRequest request = BallotRequest.read(in, scheduler.now());
        if (!request.ballot().host().equals(sender)) {
            throw new MalformedException(sender + " brought another host's ballot");
        }
        if (!request.subject().allowsCount(request.count())) {
            throw new MalformedException("a count breaks the rules of " + request.subject());
        }
        if (!verifier.isOverloaded() && ballotStore.isPlausible(Math.max(request.generation(), request.passed()))) {
            ballotStore.admit(
                    request.known(), HostRun.self(membership), () -> examine(new Submission(caller, request)));
        }
    }

    /** A ballot is signed for one generation, so a request that names none has no signature to check yet. */
    private void examine(Submission submission) {
        BallotRequest request = submission.request();
        long generation = request.generation();
        List<RoundPart> signed = generation == 0 ? List.of() : List.of(request.part(generation, scheduler.now()));
        verifier.examine(signed, ballotStore::round, verdict -> {
            if (verdict.forged().isEmpty()) {
                consider(submission);
            } else {
                refuse(
                        submission,
                        new OrreryException(
                                UNAVAILABLE, membership.self() + " does not accept the ballot's signature"));
            }
        });
    }

    private void consider(Submission submission) {
        BallotRequest request = submission.request();
        Complete from = complete(request.subject());
        if (from != null && (request.generation() == 0 || request.generation() >= from.generation)) {
            decide(submission);
        } else {
            collect(new RoundId(request.subject(), request.generation()), submission);
        }
    }

    private @Nullable Complete complete(PollId subject) {
        Complete complete = completeFrom.get(subject);
        return complete != null && scheduler.now() < complete.untilMillis ? complete : null;
    }

    private void collect(RoundId wanted, Submission submission) {
        Map<Rpc.Caller, Submission> queue = awaitingCollection.computeIfAbsent(wanted, unused -> new LinkedHashMap<>());
        boolean first = queue.isEmpty();
        queue.put(submission.caller(), submission);
        if (!first) {
            return;
        }
        PollId subject = wanted.subject;
        ballotCollector.collect(subject, wanted.generation, (parts, responses) -> {
            OrreryException error = responses.error();
            if (error != null) {
                awaitingCollection.remove(wanted);
                queue.values().forEach(waiting -> refuse(waiting, error));
                return;
            }
            ballotStore.admit(parts, HostRun.self(membership), () -> {
                awaitingCollection.remove(wanted);
                NavigableMap<Long, PollRound> rounds = ballotStore.rounds(subject);
                hub = membership.hub();
                hostsAlive = completeFrom.size() == 0 ? membership.countAlive() : hostsAlive;
                if (complete(subject) == null) {
                    // They count as complete for this long, unless the hub moves or hosts return first.
                    long millis = responses.missing().isEmpty()
                            ? ServiceTiming.MEMORY_MILLIS
                            : membership.timing().spreadMillis();
                    completeFrom.put(
                            subject, new Complete(rounds.isEmpty() ? 0 : rounds.lastKey(), scheduler.now() + millis));
                }
                queue.values().forEach(this::decide);
            });
        });
    }

    private void decide(Submission submission) {
        BallotRequest request = submission.request();
        long generation = request.generation() > 0 ? request.generation() : current(request);
        PollRound round = ballotStore.round(request.subject(), generation);
        if (membership.isIsolated()
                && (round == null || round.ballotsOf(request.ballot().voter()).isEmpty())) {
            // It could not be copied, and might clash with a ballot that the fleet holds. The request will come again.
            return;
        }
        if (request.generation() > 0 || !hasMissed(request, round)) {
            assign(submission, generation);
            return;
        }
        int waiting = latecomers.add(request.subject(), submission);
        if (waiting < request.count()) {
            answer(
                    submission,
                    BallotRequest.Ruling.MISSED,
                    out -> out.varint(generation).varint(waiting));
        } else {
            latecomers.removeAll(request.subject()).forEach(latecomer -> assign(latecomer, generation + 1));
        }
    }

    private boolean hasMissed(BallotRequest request, @Nullable PollRound round) {
        return round != null
                && round.isReleased()
                && !request.hasArrivedAt(round)
                && (round.count() != request.count() || scheduler.now() - round.openedAt() >= request.lateMillis());
    }

    private void assign(Submission submission, long generation) {
        BallotRequest request = submission.request();
        if (request.generation() == 0 && (signer.certified() || generation != request.presumed())) {
            answer(submission, BallotRequest.Ruling.SIGN, out -> out.varint(generation));
            return;
        }
        try {
            PollRound round = record(request, generation);
            if (request.subject().isBarrier() && !round.isReleased()) {
                waiters.add(round, submission);
            }
            confirm(round, submission);
        } catch (OrreryException refusal) {
            refuse(submission, refusal);
        }
    }

    private PollRound record(BallotRequest request, long generation) {
        long now = scheduler.now();
        PollId subject = request.subject();

        PollRound round = BallotCollector.find(ballotStore.rounds(subject), generation, now)
                .orElse(null);
        List<Ballot> ballot = List.of(request.ballot());
        if (round == null) {
            ballotStore.requireRoom(subject, request.ballot(), true);
            return ballotStore.merge(request.part(generation, now), HostRun.self(membership));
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
        if (!round.holds(request.ballot())) {
            ballotStore.requireRoom(subject, request.ballot(), false);
        }
        return ballotStore.merge(round.part(ballot), HostRun.self(membership));
    }

    /** The latest generation, unless it expired or this waiter has passed it; but first one that it is still waiting at. */
    private long current(BallotRequest request) {
        long now = scheduler.now();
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

    private void changed(PollRound round) {
        if (round.subject.isBarrier() && !round.isReleased()) {
            latecomers.removeAll(round.subject).forEach(latecomer -> scheduler.soon(() -> decide(latecomer)));
        }
        release(round);
    }

    private void release(PollRound round) {
        List<Submission> waiting = round.isReleased() ? waiters.removeAll(round) : List.of();
        if (waiting.size() <= (membership.reachesAllDirectly() ? MAX_TOLD_SINGLY : MAX_TOLD_SINGLY_BY_RELAY)) {
            waiting.forEach(waiter -> confirm(round, waiter));
        } else {
            RoundPart part = round.part(List.of());
            // A waiter that this misses hears when it next repeats its request.
            replicator.store("", error -> {
                if (error == null) {
                    ByteWriter out = new ByteWriter().fixed64(membership.run());
                    part.write(out, scheduler.now());
                    broadcast.ask(Audience.EVERYONE, BallotRequest.RELEASE_TOPIC, out.toByteArray(), unused -> {});
                }
            });
        }
    }

    /** Answers only once the round is on a disk other than the voter's. */
    private void confirm(PollRound round, Submission submission) {
        RoundPart part = round.part(List.of());
        replicator.store(submission.request().ballot().host(), error -> {
            if (error == null) {
                answer(
                        submission,
                        BallotRequest.Ruling.RECORDED,
                        out -> part.write(out.fixed64(membership.run()), scheduler.now()));
            } else {
                refuse(
                        submission,
                        new OrreryException(UNAVAILABLE, membership.self() + " cannot store ballots: " + error));
            }
        });
    }

    private void refuse(Submission submission, OrreryException refusal) {
        answer(
                submission,
                BallotRequest.Ruling.REFUSED,
                out -> ApiCodes.ERROR.write(refusal.kind(), out).text(String.valueOf(refusal.getMessage())));
    }

    private void answer(Submission submission, BallotRequest.Ruling ruling, Consumer<ByteWriter> content) {
        rpc.reply(submission.caller(), out -> content.accept(BallotRequest.Ruling.CODES.write(ruling, out)));
    }
}
