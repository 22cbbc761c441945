package dev.orrery.coordination.polls;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.protocol.services.Platform;
import dev.orrery.protocol.services.Rpc;
import dev.orrery.protocol.services.RpcCall;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Brings this host's ballots to whichever host is the clerk, again and again until it is told to stop. */
final class BallotClient {
    /** Long enough for a dead hub to be replaced, and for its successor's census. */
    private static final long PATIENCE_MILLIS = 15_000;

    /** Nobody waits for the note that a waiter passed, so it lets the waiter have the disk and the processor first. */
    private static final long NOTE_MILLIS = 80;

    private static final int MAX_OPEN = 4096;
    private static final List<OrreryException.Kind> KINDS = List.of(OrreryException.Kind.values());

    /** Hears of a round, perhaps many times. */
    interface Listener {
        /** For how long it is worth waiting for a second host. */
        default long timeoutMillis() {
            return PATIENCE_MILLIS;
        }

        /** Another host, if there is one, has stored the ballot, and the clerk knows this much. */
        default void heard(PollRound round) {}

        /** That generation of a barrier opened without this waiter, and so many wait for the next to begin. */
        default void missed(long generation, long waiting) {}

        /** This host has stored the ballot as well as the clerk, and they are two hosts unless there is only one. */
        void stored(PollRound round);
    }

    private final Platform platform;
    private final Rpc rpc;
    private final BallotStore ballotStore;
    private final Replicator replicator;
    private final Set<Errand> open = new LinkedHashSet<>(2);

    BallotClient(Platform platform, BallotStore ballotStore, Replicator replicator) {
        this.platform = platform;
        this.rpc = platform.services().rpc();
        this.ballotStore = ballotStore;
        this.replicator = replicator;
        platform.observe(() -> open.forEach(Errand::followHub));
        platform.respondToProven(BallotRequest.RELEASE_TOPIC, (clerk, in) -> {
            Source source = new Source(clerk, in.fixed64());
            Extract released = Extract.read(in, platform.now());
            open.forEach(errand -> errand.released(source, released));
            return null;
        });
    }

    /** Goes on until {@code done} completes, which it does itself only with a refusal. Any thread may cancel that. */
    void bring(PollId subject, Terms terms, long count, Ballot ballot, CompletableFuture<?> done, Listener listener) {
        platform.requireJoined();
        if (open.size() >= MAX_OPEN) {
            throw new OrreryException(
                    UNAVAILABLE, "this host has its limit of " + MAX_OPEN + " ballots and waiters open");
        }
        Errand errand = new Errand(subject, terms, count, ballot, done, listener);
        open.add(errand);
        platform.soon(errand::begin);
    }

    private final class Errand {
        private final PollId subject;
        private final Terms terms;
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
        private String clerk = "";
        private boolean stored;

        Errand(PollId subject, Terms terms, long count, Ballot ballot, CompletableFuture<?> done, Listener listener) {
            this.subject = subject;
            this.terms = terms;
            this.count = count;
            this.ballot = ballot;
            this.done = done;
            this.listener = listener;
        }

        void begin() {
            beganAt = platform.now();
            answeredAt = beganAt;
            choose(terms.generation());
            NavigableMap<Long, PollRound> rounds = ballotStore.rounds(subject);
            Map<Long, PollRound> meant =
                    generation == 0 ? rounds.descendingMap() : rounds.subMap(generation, true, generation, true);
            own = meant.values().stream()
                    .filter(round -> !round.ballotsOf(ballot.voter()).isEmpty() || !round.isLive(beganAt))
                    .findFirst()
                    .orElse(null);
            passed = latest(meant, round -> round.passed.contains(ballot.party()));
            waited = latest(meant, round -> round.waited.contains(ballot.party()));
            call.retryEvery(BallotRequest.REPEAT_MILLIS, unused -> attempt());
            attempt();
        }

        private static long latest(Map<Long, PollRound> descending, Predicate<PollRound> test) {
            return descending.values().stream()
                    .filter(test)
                    .mapToLong(round -> round.generation)
                    .findFirst()
                    .orElse(0);
        }

        void followHub() {
            if (!clerk.isEmpty() && !done.isDone() && !clerk.equals(platform.hub())) {
                send();
            }
        }

        void released(Source sender, Extract extract) {
            if (!done.isDone()
                    && subject.equals(extract.subject())
                    && call.hostsAsked().contains(sender.host())) {
                if (generation == extract.generation()) {
                    learn(sender, extract);
                } else if (generation == 0) {
                    // This overtook the clerk's word on which generation it is at.
                    send();
                }
            }
        }

        private void choose(long chosen) {
            generation = chosen;
            ballot = chosen == 0 ? ballot : ballot.signed(platform, subject, chosen);
        }

        private void attempt() {
            long silence = platform.now() - answeredAt;
            if (!stored
                    && platform.now() - beganAt >= Math.min(listener.timeoutMillis(), terms.retentionMillis())
                    && silence > 0) {
                if (platform.joined() && platform.isCutOff()) {
                    fail(
                            UNAVAILABLE,
                            "this host is cut off from the rest of its cluster, so no second host can store for it (if they have gone for good, `orrery forget` them)");
                } else if (silence >= PATIENCE_MILLIS) {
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
            clerk = platform.hub();
            call.sendTo(clerk);
        }

        private byte[] encode() {
            long lateMillis = terms.lateMillis() + platform.now() - beganAt;
            List<Extract> known = own == null ? List.of() : List.of(own.extract(own.ballotsOf(ballot.voter())));
            BallotRequest request = new BallotRequest(
                    subject, generation, passed, waited, count, terms.retentionMillis(), lateMillis, ballot, known);
            return request.encode(platform.now());
        }

        private void answered(String sender, ByteReader in) {

            switch (in.oneOf(BallotRequest.Ruling.ALL)) {
                case REFUSED -> fail(in.oneOf(KINDS), in.text());
                case RECORDED -> {
                    Source source = new Source(sender, in.fixed64());
                    Extract extract = Extract.read(in, platform.now());
                    boolean expected = generation == 0
                            ? !platform.certified() && extract.generation() == passed + 1
                            : extract.generation() == generation;
                    if (expected && extract.subject().equals(subject)) {
                        learn(source, extract);
                    }
                }
                case SIGN -> {
                    long chosen = Math.max(1, Terms.readGeneration(in));
                    if (generation == 0 && !done.isDone() && ballotStore.isPlausible(chosen)) {
                        choose(chosen);
                        send();
                    }
                }
                case MISSED -> {
                    if (generation == 0) {
                        answeredAt = platform.now();
                        listener.missed(in.varint(), in.varint());
                    }
                }
            }
        }

        private void learn(Source source, Extract extract) {
            PollRound round = ballotStore.merge(extract.with(List.of(ballot)), source);
            own = round;
            generation = round.generation;
            if (!round.isLive(platform.now())) {
                done.completeExceptionally(subject.expired(generation));
            }
            if (subject.isBarrier() && (done.isDone() || !round.isReleased())) {
                ballotStore.noteWaiting(round, ballot.party());
            }
            boolean onlyHere = source.host().equals(platform.name()) && !stored;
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
                    replicator.whenKept(() -> confirm(round));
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

        /** A copy of the petition may have been recorded, or may yet be, unless its only clerk has ruled it out. */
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
            platform.soon(this::close);
            if (subject.isBarrier() || !stored) {
                platform.after(NOTE_MILLIS, () -> ballotStore.store(unused -> {}));
            }
        }

        private void close() {
            open.remove(this);
            call.cancel();
        }
    }
}
