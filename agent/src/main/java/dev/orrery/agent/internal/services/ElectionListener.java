package dev.orrery.agent.internal.services;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.agent.internal.concurrent.ConflatingQueue;
import dev.orrery.api.Leadership;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells a user's listener who leads, and never leaves it believing that it does. */
public final class ElectionListener {
    private static final long RESIGN_MILLIS = 1_000;

    private final BooleanSupplier failing;
    private final Consumer<Leadership> listener;
    private final ConflatingQueue<Leadership> mailbox;
    private final CountDownLatch resigned = new CountDownLatch(1);
    /** What the node last said. The loop's lock guards it, and this object's monitor the rest. */
    private @Nullable Leadership latest;

    private @Nullable Leadership told;
    private @Nullable Thread teller;
    private boolean ended;

    public ElectionListener(Executor executor, BooleanSupplier failing, Consumer<Leadership> listener) {
        this.failing = failing;
        this.listener = listener;
        this.mailbox = new ConflatingQueue<>(executor, this::deliver);
    }

    public void offer(Leadership leadership) {
        latest = leadership;
        refresh();
    }

    /** A node that keeps failing is about to be evicted, so until it works again it leads nothing and knows of no leader. */
    public void refresh() {
        if (latest != null) {
            mailbox.offer(failing.getAsBoolean() ? latest.resigned() : latest);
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
            last = ended ? null : told;
            ended = true;
            withinListener = Thread.currentThread().equals(teller);
        }
        if (last != null && last.leading()) {
            mailbox.offer(last);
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
        Leadership telling;
        boolean last;
        synchronized (this) {
            last = ended;
            if (!ended && !news.equals(told)) {
                telling = news;
            } else if (ended && told != null && told.leading()) {
                telling = told.resigned();
            } else {
                return;
            }
            told = telling;
            teller = Thread.currentThread();
        }
        try {
            listener.accept(telling);
        } finally {
            synchronized (this) {
                teller = null;
            }
            if (last) {
                resigned.countDown();
            }
        }
    }
}
