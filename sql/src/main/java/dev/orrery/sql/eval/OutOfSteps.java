package dev.orrery.sql.eval;

/** An evaluation has spent its budget. */
public final class OutOfSteps extends RuntimeException {
    OutOfSteps() {
        super("out of steps", null, false, false);
    }
}
