package dev.orrery.protocol.services;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** What has been asked of a node: it waits here for the next poll, and is counted until it is done. */
public final class RequestQueue {
    private static final int MAX_OPEN = 4096;

    private final Deque<Runnable> queued = new ArrayDeque<>(1);
    private int open;

    /** The action completes the future that it is given, or throws. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public <T> CompletableFuture<T> open(Consumer<CompletableFuture<T>> action) {
        if (open >= MAX_OPEN) {
            return CompletableFuture.failedFuture(new OrreryException(
                    OrreryException.Kind.UNAVAILABLE,
                    "this agent has its limit of " + MAX_OPEN + " requests open; try again shortly"));
        }
        // The caller gets a future of its own, since it may cancel that from any thread.
        CompletableFuture<T> result = new CompletableFuture<>();
        CompletableFuture<T> done = new CompletableFuture<>();
        open++;
        done.whenComplete((value, error) -> {
            open--;
            if (error == null) {
                result.complete(value);
            } else {
                result.completeExceptionally(error);
            }
        });
        queued.add(() -> {
            try {
                action.accept(done);
            } catch (OrreryException | SqlException e) {
                done.completeExceptionally(e);
            } catch (RuntimeException | Error e) {
                done.completeExceptionally(new OrreryException(
                        OrreryException.Kind.UNAVAILABLE, "the agent failed unexpectedly: see its log"));
                throw e;
            }
        });
        return result;
    }

    /** Queues an action that no limit may refuse. */
    public void force(Runnable action) {
        queued.add(action);
    }

    public boolean hasQueued() {
        return !queued.isEmpty();
    }

    public int countOpen() {
        return open;
    }

    /** Those that the actions queue wait for the next call. */
    public void runQueued() {
        for (int left = queued.size(); left > 0; left--) {
            queued.remove().run();
        }
    }
}
