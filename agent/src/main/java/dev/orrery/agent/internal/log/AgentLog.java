package dev.orrery.agent.internal.log;

import dev.orrery.agent.internal.concurrent.ConflatingQueue;
import dev.orrery.agent.internal.concurrent.MonotonicClock;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Writes an agent's log from another thread, so that a full pipe or a slow disk cannot stall gossip. */
public final class AgentLog {

    private static final int MAX_WAITING = 256;

    public record Line(
            Level level, String message, @Nullable Throwable cause) {}

    private final BlockingQueue<Line> waiting = new ArrayBlockingQueue<>(MAX_WAITING);
    private final ConflatingQueue<Queue<Line>> writer;
    private final AtomicLong dropped = new AtomicLong();
    private final ThrottledLog warnings =
            new ThrottledLog(MonotonicClock::nowMillis, (message, cause) -> add(new Line(Level.WARN, message, cause)));
    private final Consumer<Line> sink;

    public AgentLog(Class<?> logger, String agentName, Executor executor) {
        this(
                executor,
                line -> LoggerFactory.getLogger(logger)
                        .atLevel(line.level())
                        .setCause(line.cause())
                        .log("{}: {}", agentName, line.message()));
    }

    public AgentLog(Executor executor, Consumer<Line> sink) {
        this.sink = sink;
        this.writer = new ConflatingQueue<>(executor, this::write);
    }

    /** For a log that belongs to no one agent. It has a thread only while it has lines to write. */
    static AgentLog of(Logger logger) {
        return new AgentLog(
                AgentLog::startWriter,
                line -> logger.atLevel(line.level()).setCause(line.cause()).log("{}", line.message()));
    }

    public void log(System.Logger.Level level, String message) {
        Level same = switch (level) {
            case ERROR -> Level.ERROR;
            case WARNING -> Level.WARN;
            case INFO -> Level.INFO;
            default -> Level.DEBUG;
        };
        add(new Line(same, message, null));
    }

    /** Logs an error that happens once. It makes room for itself if the log has fallen behind. */
    public void error(String message, Throwable cause) {
        if (waiting.remainingCapacity() == 0 && waiting.poll() != null) {
            dropped.incrementAndGet();
        }
        add(new Line(Level.ERROR, message, cause));
    }

    /** Logs a warning that may recur with every packet: each kind at most once a minute. */
    public void warn(String message, @Nullable Throwable cause) {
        warnings.add(message, cause);
    }

    /** The same, for a kind of fault whose message varies. */
    public void warnOfKind(String kind, String message) {
        warnings.add(kind, message, null);
    }

    /** Writes the warnings that have been held back for long enough, and returns when it next has to. */
    public long poll() {
        return warnings.poll();
    }

    public void flush() {
        warnings.flush();
    }

    /** Runs a user's listener, and reports whatever it throws. */
    public void guard(String listener, Runnable call) {
        try {
            call.run();
        } catch (Throwable thrown) {
            warn(listener + " threw an exception", thrown);
        }
    }

    void add(Line line) {
        if (!waiting.offer(line)) {
            dropped.incrementAndGet();
        }
        writer.offer(waiting);
    }

    private static void startWriter(Runnable writer) {
        Thread thread = new Thread(null, writer, "orrery log", 0, false);
        thread.setDaemon(true);
        try {
            thread.start();
        } catch (OutOfMemoryError noThread) {
            // The line may be the one that reports this.
            writer.run();
        }
    }

    private void write(Queue<Line> lines) {
        for (Line line = lines.poll(); line != null; line = lines.poll()) {
            sink.accept(line);
        }
        long lost = dropped.getAndSet(0);
        if (lost > 0) {
            sink.accept(new Line(
                    Level.WARN, "dropped " + lost + " lines of the log, which was not read fast enough", null));
        }
    }
}
