package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Scheduler;
import dev.orrery.base.Signal;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import java.util.function.LongSupplier;

/** Whether this host has joined and whether it is leaving, and so which of the overlay's tasks may run. */
final class Lifecycle {
    final Signal changes = new Signal();

    private final Scheduler scheduler;
    private boolean joined;
    private boolean leaving;

    Lifecycle(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    boolean joined() {
        return joined;
    }

    boolean leaving() {
        return leaving;
    }

    void setJoined(boolean value) {
        joined = value;
        changes.fire();
    }

    void beginLeaving() {
        leaving = true;
        changes.fire();
    }

    Task untilLeaving(TurnStep step, LongSupplier work) {
        return scheduler.task(step, () -> leaving ? Time.NEVER : work.getAsLong());
    }

    /** A task that runs when this host joins, and then as any other until it leaves or has to join again. */
    Task whileMember(TurnStep step, LongSupplier work) {
        return scheduler
                .task(step, () -> joined && !leaving ? work.getAsLong() : Time.NEVER)
                .wokenBy(changes);
    }
}
