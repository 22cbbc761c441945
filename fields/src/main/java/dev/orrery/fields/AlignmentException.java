package dev.orrery.fields;

/** A program used a name or a field in a way that would mix up unrelated values. The message says how to mend it. */
public final class AlignmentException extends IllegalStateException {
    AlignmentException(String message) {
        super(message);
    }
}
