package dev.orrery.coordination.polls;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.Scheduler;
import dev.orrery.coordination.codes.ApiCodes;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.Rpc;
import dev.orrery.protocol.services.RpcCall;
import dev.orrery.protocol.services.ServiceTiming;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.trust.Signer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Sends this host's ballots to the coordinator on the hub, again and again until it is told to stop. */
final class BallotClient {

    /**
     * Nobody waits for the record that a waiter has passed, so it is written this much later, after the waiter has run.
     */
    private static final long SAVE_DELAY_MILLIS = 80;

    private static final int MAX_OPEN = 4096;

    /** However long the failure timeout is, a caller hears within this time that the hub is silent. */
    private static final long MAX_PATIENCE_MILLIS = 30_000;

    /** Hears of a round, perhaps many times. */
    interface Listener {
        /** For how long it is worth waiting for a second host. */
        default long timeoutMillis(ServiceTiming timing) {
            return patienceMillis(timing);
        }

        /** Another host, if there is one, has stored the ballot. The round is as the coordinator last described it. */
        default void heard(PollRound round) {}

        /** That generation of a barrier opened without this waiter, and so many wait for the next to begin. */
        default void missed(long generation, long waiting) {}

        /** Both this host and another have stored the ballot; or this host alone, if the cluster has no other. */
        void stored(PollRound round);
    }

    private final Scheduler scheduler;
    private final Membership membership;
    private final Signer signer;
    private final Rpc rpc;
    private final BallotStore ballotStore;
    private final Replicator replicator;
    private final Set<PendingBallot> open = new LinkedHashSet<>(2);

    BallotClient(Services services, BallotStore ballotStore, Replicator replicator) {
        this.scheduler = services.scheduler();
        this.membership = services.membership();
        this.signer = services.signer();
        this.rpc = services.rpc();
        this.ballotStore = ballotStore;
        this.replicator = replicator;
        membership.onChange(() -> open.forEach(PendingBallot::followHub));
        services.broadcast().respondToSigned(BallotRequest.RELEASE_TOPIC, (coordinator, in) -> {
            HostRun source = new HostRun(coordinator, in.fixed64());
            RoundPart released = RoundPart.read(in, scheduler.now());
            open.forEach(pending -> pending.released(source, released));
            return null;
        });
    }

    private static long patienceMillis(ServiceTiming timing) {
        return Math.min(timing.failoverMillis(), MAX_PATIENCE_MILLIS);
    }

    /**
     * Keeps sending until {@code done} completes. This class completes it only with an error. Any thread may cancel it.
     */
    void submit(
            PollId subject,
            RoundOptions options,
            long count,
            Ballot ballot,
            CompletableFuture<?> done,
            Listener listener) {
        membership.requireJoined();
        if (open.size() >= MAX_OPEN) {
            throw new OrreryException(
                    UNAVAILABLE, "this host has its limit of " + MAX_OPEN + " ballots and waiters open");
        }
        if (!holdsBallotOf(subject, options.generation(), ballot.voter())) {
            // The hub may have a larger heap. Only it knows whether the round has begun.
            ballotStore.requireRoom(subject, ballot, false);
        }
        PendingBallot pending = new PendingBallot(subject, options, count, ballot, done, listener);
        open.add(pending);
        scheduler.soon(pending::begin);
    }

    /** Whether a request would only repeat a vote that this host holds. An arrival may begin another generation. */
    private boolean holdsBallotOf(PollId subject, long generation, String voter) {
        NavigableMap<Long, PollRound> rounds = ballotStore.rounds(subject);
        PollRound round = generation > 0 || rounds.isEmpty() || subject.isBarrier()
                ? rounds.get(generation)
                : rounds.lastEntry().getValue();
        return round != null
                && round.isLive(scheduler.now())
                && !round.ballotsOf(voter).isEmpty();
    }

    /** A ballot or an arrival, from when it is submitted until its future completes. */
    private final class PendingBallot {
        private final PollId subject;
        private final RoundOptions options;
        private final long count;
        private final CompletableFuture<?> done;
        private final Listener listener;
        private final RpcCall call =
                rpc.call(BallotRequest.METHOD, this::encode).onEachReply(this::answered);
        private Ballot ballot;
        private @Nullable PollRound own;
        private long generation;
        private long passed;
        private long waited;
        private long beganAt;
        private long answeredAt;
        private String coordinator = "";
        private boolean stored;

        PendingBallot(
                PollId subject,
                RoundOptions options,
                long count,
                Ballot ballot,
                CompletableFuture<?> done,
                Listener listener) {
            this.subject = subject;
            this.options = options;
            this.count = count;
            this.ballot = ballot;
            this.done = done;
            this.listener = listener;
        }

        void begin() {
            beganAt = scheduler.now();
            answeredAt = beganAt;
            choose(options.generation());
            NavigableMap<Long, PollRound> rounds = ballotStore.rounds(subject);
            Map<Long, PollRound> meant =
                    generation == 0 ? rounds.descendingMap() : rounds.subMap(generation, true, generation, true);
            own = meant.values().stream()
                    .filter(round -> !round.ballotsOf(ballot.voter()).isEmpty() || !round.isLive(beganAt))
                    .findFirst()
                    .orElse(null);
            passed = latest(meant, round -> round.passed.contains(ballot.party()));
            waited = latest(meant, round -> round.waited.contains(ballot.party()));
            call.keepAlive(this::attempt);
        }

        private static long latest(Map<Long, PollRound> descending, Predicate<PollRound> test) {
            return descending.values().stream()
                    .filter(test)
                    .mapToLong(round -> round.generation)
                    .findFirst()
                    .orElse(0);
        }

        void followHub() {
            if (!coordinator.isEmpty() && !done.isDone() && !coordinator.equals(membership.hub())) {
                send();
            }
        }

        void released(HostRun sender, RoundPart part) {
            if (!done.isDone()
                    && subject.equals(part.subject())
                    && call.hostsAsked().contains(sender.host())) {
                if (generation == part.generation()) {
                    learn(sender, part);
                } else if (generation == 0) {
                    // The release came before the answer that names the generation, so ask again.
                    send();
                }
            }
        }

        private void choose(long chosen) {
            generation = chosen;
            ballot = chosen == 0 ? ballot : ballot.signed(signer, subject, chosen);
        }

        private void attempt() {
            long silence = scheduler.now() - answeredAt;
            ServiceTiming timing = membership.timing();
            if (!stored
                    && scheduler.now() - beganAt >= Math.min(listener.timeoutMillis(timing), options.retentionMillis())
                    && silence > 0) {
                if (membership.joined() && membership.isIsolated()) {
                    fail(
                            UNAVAILABLE,
                            "this host is cut off from the rest of its cluster, so no second host can store for it (if they have gone for good, `orrery forget` them)");
                } else if (silence >= patienceMillis(timing)) {
                    fail(UNAVAILABLE, "no second host confirmed that it had stored this");
                }
            }
            if (done.isDone()) {
                close();
            } else {
                send();
            }
        }

        private void send() {
            coordinator = membership.hub();
            call.sendTo(coordinator);
        }

        private byte[] encode() {
            long lateMillis = options.lateMillis() + scheduler.now() - beganAt;
            List<RoundPart> known = own == null ? List.of() : List.of(own.part(own.ballotsOf(ballot.voter())));
            BallotRequest request = new BallotRequest(
                    subject, generation, passed, waited, count, options.retentionMillis(), lateMillis, ballot, known);
            return request.encode(scheduler.now());
        }

        private void answered(String sender, ByteReader in) {

            switch (BallotRequest.Ruling.CODES.read(in)) {
                case REFUSED -> fail(ApiCodes.ERROR.read(in), in.text());
                case RECORDED -> {
                    HostRun source = new HostRun(sender, in.fixed64());
                    RoundPart part = RoundPart.read(in, scheduler.now());
                    boolean expected = generation == 0
                            ? !signer.certified() && part.generation() == passed + 1
                            : part.generation() == generation;
                    if (expected && part.subject().equals(subject)) {
                        learn(source, part);
                    }
                }
                case SIGN -> {
                    long chosen = Math.max(1, RoundOptions.readGeneration(in));
                    if (generation == 0 && !done.isDone() && ballotStore.isPlausible(chosen)) {
                        choose(chosen);
                        send();
                    }
                }
                case UNKNOWN -> {}
                case MISSED -> {
                    if (generation == 0) {
                        answeredAt = scheduler.now();
                        listener.missed(in.varint(), in.varint());
                    }
                }
            }
        }

        private void learn(HostRun source, RoundPart part) {
            PollRound round = ballotStore.merge(part.with(List.of(ballot)), source);
            own = round;
            generation = round.generation;
            if (!round.isLive(scheduler.now())) {
                done.completeExceptionally(subject.expired(generation));
            }
            if (subject.isBarrier() && (done.isDone() || !round.isReleased())) {
                ballotStore.noteWaiting(round, ballot.party());
            }
            boolean onlyHere = source.host().equals(membership.self()) && !stored;
            if (!onlyHere) {
                listener.heard(round);
            }
            if (done.isDone()) {
                finish();
                return;
            }
            ballotStore.store(error -> {
                if (error != null) {
                    fail(UNAVAILABLE, "this host cannot store ballots: " + error);
                } else if (onlyHere) {
                    replicator.whenCopied(() -> confirm(round));
                } else {
                    confirm(round);
                }
            });
        }

        private void confirm(PollRound round) {
            stored = true;
            listener.heard(round);
            listener.stored(round);
            if (done.isDone()) {
                finish();
            }
        }

        /**
         * A copy of the request may have been recorded, or may yet be, unless the only coordinator asked has refused
         * it.
         */
        private void fail(OrreryException.Kind kind, String reason) {
            String doubt = "; the " + (subject.isBarrier() ? "arrival" : "ballot") + " may count all the same";
            if (kind == UNAVAILABLE) {
                done.completeExceptionally(
                        new OrreryException(kind, reason + doubt + ", and repeating the request is safe"));
            } else {
                done.completeExceptionally(new OrreryException(
                        kind, kind == CONFLICT && call.hostsAsked().size() > 1 ? reason + doubt : reason));
            }
        }

        private void finish() {
            scheduler.soon(this::close);
            if (subject.isBarrier() || !stored) {
                scheduler.after(SAVE_DELAY_MILLIS, () -> ballotStore.store(unused -> {}));
            }
        }

        private void close() {
            open.remove(this);
            call.cancel();
        }
    }
}
