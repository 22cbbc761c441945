package dev.orrery.sim.topology;

/** A network cannot be made from what was given. The message names the place and the cause. */
public final class TopologyException extends IllegalArgumentException {
    TopologyException(String message) {
        super(message);
    }

    static TopologyException at(long line, String cause) {
        return new TopologyException("line " + line + ": " + cause);
    }

    /** A piece of the input, short enough for a message. */
    static String quote(String text) {
        return "\"" + (text.length() > 40 ? text.substring(0, 40) + "..." : text) + "\"";
    }
}
