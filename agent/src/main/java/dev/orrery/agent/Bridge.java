package dev.orrery.agent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.api.OrreryException;
import dev.orrery.coordination.Coordination;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.Registration;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Carries requests from any thread to the {@link Coordination} under the loop's lock, and results out from under it. */
final class Bridge {
    private static final long CLOSE_MILLIS = 1_000;

    private final Loop loop;
    private final Threads threads;
    private final AgentLog log;
    private final Optional<FileDisk> disk;
    private final Coordination coordination;
    private final Set<CompletableFuture<?>> open =
            Collections.synchronizedSet(Collections.newSetFromMap(new IdentityHashMap<>()));
    private final Set<Runnable> stopActions = ConcurrentHashMap.newKeySet();
    private final Set<Runnable> failingListeners = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    private boolean failing;

    Bridge(Loop loop, Threads threads, AgentLog log, Optional<Path> ballotFile) {
        this.loop = loop;
        this.threads = threads;
        this.log = log;
        BiFunction<Node, Disk, Coordination> build =
                (node, kept) -> Coordination.on(node, kept, System::currentTimeMillis);
        this.disk = ballotFile.map(path -> new FileDisk(ClusterFiles.ballots(path), loop, threads));
        this.coordination = disk.isPresent()
                ? disk.get().recover(build, StateFile.REMEDY)
                : loop.read(node -> build.apply(node, Disk.NONE));
        loop.onCrash(this::crashed);
        loop.afterEachTurn(this::updateFailing);
    }

    /** Without overflow, so that the receiver's range check can refuse it. */
    static long millis(Duration time) {
        return MILLISECONDS.convert(time);
    }

    <T> T call(Function<Coordination, T> request) {
        loop.awaitGrace();
        return loop.call(node -> request.apply(coordination));
    }

    void tell(Runnable action) {
        loop.tell(node -> action.run());
    }

    /** Runs users' code, on a worker. */
    void execute(Runnable task) {
        threads.execute(() -> guard(task));
    }

    void guard(Runnable task) {
        log.guard("a listener", task);
    }

    /** Like {@link #call}, but it does not wait for the agent to join. */
    Subscription register(Function<Coordination, Registration> request) {
        Registration watch = loop.call(node -> request.apply(coordination));
        return () -> tell(watch::cancel);
    }

    Subscription subscribe(Function<Coordination, Registration> request) {
        loop.awaitGrace();
        return register(request);
    }

    <T> T await(Function<Coordination, CompletableFuture<T>> request) {
        CompletableFuture<T> result = start(request);
        try {
            return result.get();
        } catch (ExecutionException e) {
            throw SqlErrors.unwrapped(e);
        } catch (InterruptedException e) {
            result.cancel(false);
            throw Loop.interrupted();
        }
    }

    /** The result completes on a worker, and cancelling it gives up the request. */
    @SuppressWarnings("FutureReturnValueIgnored")
    <T> CompletableFuture<T> begin(Function<Coordination, CompletableFuture<T>> request) {
        CompletableFuture<T> inner = start(request);
        CompletableFuture<T> outer = new CompletableFuture<>();
        outer.whenComplete((value, error) -> inner.cancel(false));
        inner.whenComplete((value, error) -> threads.execute(() -> {
            if (error == null) {
                outer.complete(value);
            } else {
                outer.completeExceptionally(SqlErrors.unwrapped(error));
            }
        }));
        return outer;
    }

    /** Whether the node's work has kept throwing for a second. Ask it under the loop's lock. */
    boolean isFailing() {
        return failing;
    }

    /** Runs the action under the loop's lock each time that {@link #isFailing} changes, until the result is closed. */
    Subscription whenFailingChanges(Runnable action) {
        failingListeners.add(action);
        return () -> failingListeners.remove(action);
    }

    /** Runs the action once, off the loop's lock, when the agent stops; at once if it has. Closing the result takes that back. */
    Subscription whenStopping(Runnable action) {
        stopActions.add(action);
        if (closed) {
            runStopActions();
        }
        return () -> stopActions.remove(action);
    }

    /** Ends every wait, and lets the disk catch up. */
    void close() {
        closed = true;
        runStopActions();
        try {
            loop.ask(
                    node -> {
                        failOpen(
                                new OrreryException(
                                        OrreryException.Kind.UNAVAILABLE,
                                        "the agent has stopped; a ballot, arrival, call or message that was under way may still take effect"));
                        return coordination.barriers().saved();
                    },
                    CLOSE_MILLIS);
        } catch (OrreryException e) {
            if (loop.obstacle().isEmpty()) {
                log.complain("cannot store which barriers were passed: " + e.getMessage(), null);
            }
        }
        disk.ifPresent(FileDisk::close);
    }

    private void crashed(OrreryException error) {
        failOpen(error);
        updateFailing();
    }

    private void updateFailing() {
        if (failing != loop.crashes().isLasting()) {
            failing = !failing;
            failingListeners.forEach(Runnable::run);
        }
    }

    private void runStopActions() {
        List.copyOf(stopActions).stream().filter(stopActions::remove).forEach(this::guard);
    }

    private void failOpen(OrreryException error) {
        List.copyOf(open).forEach(future -> future.completeExceptionally(error));
    }

    @SuppressWarnings({"FutureReturnValueIgnored", "CollectionUndefinedEquality"}) // The set goes by identity.
    private <T> CompletableFuture<T> start(Function<Coordination, CompletableFuture<T>> request) {
        return call(unused -> {
            if (closed) {
                throw Loop.stopped();
            }
            CompletableFuture<T> result = request.apply(coordination);
            open.add(result);
            result.whenComplete((value, error) -> open.remove(result));
            return result;
        });
    }
}
