package dev.orrery.protocol.services;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** What has been asked of a node: it waits here for the next turn, and is counted until it is done. */
public final class RequestQueue {
    private static final int MAX_OPEN = 4096;

    private final Deque<Runnable> queued = new ArrayDeque<>(1);
    private final Membership membership;
    private final Task task;
    private int open;

    public RequestQueue(Scheduler scheduler, Membership membership) {
        this.membership = membership;
        this.task = scheduler.task(TurnStep.REQUESTS, this::runQueued);
    }

    /** The action completes the future that it is given, or throws. It runs only if this host has joined. */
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
        force(() -> {
            try {
                membership.requireJoined();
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

    public int countOpen() {
        return open;
    }

    /** An action that is queued by one of these waits for the next turn. */
    private long runQueued() {
        for (int left = queued.size(); left > 0; left--) {
            queued.remove().run();
        }
        return Time.NEVER;
    }

    /** Queues an action that no limit may refuse. */
    public void force(Runnable action) {
        queued.add(action);
        task.wake();
    }
}
