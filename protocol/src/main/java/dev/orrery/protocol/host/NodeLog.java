package dev.orrery.protocol.host;

import dev.orrery.base.Scheduler;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import dev.orrery.base.TurnStep;
import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A log that nothing on the network can flood: each topic gets a few lines a minute, and no line comes twice running. A
 * topic's next line says how many were held back, and the last line that found no room is written once there is some.
 */
public final class NodeLog {
    private static final long REPEAT_MILLIS = 600_000;
    private static final long LINE_MILLIS = 20_000;

    private final Time time;
    private final BiConsumer<Level, String> sink;
    private final Map<String, Topic> topics = new HashMap<>(2);
    private final Task flushing;

    private record Line(Level level, String message) {}

    private static final class Topic {
        final TokenBucket lines = new TokenBucket(5, 1000.0 / LINE_MILLIS);
        String last = "";
        long lastAt = Time.LONG_AGO;
        long held;

        @Nullable
        Line waiting;
    }

    public NodeLog(Scheduler scheduler, BiConsumer<Level, String> sink) {
        this.time = scheduler.time();
        this.flushing = scheduler.task(TurnStep.LOG, this::flush);
        this.sink = sink;
    }

    /** The topic must be a constant, since each is remembered. */
    public void info(String topic, String message) {
        write(Level.INFO, topic, message);
    }

    public void warn(String topic, String message) {
        write(Level.WARNING, topic, message);
    }

    /** Writes the lines that have waited for room. */
    private long flush() {
        for (Topic topic : topics.values()) {
            Line line = topic.waiting;
            if (line != null) {
                topic.held--;
                offer(topic, line);
            }
        }
        return Time.NEVER;
    }

    private void write(Level level, String name, String message) {
        Topic topic = topics.computeIfAbsent(name, unused -> new Topic());
        if (message.equals(topic.last) && time.since(topic.lastAt) < REPEAT_MILLIS) {
            topic.held++;
        } else {
            offer(topic, new Line(level, message));
        }
    }

    private void offer(Topic topic, Line line) {
        if (!topic.lines.take(time.now())) {
            topic.held++;
            topic.waiting = line;
            flushing.wakeAt(time.now() + LINE_MILLIS);
            return;
        }
        sink.accept(
                line.level,
                topic.held == 0
                        ? line.message
                        : line.message + " (held back: " + topic.held + " earlier lines on this subject)");
        topic.last = line.message;
        topic.lastAt = time.now();
        topic.held = 0;
        topic.waiting = null;
    }
}
