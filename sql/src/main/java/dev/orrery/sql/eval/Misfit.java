package dev.orrery.sql.eval;

import dev.orrery.sql.Value;
import dev.orrery.sql.syntax.SqlText;

/** A value that does not fit its use. It is left out, and the message goes into a warning. */
public final class Misfit extends RuntimeException {
    public Misfit(String reason) {
        super(reason, null, false, false);
    }

    /** For example, "'high' is not a number". */
    public static Misfit expected(String what, Value found) {
        return new Misfit(show(found) + " is not " + what);
    }

    public static String show(Value value) {
        if (value instanceof Value.Array) {
            return "a list";
        } else if (value instanceof Value.Obj) {
            return "an object";
        }
        String display = value.display();
        // An excerpt skips spaces, so it must not be given all of a long text.
        String shown = SqlText.excerpt(display.substring(0, Math.min(display.length(), 64)), 32);
        return value instanceof Value.Text ? "'" + shown + "'" : shown;
    }
}
