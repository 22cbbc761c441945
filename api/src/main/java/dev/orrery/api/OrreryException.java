package dev.orrery.api;

/** A request that could not be met. The message says what is wrong, and what to do. */
public final class OrreryException extends RuntimeException {
    /** Why the request failed. */
    public enum Kind {
        /** The request is wrong, and will be wrong again. */
        BAD_INPUT,
        /** It names a query, zone or host that does not exist. */
        NOT_FOUND,
        /** It clashes with what exists. */
        CONFLICT,
        /** This host's certificate does not allow it. */
        FORBIDDEN,
        /** It may work later. */
        UNAVAILABLE
    }

    private final Kind kind;

    public OrreryException(Kind kind, String message) {
        super(message);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }
}
