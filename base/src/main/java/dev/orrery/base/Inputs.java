package dev.orrery.base;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import java.util.Locale;
import java.util.regex.Pattern;

/** The rules for what users give. */
public final class Inputs {
    public static final int MAX_DATA_BYTES = 64 << 10;

    private static final Pattern NAME = Pattern.compile("[a-z0-9_][a-z0-9_.:-]{0,127}");

    private Inputs() {}

    /** A name in lower case. {@code what} is its owner, such as "an election". */
    public static String name(String name, String what) {
        String lower = name.toLowerCase(Locale.ROOT);
        if (!isName(lower)) {
            throw new OrreryException(
                    BAD_INPUT,
                    "the name of " + what
                            + " must be 1 to 128 letters, digits, '_', '.', ':' or '-', and not begin with the last three");
        }
        return lower;
    }

    public static boolean isName(String lower) {
        return NAME.matcher(lower).matches();
    }

    public static long within(long value, long least, long most, String what) {
        if (value < least || value > most) {
            throw new OrreryException(BAD_INPUT, what + " must be from " + least + " to " + most + ", not " + value);
        }
        return value;
    }

    public static byte[] data(byte[] data) {
        if (data.length > MAX_DATA_BYTES) {
            throw new OrreryException(BAD_INPUT, "the data is past the limit of " + (MAX_DATA_BYTES >> 10) + " KiB");
        }
        return data;
    }
}
