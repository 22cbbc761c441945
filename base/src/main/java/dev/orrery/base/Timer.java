package dev.orrery.base;

/** An action that the {@link Scheduler} has yet to run. */
public interface Timer {
    /** Stands for no timer, so that a field need not be null. */
    Timer NONE = () -> {};

    void cancel();
}
