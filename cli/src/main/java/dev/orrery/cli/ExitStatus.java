package dev.orrery.cli;

/** What a command's exit status means. */
public final class ExitStatus {
    public static final int DONE = 0;
    public static final int FAILED = 1;
    public static final int BAD_INPUT = 2;
    /** An answer was printed, but hosts are missing from it or it covers too few. */
    public static final int PARTIAL = 3;

    private ExitStatus() {}
}
