package dev.orrery.base;

/** Bytes that are not what their reader expects. It has no stack trace, so that garbage is cheap to refuse. */
public final class MalformedException extends RuntimeException {
    public MalformedException(String message) {
        super(message, null, false, false);
    }
}
