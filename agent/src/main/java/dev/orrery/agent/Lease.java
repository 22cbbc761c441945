package dev.orrery.agent;

import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.coordination.locks.LeaseRenewer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * A held lock, which the agent renews until it is closed or lost. Any thread may use it.
 *
 * <p>A process can be frozen just after {@link #isHeld} says yes. So pass the {@link #fence} with each write, to a
 * resource that refuses a smaller one than it has seen.
 */
public final class Lease implements AutoCloseable {

    private final LeaseRenewer renewer;
    private final CompletableFuture<String> lost;
    private final Executor listeners;
    private final Runnable release;
    private final AtomicBoolean closed = new AtomicBoolean();

    Lease(LeaseRenewer renewer, CompletableFuture<String> lost, Executor listeners, Runnable release) {
        this.release = release;
        this.renewer = renewer;
        this.lost = lost;
        this.listeners = listeners;
    }

    public String name() {
        return renewer.key().lock();
    }

    /** Greater than the fence of every earlier holder of this lock. */
    public long fence() {
        return renewer.key().fence();
    }

    /** Reads the clock, and so is right even straight after a pause, or after the machine was suspended. Once false it stays false. */
    public boolean isHeld() {
        return !closed.get() && !lost.isDone() && renewer.isHeld(MonotonicClock.nowMillis());
    }

    /**
     * Tells the listener, on another thread, why the lease was lost; at once if it already is. A lease that cannot be
     * renewed is reported lost a fifth of its time to live before anyone else can get the lock.
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void onLost(Consumer<String> listener) {
        lost.thenAccept(reason -> listeners.execute(() -> listener.accept(reason)));
    }

    /** Releases the lock. If the voters cannot be reached within some seconds, it is left to run out. */
    @Override
    public void close() {
        if (!closed.getAndSet(true)) {
            release.run();
        }
    }
}
