package dev.orrery.base;

/** An action that the {@link Scheduler} has yet to run. */
public interface Timer {
    /** Holds the place of one. */
    Timer NONE = () -> {};

    void cancel();
}
