package dev.orrery.sim.text;

/** A line of a file cannot be read. The message gives the line's number and the cause. */
public final class MalformedLineException extends IllegalArgumentException {
    MalformedLineException(long line, String cause) {
        super("line " + line + ": " + cause);
    }
}
