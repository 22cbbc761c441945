package dev.orrery.coordination.locks.wire;

/** Where messages about locks go. */
public final class Topics {
    /** A {@link Request}, posted to a voter. */
    public static final String REQUEST = "locks.request";
    /** A {@link Reply}, posted to whoever asked. */
    public static final String REPLY = "locks.reply";
    /** Asked of every host. Only voters reply, and each also posts its {@link Outcome.Standing}. */
    public static final String SEARCH = "locks.search";

    private Topics() {}
}
