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
 * Raft's clock and executor, on the node's time and thread. MicroRaft counts heartbeats in whole seconds and waits a
 * second before it sends anything again, so its clock is made to run fast.
 */
final class RaftTime extends Clock implements RaftNodeExecutor {
    /** Raft's milliseconds in each real one. */
    private static final int SPEED_UP = 4;

    /** The shortest election, by Raft's clock. Nothing else that MicroRaft times in milliseconds is as long. */
    static final long ELECTION_MILLIS = 500L * SPEED_UP;

    /** MicroRaft takes a heartbeat that it never got for one at time zero, which must be long past. */
    private static final long START_MILLIS = 1_000_000;

    private final Scheduler scheduler;
    private final Random random;
    private final Task afterEach;
    private final long originMillis;

    /** @param afterEach is woken by each of Raft's tasks */
    RaftTime(Scheduler scheduler, Random random, Task afterEach) {
        this.afterEach = afterEach;
        this.random = random;
        this.scheduler = scheduler;
        this.originMillis = scheduler.now();
    }

    @Override
    public long millis() {
        return START_MILLIS + (scheduler.now() - originMillis) * SPEED_UP;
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
        long millis = unit.toMillis(delay) / SPEED_UP;
        boolean election = unit == TimeUnit.MILLISECONDS && delay >= ELECTION_MILLIS;
        scheduler.after(
                election ? millis + random.nextLong(2 * millis) : millis - random.nextLong(millis / 5 + 1),
                () -> run(task));
    }

    private void run(Runnable task) {
        task.run();
        afterEach.wake();
    }
}
