package dev.orrery.cli.hosts;

import java.util.OptionalInt;

/** The value of {@code --hosts N|FILE}. */
public final class HostsArgument {
    private HostsArgument() {}

    /** How many hosts to make up, or empty if the text names a file. The caller checks the range. */
    public static OptionalInt count(String text) {
        return text.matches("-?\\d{1,9}") ? OptionalInt.of(Integer.parseInt(text)) : OptionalInt.empty();
    }
}
