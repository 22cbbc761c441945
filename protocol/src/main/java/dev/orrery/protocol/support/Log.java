package dev.orrery.protocol.support;

import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** A log that nothing on the network can flood: each topic gets a few lines a minute, and no line comes twice running. */
public final class Log {
    private static final long REPEAT_MILLIS = 600_000;

    private final Time time;
    private final BiConsumer<Level, String> sink;
    private final Map<String, Topic> topics = new HashMap<>(2);

    private static final class Topic {
        final Allowance lines = new Allowance(5, 1 / 20.0);
        String last = "";
        long lastAt = Time.LONG_AGO;
    }

    public Log(Time time, BiConsumer<Level, String> sink) {
        this.time = time;
        this.sink = sink;
    }

    /** The topic must be a constant, since each is remembered. */
    public void info(String topic, String message) {
        write(Level.INFO, topic, message);
    }

    public void warn(String topic, String message) {
        write(Level.WARNING, topic, message);
    }

    private void write(Level level, String name, String message) {
        Topic topic = topics.computeIfAbsent(name, unused -> new Topic());
        boolean repeat = message.equals(topic.last) && time.since(topic.lastAt) < REPEAT_MILLIS;
        if (!repeat && topic.lines.take(time.now())) {
            topic.last = message;
            topic.lastAt = time.now();
            sink.accept(level, message);
        }
    }
}
