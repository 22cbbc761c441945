package dev.orrery.agent.internal.concurrent;

import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes items to a reader on an executor, one at a time. It holds only the newest: an item that arrives while the
 * reader is busy replaces the one that was waiting.
 */
public final class ConflatingQueue<T> {
    private final Executor executor;
    private final Consumer<T> reader;
    private @Nullable T waiting;
    private boolean reading;

    public ConflatingQueue(Executor executor, Consumer<T> reader) {
        this.executor = executor;
        this.reader = reader;
    }

    /**
     * Never waits for the reader. It calls the executor with no lock held, since that may log a worker that cannot
     * start.
     */
    public void offer(T item) {
        boolean idle;
        synchronized (this) {
            waiting = item;
            idle = !reading;
            reading = true;
        }
        if (idle) {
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

    private void finish() {
        boolean more;
        synchronized (this) {
            more = waiting != null;
            reading = more;
        }
        if (more) {
            executor.execute(this::deliver);
        }
    }
}
