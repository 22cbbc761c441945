package dev.orrery.api;

/** A query that is refused, or that passed a limit. The message is one line: the cause, where it is, and a hint. */
public final class SqlException extends RuntimeException {
    private final int position;

    public SqlException(String message, int position) {
        super(message);
        this.position = position;
    }

    /** The offset of the fault in the SQL, from 0, or -1 if it has no one place. */
    public int position() {
        return position;
    }
}
