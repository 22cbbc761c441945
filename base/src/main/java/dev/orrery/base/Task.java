package dev.orrery.base;

import java.util.function.LongSupplier;

/** Work that recurs at one {@link TurnStep} of a turn. It runs only when it has been woken, or at the time that it asked for. */
public final class Task implements Signal.Listener {
    final TurnStep step;
    long dueAt = Time.LONG_AGO;

    private final LongSupplier work;

    Task(TurnStep step, LongSupplier work) {
        this.step = step;
        this.work = work;
    }

    /** Has it run at its next chance. */
    public void wake() {
        dueAt = Time.LONG_AGO;
    }

    /** Has it run at that time, unless it is due sooner. */
    public void wakeAt(long millis) {
        dueAt = Math.min(dueAt, millis);
    }

    /** Has it woken whenever one of the signals fires. */
    public Task wokenBy(Signal... signals) {
        for (Signal signal : signals) {
            signal.listen(this);
        }
        return this;
    }

    @Override
    public void changed() {
        wake();
    }

    void run() {
        dueAt = Time.NEVER;
        wakeAt(work.getAsLong());
    }
}
