package dev.orrery.agent.internal.log;

import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Limits warnings that may recur with every packet or request. The first of each kind is logged at once. The rest of
 * that kind make one line a minute, which says how many they were.
 */
public final class ThrottledLog {
    private static final long INTERVAL_MILLIS = 60_000;
    private static final int MAX_KINDS = 256;
    private static final String ANY_OTHER_KIND = "";

    private static final class Kind {
        long quietUntil;
        long held;
        String message = "";

        @Nullable
        Throwable cause;
    }

    private final LongSupplier nowMillis;
    private final BiConsumer<String, @Nullable Throwable> sink;
    private final Map<String, Kind> kinds = new HashMap<>();
    private volatile long dueAt = Long.MAX_VALUE;

    public ThrottledLog(LongSupplier nowMillis, BiConsumer<String, @Nullable Throwable> sink) {
        this.nowMillis = nowMillis;
        this.sink = sink;
    }

    /** Logs as warnings of that class, from another thread. */
    public static ThrottledLog of(Class<?> source) {
        AgentLog lines = AgentLog.of(LoggerFactory.getLogger(source));
        return new ThrottledLog(
                () -> System.nanoTime() / 1_000_000,
                (message, cause) -> lines.add(new AgentLog.Line(Level.WARN, message, cause)));
    }

    /** Faults are of one kind if they have the same message, and their causes the same class and origin. */
    public void add(String message, @Nullable Throwable cause) {
        add(message + origin(cause), message, cause);
    }

    public synchronized void add(String kind, String message, @Nullable Throwable cause) {
        poll();
        String name = kinds.size() < MAX_KINDS || kinds.containsKey(kind) ? kind : ANY_OTHER_KIND;
        Kind known = kinds.get(name);
        if (known == null) {
            known = new Kind();
            known.quietUntil = nowMillis.getAsLong() + INTERVAL_MILLIS;
            kinds.put(name, known);
            dueAt = Math.min(dueAt, known.quietUntil);
            sink.accept(message, cause);
        } else {
            known.held++;
            known.message = message;
            known.cause = cause;
        }
    }

    /** Logs what has been held back for a minute, and returns when that is next due. */
    public long poll() {
        if (dueAt != Long.MAX_VALUE && nowMillis.getAsLong() >= dueAt) {
            release(nowMillis.getAsLong());
        }
        return dueAt;
    }

    /** Logs all that is held back. */
    public void flush() {
        release(Long.MAX_VALUE);
    }

    private synchronized void release(long until) {
        kinds.values().removeIf(kind -> kind.quietUntil <= until && kind.held == 0);
        dueAt = Long.MAX_VALUE;
        // A copy, because the sink may add a warning of its own.
        for (Kind kind : kinds.values().toArray(Kind[]::new)) {
            if (kind.quietUntil <= until) {
                long held = kind.held;
                kind.held = 0;
                kind.quietUntil = nowMillis.getAsLong() + INTERVAL_MILLIS;
                sink.accept(kind.message + " (held back: " + held + " like this)", kind.cause);
            }
            dueAt = Math.min(dueAt, kind.quietUntil);
        }
    }

    private static String origin(@Nullable Throwable cause) {
        if (cause == null) {
            return "";
        }
        StackTraceElement[] frames = cause.getStackTrace();
        // A check in the JDK, such as of an index, throws from one place for many callers.
        for (StackTraceElement frame : frames) {
            if (!frame.getClassName().startsWith("java.")
                    && !frame.getClassName().startsWith("jdk.")) {
                return cause.getClass() + " at " + frame;
            }
        }
        return cause.getClass().toString();
    }
}
