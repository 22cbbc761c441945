package dev.orrery.coordination.locks.voter;

import dev.orrery.base.Scheduler;
import dev.orrery.base.Task;
import io.microraft.executor.RaftNodeExecutor;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Random;
import java.util.concurrent.TimeUnit;

/**
 * Raft's clock and executor, on the node's time and thread. MicroRaft's timeouts are fixed when it starts, and some
 * are whole seconds. So its clock runs at a changing speed: one of its seconds is one {@linkplain RaftTiming period of heartbeats}.
 */
final class RaftTime extends Clock implements RaftNodeExecutor {
    private static final long SECOND_MILLIS = 1_000;

    /** The shortest election, by Raft's clock. Nothing else that MicroRaft times in milliseconds is as long. */
    static final long ELECTION_MILLIS = RaftTiming.HEARTBEATS_PER_ELECTION * SECOND_MILLIS;

    /** MicroRaft takes a heartbeat that it never got for one at time zero, which must be long past. */
    private static final long START_MILLIS = 1_000_000;

    private final Scheduler scheduler;
    private final Random random;
    private final Task afterEach;
    private final RaftTiming timing;
    private double raftMillis = START_MILLIS;
    private long readAtMillis;

    /** @param afterEach is woken by each of Raft's tasks */
    RaftTime(Scheduler scheduler, RaftTiming timing, Random random, Task afterEach) {
        this.afterEach = afterEach;
        this.random = random;
        this.scheduler = scheduler;
        this.timing = timing;
        this.readAtMillis = scheduler.now();
    }

    @Override
    public long millis() {
        raftMillis += (double) scheduler.time().since(readAtMillis) * SECOND_MILLIS / timing.heartbeatMillis();
        readAtMillis = scheduler.now();
        return (long) raftMillis;
    }

    @Override
    public Instant instant() {
        return Instant.ofEpochMilli(millis());
    }

    @Override
    public ZoneId getZone() {
        return ZoneOffset.UTC;
    }

    @Override
    public Clock withZone(ZoneId zone) {
        return this;
    }

    @Override
    public void execute(Runnable task) {
        scheduler.soon(() -> run(task));
    }

    @Override
    public void submit(Runnable task) {
        execute(task);
    }

    /**
     * MicroRaft varies the length of an election by too little to break a tie across a wide network, so each lasts up to
     * three times as long. Other delays are cut by up to a fifth, or voters that began together would stand together.
     */
    @Override
    public void schedule(Runnable task, long delay, TimeUnit unit) {
        boolean election = unit == TimeUnit.MILLISECONDS && delay >= ELECTION_MILLIS;
        double share = election ? (1 + 2 * random.nextDouble()) * timing.backOffFactor() : 1 - random.nextDouble() / 5;
        runWhenDue(task, scheduler.now(), unit.toMillis(delay) * share / SECOND_MILLIS);
    }

    /** It looks at the period again each second, or a wait that began while the network was slow could last for minutes. */
    private void runWhenDue(Runnable task, long since, double heartbeats) {
        long leftMillis = Math.max(1, since + (long) (heartbeats * timing.heartbeatMillis()) - scheduler.now());
        if (leftMillis <= SECOND_MILLIS) {
            scheduler.after(leftMillis, () -> run(task));
        } else {
            scheduler.after(SECOND_MILLIS, () -> runWhenDue(task, since, heartbeats));
        }
    }

    private void run(Runnable task) {
        task.run();
        afterEach.wake();
    }
}
