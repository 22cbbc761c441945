package dev.orrery.protocol.services;

import static java.util.Objects.requireNonNull;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a service's {@link State} on a {@link Disk} without ever blocking the node's thread.
 *
 * <p>The service {@linkplain #append appends} a record for each change: a tag of one byte, and a body that the service
 * reads back. After a {@link #flush}, the records are written at the end of the turn. All that is flushed during one
 * write goes into the next (group commit). A snapshot of the whole state takes the place of all earlier records when
 * the service asks to {@link #compact}, at a run's first write, and after a write has failed.
 */
public final class DurableLog {
    /** The format version of every log. A change to the layout of any record needs a new one. */
    public static final int FORMAT = 2;

    /** The tag that {@link #upgrade} puts before a batch of format 1, in which each service had its own layout. */
    public static final int FORMAT_1_BATCH = 0xFF;

    private static final long RETRY_MILLIS = 2_000;

    /** What a log keeps. */
    public interface State {
        /** The records from which the whole state can be rebuilt. */
        Disk.Batch snapshot();

        /** May add records to a batch of appended ones that is about to be written. */
        default void endBatch(ByteWriter batch) {}

        /** Hears how each write went, before any waiter does: null, or why it failed. */
        default void written(@Nullable String error) {}
    }

    private final Scheduler scheduler;
    private final Disk disk;
    private final State state;
    private final Task task;

    // These two are null while they are empty, because a simulation has a million logs.
    private @Nullable ByteWriter appended;
    private @Nullable Queue<Consumer<@Nullable String>> waiters;

    /** How many of the first waiters the write under way will satisfy. */
    private int waitersCovered;

    private int bytesSinceSnapshot;
    private long retryAt = Time.LONG_AGO;
    private boolean needsSnapshot = true;
    private boolean changed;
    private boolean flushed;
    private boolean writing;
    private boolean closed;

    /** It writes nothing until a change is flushed, so a host can start on a full disk. */
    public DurableLog(Scheduler scheduler, Disk disk, State state) {
        this.scheduler = scheduler;
        this.disk = disk;
        this.state = state;
        this.task = scheduler.task(TurnStep.STORE, this::write);
    }

    /** Makes a batch from a file of any format version up to {@link #FORMAT} fit for {@link #replay}. */
    public static byte[] upgrade(byte[] batch, int format) {
        return format == 1 ? new ByteWriter().u8(FORMAT_1_BATCH).raw(batch).toByteArray() : batch;
    }

    /** Gives the reader each record's body and tag in turn. It must read the whole body. */
    public static void replay(List<byte[]> batches, ObjIntConsumer<ByteReader> reader) {
        for (byte[] batch : batches) {
            ByteReader in = new ByteReader(batch);
            while (in.remaining() > 0) {
                reader.accept(in, in.u8());
            }
        }
    }

    /** Begins a record, whose body the caller writes at once. */
    public ByteWriter append(int tag) {
        changed = true;
        appended = appended == null ? new ByteWriter() : appended;
        return appended.u8(tag);
    }

    /** Makes the next write a snapshot. It counts as a change, for a state that has changed with no record. */
    public void compact() {
        changed = true;
        needsSnapshot = true;
    }

    /** Has the changes so far written. A write that fails is tried again until it succeeds. */
    public void flush() {
        if (changed) {
            flushed = true;
            task.wake();
        }
    }

    /**
     * Calls back once all that has been flushed so far is on the disk, which may be at once: with null, or with why the
     * write failed. Waiters are called in order, and never after {@link #close}.
     */
    public void whenDurable(Consumer<@Nullable String> done) {
        if (closed) {
            return;
        }
        if (flushed || writing) {
            addWaiter(done);
        } else {
            done.accept(null);
        }
    }

    public int countWaiters() {
        return waiters == null ? 0 : waiters.size();
    }

    /** How much a snapshot would replace. */
    public int bytesSinceSnapshot() {
        return bytesSinceSnapshot;
    }

    /** Drops all that waits, and calls back once no write is under way, so that another log can have the disk. */
    public void close(Runnable done) {
        closed = true;
        flushed = false;
        waiters = null;
        waitersCovered = 0;
        if (writing) {
            addWaiter(error -> done.run());
        } else {
            done.run();
        }
    }

    private void addWaiter(Consumer<@Nullable String> waiter) {
        waiters = waiters == null ? new ArrayDeque<>() : waiters;
        waiters.add(waiter);
        if (flushed) {
            task.wake();
        } else {
            waitersCovered++;
        }
    }

    private long write() {
        if (closed || writing || !flushed) {
            return Time.NEVER;
        }
        if (scheduler.now() < retryAt && countWaiters() == 0) {
            return retryAt;
        }
        boolean replace = needsSnapshot;
        Disk.Batch batch = replace ? state.snapshot() : endBatch(requireNonNull(appended));
        bytesSinceSnapshot = replace ? 0 : bytesSinceSnapshot;
        appended = null;
        needsSnapshot = false;
        changed = false;
        flushed = false;
        writing = true;
        waitersCovered = countWaiters();
        disk.write(batch, replace, error -> scheduler.soon(() -> finish(error)));
        return Time.NEVER;
    }

    private Disk.Batch endBatch(ByteWriter batch) {
        state.endBatch(batch);
        bytesSinceSnapshot += batch.size();
        return Disk.Batch.of(batch.toByteArray());
    }

    private void finish(@Nullable String error) {
        retryAt = error == null ? Time.LONG_AGO : scheduler.now() + RETRY_MILLIS;
        if (error != null) {
            // Nobody knows what the file holds now.
            compact();
            flush();
        }
        state.written(error);
        while (waitersCovered > 0) {
            waitersCovered--;
            requireNonNull(waiters).remove().accept(error);
        }
        waiters = countWaiters() == 0 ? null : waiters;
        writing = false;
        task.wake();
    }
}
