package dev.orrery.agent.internal.loop;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.agent.internal.concurrent.ConflatingQueue;
import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.agent.internal.storage.Storage;
import dev.orrery.api.Connectivity;
import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.api.Staleness;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.host.Environment;
import dev.orrery.protocol.queries.AttributeChanges;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.Registration;
import dev.orrery.protocol.transport.Address;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs a {@link Node} on a real port and clock.
 *
 * <p><b>One lock guards the node.</b> Whoever holds it may take a <em>turn</em>: read the waiting packets, then poll
 * the node. A caller takes a turn right after its request, so the first packets leave without a switch of threads. The
 * loop's own thread takes all other turns.
 *
 * <p><b>What runs under the lock:</b> the whole protocol. That includes encryption, parsing the SQL that peers send and
 * evaluating it on this host, and the rounds of users' mesh programs. A local caller's query is parsed before the lock
 * is taken. Writing files and the log, finishing answers and calling users' listeners happen on the {@link WorkerPool},
 * which is the only way off the lock: a result gets there by {@link #submit}, and a stream of events by a {@link
 * ConflatingQueue}.
 *
 * <p><b>The loop is fail-stop.</b> A node that throws in the middle of a change may be inconsistent, and could spread
 * that to its peers or its disk. So the loop crashes: it never uses the node again, sends and stores nothing more, and
 * fails every request. Refusing bad input is not a crash, since the node checks input before it changes anything.
 */
public final class EventLoop {
    private static final int MAX_PACKETS_PER_TURN = 512;
    private static final long RETRY_MILLIS = 100;
    private static final long WORKER_RETRY_MILLIS = 10;

    /** How long after the start a request waits for the agent to join, before it is refused. */
    private static final long JOIN_GRACE_MILLIS = 3_000;

    /** Longer than any of the node's own deadlines. */
    private static final long REQUEST_MILLIS = 30_000;

    private final ReentrantLock lock = new ReentrantLock();
    private final DatagramPort port;
    private final AgentLog log;

    private final WorkerPool workers;

    private final Node node;
    private final Set<CompletableFuture<?>> openRequests = ConcurrentHashMap.newKeySet();
    private final CrashState crashState = new CrashState();
    private final List<Runnable> afterTurn = new CopyOnWriteArrayList<>();
    private final CountDownLatch resumed = new CountDownLatch(1);
    private final CountDownLatch firstJoin = new CountDownLatch(1);
    private volatile long startMillis;
    private volatile Supplier<Optional<String>> blockedReason = Optional::empty;
    private volatile Consumer<Address> selfListener = address -> {};
    private volatile Connectivity connectivity = Connectivity.CONNECTED;
    private volatile boolean joined;
    private volatile boolean stopped;

    private long nextTurnMillis;

    /** Whether attributes were set and the loop's thread has been woken for that. */
    private boolean setPending;

    private long lastSetTurnMillis = -1;

    public EventLoop(
            DatagramPort port,
            Storage storage,
            WorkerPool workers,
            AgentLog log,
            BiFunction<Disk, Environment, Node> newNode) {
        this.port = port;
        this.log = log;

        this.workers = workers;
        workers.reportTo((what, cause) -> {
            log.warn(what, cause);
            port.wake();
        });
        Disk disk = storage.stateFile()
                .<Disk>map(file -> new FileDisk(file, this, workers))
                .orElse(Disk.NONE);
        this.node = newNode.apply(
                disk, new LoopEnvironment(port, () -> stopped, address -> selfListener.accept(address), log));
    }

    /** The body of the loop's thread. */
    public void run() {
        while (!stopped) {
            try {
                long due = Math.min(takeScheduledTurn(), log.poll());
                if (workers.retry()) {
                    // Each failure to start a worker wakes the port, so waiting on the port would spin.
                    MonotonicClock.pause(WORKER_RETRY_MILLIS);
                } else {
                    port.await(due - MonotonicClock.nowMillis());
                }
            } catch (IOException | RuntimeException | Error e) {
                if (!stopped) {
                    log.warn("cannot wait for packets", e);
                    MonotonicClock.pause(RETRY_MILLIS);
                }
            }
        }
        // Listeners must hear of a crash even if no thread could be started at the time.
        while (hasCrashed() && lacksWorker() && !Thread.currentThread().isInterrupted()) {
            MonotonicClock.pause(WORKER_RETRY_MILLIS);
        }
    }

    /** The action runs under the lock, so it must be quick. */
    public void afterEachTurn(Runnable action) {
        afterTurn.add(action);
    }

    /** Tells the listener of a crash, once and under the lock. If the loop has already crashed, it does so at once. */
    public Registration onCrash(Consumer<OrreryException> listener) {
        Registration registration = crashState.addListener(listener);
        if (hasCrashed()) {
            locked(() -> crashState.tellListeners(log));
        }
        return registration;
    }

    /** The listener is told, under the lock, of each address whose handshake came back to this agent. */
    public void onReachedSelf(Consumer<Address> listener) {
        selfListener = listener;
    }

    /**
     * While there is a reason, the node takes no turns, requests are refused with that reason, and the port is not
     * read.
     */
    public void blockWhile(Supplier<Optional<String>> reason) {
        blockedReason = reason;
    }

    public Optional<String> blockedReason() {
        return blockedReason.get();
    }

    /** Whether it was stopped or has crashed. */
    public boolean isStopped() {
        return stopped;
    }

    public boolean hasCrashed() {
        return crashState.hasCrashed();
    }

    /** Why it crashed, if it has. Takes no lock. */
    public Optional<String> fault() {
        return crashState.description();
    }

    /** Throws if it was stopped or has crashed. */
    public void requireRunning() {
        if (stopped) {
            throw crashState.stopReason();
        }
    }

    /** Reads the node. The reader must not change it, so whatever it throws is only the caller's problem. */
    public <T> T read(Function<Node, T> reader) {
        lock.lock();
        try {
            requireRunning();
            return reader.apply(node);
        } finally {
            lock.unlock();
        }
    }

    /** Gives the node work, and takes a turn so that the work begins. */
    public <T> T call(Function<Node, T> request) {
        return change(node -> {
            T result = request.apply(node);
            long due = turn();
            if (due < nextTurnMillis) {
                nextTurnMillis = due;
                port.wake();
            }
            return result;
        });
    }

    /** Like {@link #call}, for work that has no result. A stopped loop ignores it. */
    public void tell(Consumer<Node> request) {
        try {
            call(node -> {
                request.accept(node);
                return node;
            });
        } catch (OrreryException e) {
            if (!stopped) {
                throw e;
            }
        }
    }

    /** Makes a request of the cluster, and waits for its result. */
    public <T> T ask(Function<Node, CompletableFuture<T>> request) {
        awaitFirstJoin();
        return ask(request, REQUEST_MILLIS);
    }

    /** The same, without first waiting for the agent to join. If the wait ends early, the request is cancelled. */
    public <T> T ask(Function<Node, CompletableFuture<T>> request, long timeoutMillis) {
        requireNotBlocked();
        CompletableFuture<T> result = open(request);
        try {
            return result.get(timeoutMillis, MILLISECONDS);
        } catch (ExecutionException e) {
            throw Errors.unwrapped(e);
        } catch (TimeoutException e) {
            throw new OrreryException(UNAVAILABLE, "the cluster did not answer within " + timeoutMillis + " ms");
        } catch (InterruptedException e) {
            throw Errors.interrupted();
        } finally {
            cancel(result);
        }
    }

    /** Makes a request without waiting. The result completes on a worker, and cancelling it cancels the request. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public <T> CompletableFuture<T> submit(Function<Node, CompletableFuture<T>> request) {
        CompletableFuture<T> inner = open(request);
        CompletableFuture<T> outer = new CompletableFuture<>();
        outer.whenComplete((value, error) -> cancel(inner));
        inner.whenComplete((value, error) -> workers.execute(() -> {
            if (error == null) {
                outer.complete(value);
            } else {
                outer.completeExceptionally(Errors.unwrapped(error));
            }
        }));
        return outer;
    }

    /** Sets attributes. It leaves the turn to the loop's thread, so that a burst of changes costs one turn. */
    public void set(AttributeChanges changes, Staleness staleness) {
        requireNonNull(staleness);
        boolean wake = change(node -> {
            node.set(changes, staleness);
            boolean first = !setPending;
            setPending = true;
            return first;
        });
        if (wake) {
            port.wake();
        }
    }

    public DatagramPort port() {
        return port;
    }

    public boolean isJoined() {
        return joined;
    }

    /** As of the last turn. Takes no lock. */
    public Connectivity connectivity() {
        return connectivity;
    }

    /** As of the last turn. Takes no lock. */
    public Optional<String> unreachableReason() {
        return node.unreachableReason();
    }

    /** Lets the node take turns. Until then no peer hears of it. */
    public void resume() {
        tell(node -> {
            if (resumed.getCount() > 0) {
                startMillis = MonotonicClock.nowMillis();
                resumed.countDown();
            }
        });
    }

    /** Gives an agent that has only just started the time to join. */
    public void awaitFirstJoin() {
        try {
            if (!joined && !resumed.await(REQUEST_MILLIS, MILLISECONDS)) {
                throw new OrreryException(UNAVAILABLE, "the agent was started paused, and has not been resumed");
            }
        } catch (InterruptedException e) {
            throw Errors.interrupted();
        }
        awaitJoined(startMillis + JOIN_GRACE_MILLIS - MonotonicClock.nowMillis());
        requireNotBlocked();
    }

    public boolean awaitJoined(long millis) {
        try {
            return (joined || firstJoin.await(millis, MILLISECONDS)) && joined;
        } catch (InterruptedException e) {
            throw Errors.interrupted();
        }
    }

    /** Changes whenever an answer from local tables may have changed. Takes no lock. */
    public long revision() {
        return node.revision();
    }

    /** The age of every answer from local tables. Takes no lock. */
    public long ageMillis() {
        return Math.max(0, MonotonicClock.nowMillis() - node.currentAsOfMillis());
    }

    public void failOpenRequests(OrreryException reason) {
        locked(() -> List.copyOf(openRequests).forEach(request -> request.completeExceptionally(reason)));
    }

    /** Fails the open requests, refuses later ones, and closes the port. */
    public void stop() {
        locked(() -> {
            stopped = true;
            joined = false;
            failOpenRequests(crashState.stopReason());
        });
        resumed.countDown();
        firstJoin.countDown();
        port.close();
    }

    /** Every change to the node goes through here. Anything that it throws, other than a refusal, is a crash. */
    private <T> T change(Function<Node, T> action) {
        lock.lock();
        try {
            requireRunning();
            return action.apply(node);
        } catch (OrreryException | SqlException refusal) {
            throw refusal;
        } catch (Throwable e) {
            crash(e);
            throw crashState.stopReason();
        } finally {
            lock.unlock();
        }
    }

    /** Runs under the lock. The first lines allocate nothing, because the cause may be a lack of memory. */
    private void crash(Throwable cause) {
        if (!stopped) {
            crashState.record(cause);
            stopped = true;
            joined = false;
            log.error("the agent has stopped, because its own work failed", cause);
            try {
                crashState.tellListeners(log);
            } finally {
                stop();
            }
        }
    }

    /** Starts a request, and keeps track of it so that a stop can fail it. */
    @SuppressWarnings({"FutureReturnValueIgnored", "CollectionUndefinedEquality"}) // Futures compare by identity.
    private <T> CompletableFuture<T> open(Function<Node, CompletableFuture<T>> request) {
        return call(node -> {
            CompletableFuture<T> result = request.apply(node);
            openRequests.add(result);
            result.whenComplete((value, error) -> openRequests.remove(result));
            return result;
        });
    }

    private void cancel(CompletableFuture<?> request) {
        if (!request.isDone()) {
            tell(node -> request.cancel(false));
        }
    }

    private void locked(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }

    private boolean lacksWorker() {
        // A thread that is handling a crash holds the lock until it has queued all its tasks.
        locked(() -> {});
        return workers.retry();
    }

    private void requireNotBlocked() {
        Optional<String> reason = blockedReason();
        if (reason.isPresent()) {
            throw stopped ? crashState.stopReason() : new OrreryException(UNAVAILABLE, reason.get());
        }
    }

    /** Returns when the loop's thread must take its next turn. */
    private long takeScheduledTurn() {
        return change(node -> {
            nextTurnMillis = turn();
            long now = MonotonicClock.nowMillis();
            if (setPending && now == lastSetTurnMillis) {
                // Attributes are being set in a tight loop. Come back in a millisecond, rather than be woken for each.
                nextTurnMillis = Math.min(nextTurnMillis, now + 1);
            } else if (setPending) {
                setPending = false;
                lastSetTurnMillis = now;
            }
            return nextTurnMillis;
        });
    }

    /** Returns when the node next has work. */
    private long turn() {
        if (blockedReason().isPresent()) {
            return MonotonicClock.nowMillis() + RETRY_MILLIS;
        }
        if (resumed.getCount() > 0) {
            // Packets that were left in the socket would keep waking the loop's thread.
            drain((from, packet) -> {});
            return MonotonicClock.nowMillis() + RETRY_MILLIS;
        }
        try {
            drain(this::receive);
            long due = node.poll(MonotonicClock.nowMillis());
            afterTurn.forEach(Runnable::run);
            connectivity = node.connectivity(false);
            joined = node.joined();
            if (joined) {
                firstJoin.countDown();
            }
            return due;
        } catch (Throwable e) {
            crash(e);
            return Long.MAX_VALUE;
        }
    }

    private void drain(BiConsumer<Address, byte[]> receiver) {
        try {
            port.drain(MAX_PACKETS_PER_TURN, receiver);
        } catch (IOException e) {
            log.warn("failed to take in a packet", e);
        }
    }

    private void receive(Address from, byte[] packet) {
        try {
            node.receive(from, packet, MonotonicClock.nowMillis());
        } catch (OrreryException | SqlException refusal) {
            log.warn("refused a packet", refusal);
        }
    }
}
