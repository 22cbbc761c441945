package dev.orrery.coordination.locks;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;

/** MicroRaft catches its own failed assertions and only logs them, so tests read its log, which goes to standard error. */
final class RaftErrors {
    private static final ThreadLocal<List<String>> LINES = new ThreadLocal<>();

    private static final class Tap extends PrintStream {
        Tap(PrintStream next) {
            super(next, true);
        }

        @Override
        public void println(String line) {
            if (LINES.get() != null && line.contains("ERROR")) {
                LINES.get().add(line);
            }
            super.println(line);
        }
    }

    private RaftErrors() {}

    /** The errors that are logged on this thread while the work runs. */
    static List<String> during(Runnable work) {
        synchronized (LINES) {
            if (!(System.err instanceof Tap)) {
                System.setErr(new Tap(System.err));
            }
        }
        List<String> lines = new ArrayList<>();
        LINES.set(lines);
        try {
            work.run();
            return lines;
        } finally {
            LINES.remove();
        }
    }
}
