package dev.orrery.agent;

import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Writes an agent's log from another thread, so that a full pipe or a slow disk cannot stall gossip. */
final class Log {
    private static final int MAX_WAITING = 256;
    private static final long COMPLAINT_INTERVAL_MILLIS = 60_000;

    private record Line(
            Level level, String message, @Nullable Throwable cause) {}

    private final String agentName;
    private final Queue<Line> waiting = new ArrayBlockingQueue<>(MAX_WAITING);
    private final Mailbox<Queue<Line>> writer;
    private long nextComplaintMillis;

    Log(String agentName, Executor executor) {
        this.agentName = agentName;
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

    /** Reports a fault that may recur with every packet, at most once a minute. */
    synchronized void complain(String message, @Nullable Throwable cause) {
        long now = Loop.nowMillis();
        if (now >= nextComplaintMillis) {
            nextComplaintMillis = now + COMPLAINT_INTERVAL_MILLIS;
            add(new Line(Level.WARN, message, cause));
        }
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
        if (waiting.offer(line)) {
            writer.offer(waiting);
        }
    }

    private void write(Queue<Line> lines) {
        for (Line line = lines.poll(); line != null; line = lines.poll()) {
            LoggerFactory.getLogger(Agent.class)
                    .atLevel(line.level())
                    .setCause(line.cause())
                    .log("{}: {}", agentName, line.message());
        }
    }
}
