package dev.orrery.agent.internal.services;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.loop.FileDisk;
import dev.orrery.agent.internal.storage.BatchFile;
import dev.orrery.agent.internal.storage.StateFile;
import dev.orrery.api.OrreryException;
import dev.orrery.base.HostMemory;
import dev.orrery.coordination.Coordination;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.Registration;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Lets any thread use the node's {@link Coordination}: elections, votes, barriers, topics, calls and invariants. */
public final class CoordinationService {
    private static final long CLOSE_MILLIS = 1_000;

    public final HostMemory memory;

    private final EventLoop loop;
    private final WorkerPool workers;
    private final AgentLog log;
    private final Optional<FileDisk> disk;
    private final Coordination coordination;
    private final Set<Runnable> closeActions = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    public CoordinationService(
            EventLoop loop, HostMemory memory, WorkerPool workers, AgentLog log, Optional<Path> ballotFile) {
        this.loop = loop;
        this.memory = memory;
        this.workers = workers;
        this.log = log;
        BiFunction<Node, Disk, Coordination> build =
                (node, kept) -> Coordination.on(node.services(), kept, System::currentTimeMillis);
        this.disk = ballotFile.map(path -> new FileDisk(new BatchFile(path), loop, workers));
        this.coordination = disk.isPresent()
                ? disk.get().recover(build, StateFile.REMEDY)
                : loop.read(node -> build.apply(node, Disk.NONE));
    }

    /** Makes a request whose result is known at once. */
    public <T> T call(Function<Coordination, T> request) {
        loop.awaitFirstJoin();
        return loop.call(node -> request.apply(coordination));
    }

    /** Makes a request, and waits for as long as its own deadline allows. */
    public <T> T ask(Function<Coordination, CompletableFuture<T>> request) {
        loop.awaitFirstJoin();
        return loop.ask(unlessClosed(request), Long.MAX_VALUE);
    }

    /** See {@link EventLoop#submit}. */
    public <T> CompletableFuture<T> submit(Function<Coordination, CompletableFuture<T>> request) {
        loop.awaitFirstJoin();
        return loop.submit(unlessClosed(request));
    }

    /** Runs the action under the loop's lock. */
    public void tell(Runnable action) {
        loop.tell(node -> action.run());
    }

    /** Registers a listener, without waiting for the agent to join. Any thread may cancel the result. */
    public Registration register(Function<Coordination, Registration> request) {
        Registration registration = loop.call(node -> request.apply(coordination));
        return () -> tell(registration::cancel);
    }

    /**
     * Like {@link #register}, but it first gives the agent time to join, and tells {@code crashed} if the agent
     * crashes.
     */
    public Registration subscribe(Function<Coordination, Registration> request, Consumer<OrreryException> crashed) {
        loop.awaitFirstJoin();
        Registration registration = register(request);
        Registration crash = loop.onCrash(crashed);
        return () -> {
            crash.cancel();
            registration.cancel();
        };
    }

    /** Runs a user's code on a worker, and logs what it throws. */
    public void execute(Runnable task) {
        workers.execute(() -> guard(task));
    }

    void guard(Runnable task) {
        log.guard("a listener", task);
    }

    /** Runs the action once, off the loop's lock, when the agent closes. If it is already closed, runs it at once. */
    public Registration onClose(Runnable action) {
        closeActions.add(action);
        if (closed) {
            runCloseActions();
        }
        return () -> closeActions.remove(action);
    }

    /** Ends candidacies and open requests, and waits briefly for the barriers that were passed to be stored. */
    public void close() {
        closed = true;
        runCloseActions();
        loop.failOpenRequests(new OrreryException(
                UNAVAILABLE,
                "the agent has stopped; a ballot, arrival, call or message that was under way may still take effect"));
        try {
            if (!loop.hasCrashed() && loop.blockedReason().isEmpty()) {
                loop.ask(node -> coordination.barriers().saved(), CLOSE_MILLIS);
            }
        } catch (OrreryException e) {
            log.warn("cannot store which barriers were passed: " + e.getMessage(), null);
        }
        disk.ifPresent(FileDisk::close);
    }

    private void runCloseActions() {
        List.copyOf(closeActions).stream().filter(closeActions::remove).forEach(this::guard);
    }

    private <T> Function<Node, T> unlessClosed(Function<Coordination, T> request) {
        return node -> {
            if (closed) {
                throw Errors.stopped();
            }
            return request.apply(coordination);
        };
    }

    /** Checks or compiles a user's SQL on the caller's thread, within the memory budget. */
    public <T> T compile(Supplier<T> compiler) {
        return Errors.checked(() -> memory.run("this condition", compiler));
    }
}
