package dev.orrery.agent;

import dev.orrery.agent.log.Complaints;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Writes an agent's log from another thread, so that a full pipe or a slow disk cannot stall gossip. */
final class AgentLog {
    private static final int MAX_WAITING = 256;

    record Line(Level level, String message, @Nullable Throwable cause) {}

    private final Queue<Line> waiting = new ArrayBlockingQueue<>(MAX_WAITING);
    private final Mailbox<Queue<Line>> writer;
    private final AtomicLong dropped = new AtomicLong();
    private final Complaints complaints =
            new Complaints(Loop::nowMillis, (message, cause) -> add(new Line(Level.WARN, message, cause)));
    private final Consumer<Line> sink;

    AgentLog(String agentName, Executor executor) {
        this(
                executor,
                line -> LoggerFactory.getLogger(Agent.class)
                        .atLevel(line.level())
                        .setCause(line.cause())
                        .log("{}: {}", agentName, line.message()));
    }

    AgentLog(Executor executor, Consumer<Line> sink) {
        this.sink = sink;
        this.writer = new Mailbox<>(executor, this::write);
    }

    void log(System.Logger.Level level, String message) {
        Level same = switch (level) {
            case ERROR -> Level.ERROR;
            case WARNING -> Level.WARN;
            case INFO -> Level.INFO;
            default -> Level.DEBUG;
        };
        add(new Line(same, message, null));
    }

    /** Reports a fault that may recur with every packet: each kind at most once a minute. */
    void complain(String message, @Nullable Throwable cause) {
        complaints.add(message, cause);
    }

    /** The same, for a kind of fault whose message varies. */
    void complainOf(String kind, String message) {
        complaints.add(kind, message, null);
    }

    /** Writes the complaints that have been held back for long enough, and returns when it next has to. */
    long poll() {
        return complaints.poll();
    }

    void flush() {
        complaints.flush();
    }

    /** Runs a user's listener, and reports whatever it throws. */
    void guard(String listener, Runnable call) {
        try {
            call.run();
        } catch (Throwable thrown) {
            complain(listener + " threw an exception", thrown);
        }
    }

    private void add(Line line) {
        if (!waiting.offer(line)) {
            dropped.incrementAndGet();
        }
        writer.offer(waiting);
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
