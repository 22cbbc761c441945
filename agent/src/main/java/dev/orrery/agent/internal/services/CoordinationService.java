package dev.orrery.agent.internal.services;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.agent.Subscription;
import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.loop.FileDisk;
import dev.orrery.agent.internal.storage.ClusterFiles;
import dev.orrery.agent.internal.storage.StateFile;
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
public final class CoordinationService {
    private static final long CLOSE_MILLIS = 1_000;

    private final EventLoop loop;
    private final WorkerPool workers;
    private final AgentLog log;
    private final Optional<FileDisk> disk;
    private final Coordination coordination;
    private final Set<CompletableFuture<?>> open =
            Collections.synchronizedSet(Collections.newSetFromMap(new IdentityHashMap<>()));
    private final Set<Runnable> stopActions = ConcurrentHashMap.newKeySet();
    private final Set<Runnable> failingListeners = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    private boolean failing;

    public CoordinationService(EventLoop loop, WorkerPool workers, AgentLog log, Optional<Path> ballotFile) {
        this.loop = loop;
        this.workers = workers;
        this.log = log;
        BiFunction<Node, Disk, Coordination> build =
                (node, kept) -> Coordination.on(node, kept, System::currentTimeMillis);
        this.disk = ballotFile.map(path -> new FileDisk(ClusterFiles.ballots(path), loop, workers));
        this.coordination = disk.isPresent()
                ? disk.get().recover(build, StateFile.REMEDY)
                : loop.read(node -> build.apply(node, Disk.NONE));
        loop.onCrash(this::crashed);
        loop.afterEachTurn(this::updateFailing);
    }

    /** Without overflow, so that the receiver's range check can refuse it. */
    public static long millis(Duration time) {
        return MILLISECONDS.convert(time);
    }

    public <T> T call(Function<Coordination, T> request) {
        loop.awaitFirstJoin();
        return loop.call(node -> request.apply(coordination));
    }

    public void tell(Runnable action) {
        loop.tell(node -> action.run());
    }

    /** Runs users' code, on a worker. */
    public void execute(Runnable task) {
        workers.execute(() -> guard(task));
    }

    void guard(Runnable task) {
        log.guard("a listener", task);
    }

    /** Like {@link #call}, but it does not wait for the agent to join. */
    public Subscription register(Function<Coordination, Registration> request) {
        Registration watch = loop.call(node -> request.apply(coordination));
        return () -> tell(watch::cancel);
    }

    public Subscription subscribe(Function<Coordination, Registration> request) {
        loop.awaitFirstJoin();
        return register(request);
    }

    public <T> T await(Function<Coordination, CompletableFuture<T>> request) {
        CompletableFuture<T> result = start(request);
        try {
            return result.get();
        } catch (ExecutionException e) {
            throw Errors.unwrapped(e);
        } catch (InterruptedException e) {
            result.cancel(false);
            throw EventLoop.interrupted();
        }
    }

    /** The result completes on a worker, and cancelling it gives up the request. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public <T> CompletableFuture<T> begin(Function<Coordination, CompletableFuture<T>> request) {
        CompletableFuture<T> inner = start(request);
        CompletableFuture<T> outer = new CompletableFuture<>();
        outer.whenComplete((value, error) -> inner.cancel(false));
        inner.whenComplete((value, error) -> workers.execute(() -> {
            if (error == null) {
                outer.complete(value);
            } else {
                outer.completeExceptionally(Errors.unwrapped(error));
            }
        }));
        return outer;
    }

    /** Whether the node's work has kept throwing for a second. Ask it under the loop's lock. */
    public boolean isFailing() {
        return failing;
    }

    /** Runs the action under the loop's lock each time that {@link #isFailing} changes, until the result is closed. */
    public Subscription whenFailingChanges(Runnable action) {
        failingListeners.add(action);
        return () -> failingListeners.remove(action);
    }

    /** Runs the action once, off the loop's lock, when the agent stops; at once if it has. Closing the result takes that back. */
    public Subscription whenStopping(Runnable action) {
        stopActions.add(action);
        if (closed) {
            runStopActions();
        }
        return () -> stopActions.remove(action);
    }

    /** Ends every wait, and lets the disk catch up. */
    public void close() {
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
            if (loop.blockedReason().isEmpty()) {
                log.warn("cannot store which barriers were passed: " + e.getMessage(), null);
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
                throw EventLoop.stopped();
            }
            CompletableFuture<T> result = request.apply(coordination);
            open.add(result);
            result.whenComplete((value, error) -> open.remove(result));
            return result;
        });
    }
}
