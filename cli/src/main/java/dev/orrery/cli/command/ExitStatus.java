package dev.orrery.cli.command;

/** What a command's exit status means. */
public final class ExitStatus {
    public static final int DONE = 0;
    public static final int FAILED = 1;
    public static final int BAD_INPUT = 2;
    /** It worked on the hosts that could be asked, but others could not, or there were too few. */
    public static final int PARTIAL = 3;

    private ExitStatus() {}
}
