package dev.orrery.agent;

import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Hands a reader one item at a time, always the newest: what arrives while it is busy replaces what was waiting. */
final class Mailbox<T> {
    private final Executor executor;
    private final Consumer<T> reader;
    private @Nullable T waiting;
    private boolean reading;

    Mailbox(Executor executor, Consumer<T> reader) {
        this.executor = executor;
        this.reader = reader;
    }

    /** Never waits for the reader. */
    synchronized void offer(T item) {
        waiting = item;
        if (!reading) {
            reading = true;
            executor.execute(this::deliver);
        }
    }

    private void deliver() {
        try {
            T item = take();
            if (item != null) {
                reader.accept(item);
            }
        } finally {
            finish();
        }
    }

    private synchronized @Nullable T take() {
        T item = waiting;
        waiting = null;
        return item;
    }

    private synchronized void finish() {
        reading = false;
        if (waiting != null) {
            offer(waiting);
        }
    }
}
