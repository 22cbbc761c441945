package dev.orrery.coordination.polls;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Passage;
import dev.orrery.base.Inputs;
import dev.orrery.base.Scheduler;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.ServiceTiming;
import dev.orrery.protocol.services.Services;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A barrier opens when enough distinct waiters have arrived, whether or not they are still there. */
public final class Barriers {
    public static final long DEFAULT_RETENTION_MILLIS = 3_600_000;

    static final long MAX_COUNT = 1_000_000;

    private final Scheduler scheduler;
    private final Membership membership;
    private final BallotClient ballotClient;
    private final BallotStore ballotStore;

    Barriers(Services services, BallotClient ballotClient, BallotStore ballotStore) {
        this.scheduler = services.scheduler();
        this.membership = services.membership();
        this.ballotClient = ballotClient;
        this.ballotStore = ballotStore;
    }

    /**
     * Arrives, and waits. Given no generation, a waiter returns to the one that it arrived at and was never told that it
     * had passed; otherwise it goes to the latest that it has not passed, or to the next if it is too late for that.
     * Cancelling the result, from any thread, gives up the wait but not the arrival.
     *
     * @param party empty, or a name that tells this waiter from others on the host
     */
    public CompletableFuture<Passage> await(
            String name, long count, String party, RoundOptions options, long timeoutMillis) {
        PollId subject = PollId.barrier(name);
        Inputs.within(count, 1, MAX_COUNT, "the count");
        Inputs.within(timeoutMillis, 0, RoundOptions.MAX_RETENTION_MILLIS, "the timeout in milliseconds");
        Ballot arrival = new Ballot(
                membership.self(),
                party.isEmpty() ? "" : Inputs.name(party, "a party"),
                Long.toHexString(membership.run()),
                1);
        Wait wait = new Wait(subject, arrival, count, timeoutMillis);
        ballotClient.submit(subject, options, count, arrival, wait.done, wait);
        scheduler.soon(wait::begin);
        return wait.done;
    }

    /** Completes once the disk says which waiters have passed, so that a host can stop. */
    public CompletableFuture<Void> saved() {
        CompletableFuture<Void> done = new CompletableFuture<>();
        ballotStore.store(error -> {
            if (error == null) {
                done.complete(null);
            } else {
                done.completeExceptionally(new OrreryException(UNAVAILABLE, error));
            }
        });
        return done;
    }

    private final class Wait implements BallotClient.Listener {
        final CompletableFuture<Passage> done = new CompletableFuture<>();
        private final PollId subject;
        private final Ballot arrival;
        private final long count;
        private final long timeoutMillis;
        private @Nullable PollRound arrivedAt;
        private @Nullable Passage asLatecomer;
        private long deadline;

        Wait(PollId subject, Ballot arrival, long count, long timeoutMillis) {
            this.subject = subject;
            this.arrival = arrival;
            this.count = count;
            this.timeoutMillis = timeoutMillis;
        }

        void begin() {
            deadline = scheduler.now() + timeoutMillis;
            check();
        }

        @Override
        public long timeoutMillis(ServiceTiming timing) {
            return timeoutMillis;
        }

        /**
         * The waiter is told before that is recorded, so that one that dies in between passes again after its restart.
         */
        @Override
        public void heard(PollRound round) {
            if (round.voters() >= count && done.complete(passage(round, true))) {
                ballotStore.pass(round, arrival.party());
            }
        }

        @Override
        public void missed(long generation, long waiting) {
            asLatecomer = new Passage(subject.name(), generation + 1, waiting, count, false, generation);
            giveUpIfDue();
        }

        @Override
        public void stored(PollRound round) {
            arrivedAt = round;
            giveUpIfDue();
        }

        private void check() {
            giveUpIfDue();
            if (!done.isDone()) {
                long left = deadline - scheduler.now();
                long period = ServiceTiming.KEEP_ALIVE_MILLIS;
                scheduler.after(left > 0 ? Math.min(left, period) : period, this::check);
            }
        }

        private void giveUpIfDue() {
            PollRound round = arrivedAt;
            if (round == null) {
                if (asLatecomer != null && scheduler.now() >= deadline) {
                    done.complete(asLatecomer);
                }
            } else if (!round.isLive(scheduler.now())) {
                done.completeExceptionally(round.subject.expired(round.generation));
            } else if (scheduler.now() >= deadline && round.voters() < count) {
                done.complete(passage(round, false));
            }
        }

        private Passage passage(PollRound round, boolean passed) {
            return new Passage(round.subject.name(), round.generation, round.voters(), count, passed, 0);
        }
    }
}
