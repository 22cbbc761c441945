package dev.orrery.agent.internal.services;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.agent.internal.concurrent.ConflatingQueue;
import dev.orrery.api.Leadership;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells a user's listener who leads. When the candidacy ends, a leader is always told that it no longer leads. */
public final class ElectionListener {
    private static final long RESIGN_MILLIS = 1_000;

    private final Consumer<Leadership> listener;
    private final ConflatingQueue<Leadership> pending;
    private final CountDownLatch resigned = new CountDownLatch(1);
    /** What the node last reported. The loop's lock guards it, and this object's monitor guards the other fields. */
    private @Nullable Leadership latest;

    private @Nullable Leadership delivered;
    private @Nullable Thread deliveringThread;
    private boolean ended;

    public ElectionListener(Executor executor, Consumer<Leadership> listener) {

        this.listener = listener;
        this.pending = new ConflatingQueue<>(executor, this::deliver);
    }

    public void offer(Leadership leadership) {
        latest = leadership;
        pending.offer(leadership);
    }

    /** After a crash this host leads nothing and knows of no leader. */
    public void crashed() {
        if (latest != null) {
            offer(latest.resigned());
        }
    }

    /**
     * Tells a leader that it has stopped, and nothing after that. It waits a moment for the listener, so that a successor
     * does not begin first.
     */
    public void end() {
        Leadership last;
        boolean withinListener;
        synchronized (this) {
            last = ended ? null : delivered;
            ended = true;
            withinListener = Thread.currentThread().equals(deliveringThread);
        }
        if (last != null && last.leading()) {
            pending.offer(last);
            if (!withinListener) {
                awaitResignation();
            }
        }
    }

    @SuppressWarnings("ReturnValueIgnored") // A slower listener still hears, only after its successor may have begun.
    private void awaitResignation() {
        try {
            resigned.await(RESIGN_MILLIS, MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void deliver(Leadership news) {
        Leadership next;
        boolean last;
        synchronized (this) {
            last = ended;
            if (!ended && !news.equals(delivered)) {
                next = news;
            } else if (ended && delivered != null && delivered.leading()) {
                next = delivered.resigned();
            } else {
                return;
            }
            delivered = next;
            deliveringThread = Thread.currentThread();
        }
        try {
            listener.accept(next);
        } finally {
            synchronized (this) {
                deliveringThread = null;
            }
            if (last) {
                resigned.countDown();
            }
        }
    }
}
