package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.api.internal.Excerpt;
import org.jspecify.annotations.Nullable;

/** A value that does not fit its use. It is left out, and the message goes into a warning. */
public final class InvalidValue extends RuntimeException {
    /** What it costs a library to throw, since it walks a stack that a query can make hundreds of frames deep. */
    static final int THROW_STEPS = 8192;

    public InvalidValue(String reason) {
        this(reason, null);
    }

    /** For an exception of a library, which must then be paid for. */
    InvalidValue(String reason, @Nullable Throwable cause) {
        super(reason, cause, false, false);
    }

    /** For example, "'high' is not a number". */
    public static InvalidValue expected(String what, Value found) {
        return new InvalidValue(show(found) + " is not " + what);
    }

    public static String show(Value value) {
        if (value instanceof Value.Array) {
            return "a list";
        } else if (value instanceof Value.Obj) {
            return "an object";
        }
        String display = value.display();
        // An excerpt skips spaces, so it must not be given all of a long text.
        String shown = Excerpt.of(display.substring(0, Math.min(display.length(), 64)), 32);
        return value instanceof Value.Text ? "'" + shown + "'" : shown;
    }
}
