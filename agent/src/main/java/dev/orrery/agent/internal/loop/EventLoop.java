package dev.orrery.agent.internal.loop;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.agent.internal.concurrent.ConflatingQueue;
import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.agent.internal.storage.Storage;
import dev.orrery.api.AgentStats;
import dev.orrery.api.Connectivity;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Staleness;
import dev.orrery.api.Value;
import dev.orrery.protocol.Effects;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.transport.Address;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Drives a {@link Node} with a socket and a clock. One lock guards the node, and whoever holds it may take a turn:
 * read the socket, then do what is due. A request takes its own turn, so its first packets leave without waiting for
 * another thread; the loop's thread takes all the others. Nothing slow happens under the lock: files, the log, SQL
 * parsing, finishing answers and users' callbacks all run elsewhere.
 */
public final class EventLoop {
    private static final long ORIGIN_NANOS = System.nanoTime();
    private static final int MAX_PACKETS_PER_TURN = 512;
    private static final long RETRY_MILLIS = 100;
    private static final long STARVED_MILLIS = 10;
    /** How long after the start a request waits for the first contact with the cluster, before it is refused. */
    private static final long JOIN_GRACE_MILLIS = 3_000;
    /** Longer than any of the node's own deadlines. */
    private static final long REQUEST_MILLIS = 30_000;

    private final ReentrantLock lock = new ReentrantLock();
    private final DatagramPort port;
    private final AgentLog log;
    private final Storage storage;
    private final WorkerPool workers;
    private final ConflatingQueue<StoredState> writer;
    private final Node node;
    private final Map<Thread, CompletableFuture<?>> awaited = new ConcurrentHashMap<>();
    private final CountDownLatch firstJoin = new CountDownLatch(1);
    private final Crashes crashes = new Crashes();
    private final List<Runnable> afterTurn = new CopyOnWriteArrayList<>();
    private final List<Consumer<OrreryException>> crashListeners = new CopyOnWriteArrayList<>();
    private final CountDownLatch resumed = new CountDownLatch(1);
    private volatile long startMillis;
    private volatile Supplier<Optional<String>> blockedReason = Optional::empty;
    private volatile Consumer<Address> selfListener = address -> {};
    private volatile Connectivity connectivity = Connectivity.CONNECTED;
    private volatile boolean joined;
    private volatile boolean stopped;
    private long plannedMillis;
    private boolean nudged;
    private long lastNudgeMillis = -1;

    public EventLoop(
            DatagramPort port, Storage storage, WorkerPool workers, AgentLog log, Function<Effects, Node> newNode) {
        this.port = port;
        this.log = log;
        this.storage = storage;
        this.workers = workers;
        workers.reportTo((what, cause) -> {
            log.warn(what, cause);
            port.wake();
        });
        this.writer = new ConflatingQueue<>(workers, this::write);
        this.node = newNode.apply(new RealEffects());
    }

    public static long nowMillis() {
        return (System.nanoTime() - ORIGIN_NANOS) / 1_000_000;
    }

    public static OrreryException stopped() {
        return new OrreryException(UNAVAILABLE, "the agent has stopped");
    }

    /** The body of the loop's thread. */
    public void run() {
        while (!stopped) {
            try {
                long due = Math.min(planNextTurn(), log.poll());
                if (workers.retry()) {
                    // Each failure wakes the port, so waiting there would not wait.
                    pause(STARVED_MILLIS);
                } else {
                    port.await(due - nowMillis());
                }
            } catch (IOException | RuntimeException | Error e) {
                if (!stopped) {
                    log.warn("cannot wait for packets", e);
                    pause(RETRY_MILLIS);
                }
            }
        }
    }

    /** The action runs under the lock, so it must be quick. */
    public void afterEachTurn(Runnable action) {
        afterTurn.add(action);
    }

    /** The listener is given the error for its open requests, under the lock, each time that the node's work throws. */
    public void onCrash(Consumer<OrreryException> listener) {
        crashListeners.add(listener);
    }

    /** The listener hears, under the lock, of each handshake that came back to this agent. */
    public void onReachedSelf(Consumer<Address> listener) {
        selfListener = listener;
    }

    /** While there is a reason, the node takes no turns, requests are refused with it, and the port is left alone. */
    public void blockWhile(Supplier<Optional<String>> reason) {
        blockedReason = reason;
    }

    public Optional<String> blockedReason() {
        return blockedReason.get();
    }

    public boolean isStopped() {
        return stopped;
    }

    public Crashes crashes() {
        return crashes;
    }

    /** Uses the node without giving it work. */
    public <T> T read(Function<Node, T> reader) {
        lock.lock();
        try {
            if (stopped) {
                throw stopped();
            }
            return reader.apply(node);
        } finally {
            lock.unlock();
        }
    }

    /** Gives the node work, and lets it begin. */
    public <T> T call(Function<Node, T> request) {
        return read(node -> {
            T result = request.apply(node);
            long due = turn();
            if (due < plannedMillis) {
                plannedMillis = due;
                port.wake();
            }
            return result;
        });
    }

    /** Like {@link #call}, for work with no result, which a stopped agent no longer needs. */
    public void tell(Consumer<Node> request) {
        lock.lock();
        try {
            if (!stopped) {
                call(node -> {
                    request.accept(node);
                    return node;
                });
            }
        } finally {
            lock.unlock();
        }
    }

    /** Makes a request of the cluster, and waits for its result. */
    public <T> T ask(Function<Node, CompletableFuture<T>> request) {
        awaitFirstJoin();
        return ask(request, REQUEST_MILLIS);
    }

    public <T> T ask(Function<Node, CompletableFuture<T>> request, long timeoutMillis) {
        requireNoObstacle();
        CompletableFuture<T> result = call(node -> {
            CompletableFuture<T> future = request.apply(node);
            awaited.put(Thread.currentThread(), future);
            return future;
        });
        try {
            return result.get(timeoutMillis, MILLISECONDS);
        } catch (ExecutionException e) {
            throw Errors.unwrapped(e);
        } catch (TimeoutException e) {
            throw new OrreryException(UNAVAILABLE, "the cluster did not answer within " + timeoutMillis + " ms");
        } catch (InterruptedException e) {
            throw interrupted();
        } finally {
            awaited.remove(Thread.currentThread());
        }
    }

    /** Leaves the spreading to the loop's thread, so that a burst of changes costs one turn. */
    public void set(Map<String, Value> changes, Staleness staleness) {
        boolean wake = read(node -> {
            node.set(changes, staleness);
            boolean first = !nudged;
            nudged = true;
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

    /** Until now it took no turns, so no peer has heard of it. */
    public void resume() {
        tell(node -> {
            if (resumed.getCount() > 0) {
                startMillis = nowMillis();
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
            throw interrupted();
        }
        awaitJoined(startMillis + JOIN_GRACE_MILLIS - nowMillis());
        requireNoObstacle();
    }

    public boolean awaitJoined(long millis) {
        try {
            return (joined || firstJoin.await(millis, MILLISECONDS)) && joined;
        } catch (InterruptedException e) {
            throw interrupted();
        }
    }

    /** Moves whenever an answer from local tables may have changed. Takes no lock. */
    public long revision() {
        return node.revision();
    }

    /** The age of every answer from local tables. Takes no lock. */
    public long ageMillis() {
        long asOf = node.currentAsOfMillis();
        return Math.max(0, nowMillis() - asOf);
    }

    public AgentStats stats() {
        return read(node -> {
            Headcount count = node.headcount();
            return new AgentStats(
                    count.alive(),
                    count.failed(),
                    ageMillis(),
                    node.rowsHeld(),
                    node.queries().size(),
                    node.backlog(),
                    port.sent(),
                    port.received());
        });
    }

    public void stop() {
        lock.lock();
        try {
            stopped = true;
            joined = false;
            awaited.values().forEach(future -> future.completeExceptionally(stopped()));
        } finally {
            lock.unlock();
        }
        resumed.countDown();
        firstJoin.countDown();
        port.close();
    }

    private void requireNoObstacle() {
        Optional<String> reason = blockedReason();
        if (reason.isPresent()) {
            throw stopped ? stopped() : new OrreryException(UNAVAILABLE, reason.get());
        }
    }

    private long planNextTurn() {
        lock.lock();
        try {
            if (stopped) {
                return 0;
            }
            plannedMillis = turn();
            long now = nowMillis();
            if (nudged && now == lastNudgeMillis) {
                // Attributes are being set in a tight loop: stay nudged, and come back by the clock instead.
                plannedMillis = Math.min(plannedMillis, now + 1);
            } else if (nudged) {
                nudged = false;
                lastNudgeMillis = now;
            }
            return plannedMillis;
        } finally {
            lock.unlock();
        }
    }

    /** It outlives even an error, such as the application running out of memory for a moment. */
    private long turn() {
        if (blockedReason().isPresent()) {
            return nowMillis() + RETRY_MILLIS;
        }
        if (resumed.getCount() > 0) {
            return dropPackets();
        }
        try {
            port.drain(MAX_PACKETS_PER_TURN, this::receive);
        } catch (Throwable e) {
            log.warn("failed to take in a packet", e);
        }
        try {
            long due = node.poll(nowMillis());
            crashes.worked();
            afterTurn.forEach(Runnable::run);
            connectivity = node.connectivity(false);
            joined = node.joined();
            if (joined) {
                firstJoin.countDown();
            }
            return due;
        } catch (Throwable e) {
            log.warn("failed to do its periodic work", e);
            joined = false;
            OrreryException error = crashes.crashed(e, nowMillis());
            awaited.values().forEach(future -> future.completeExceptionally(error));
            crashListeners.forEach(listener -> log.guard("the handling of that failure", () -> listener.accept(error)));
            return nowMillis() + RETRY_MILLIS;
        }
    }

    /** A node that cannot do its work must not go on answering pings, or its peers would take it for healthy. */
    private void receive(Address from, byte[] packet) {
        if (!crashes.isLasting()) {
            node.receive(from, packet, nowMillis());
        }
    }

    public static void pause(long millis) {
        LockSupport.parkNanos(MILLISECONDS.toNanos(millis));
    }

    /** Left in the socket, they would keep waking the loop's thread. */
    private long dropPackets() {
        try {
            port.drain(MAX_PACKETS_PER_TURN, (from, packet) -> {});
        } catch (Throwable e) {
            log.warn("failed to take in a packet", e);
        }
        return nowMillis() + RETRY_MILLIS;
    }

    private void write(StoredState state) {
        String error = tryToStore(state);
        tell(node -> node.stored(state, error));
    }

    private @Nullable String tryToStore(StoredState state) {
        try {
            storage.store(state);
            return null;
        } catch (OrreryException e) {
            return e.getMessage();
        } catch (RuntimeException | Error e) {
            log.warn("failed to store its state", e);
            return e.toString();
        }
    }

    public static OrreryException interrupted() {
        Thread.currentThread().interrupt();
        return new OrreryException(UNAVAILABLE, "interrupted while waiting for the cluster");
    }

    private final class RealEffects implements Effects {
        @Override
        public void send(Address to, byte[] packet) {
            try {
                port.send(to, packet);
            } catch (IOException e) {
                log.warnOfKind("send: " + e.getMessage(), "cannot send to " + to + ": " + e.getMessage());
            }
        }

        @Override
        public void store(StoredState state) {
            writer.offer(state);
        }

        @Override
        public void reachedSelf(Address address) {
            selfListener.accept(address);
        }

        @Override
        public void log(System.Logger.Level level, String message) {
            log.log(level, message);
        }
    }
}
