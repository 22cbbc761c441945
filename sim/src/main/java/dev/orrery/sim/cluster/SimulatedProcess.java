package dev.orrery.sim.cluster;

import dev.orrery.protocol.Node;
import dev.orrery.protocol.host.Environment;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Crypto;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One life of a host's agent: the event loop that gives its {@link Node} packets and turns.
 *
 * <p>Work is done at once, and its {@link CpuCost} then keeps the loop busy. What it sends leaves when the work before it
 * has been paid for. Packets that arrive meanwhile wait in the socket's buffer, and are taken in one batch.
 */
final class SimulatedProcess implements Environment, Disk, Runnable {
    private static final int SOCKET_BUFFER_PACKETS = 256;
    private static final int MAX_POLLS_AT_ONCE = 10_000;
    private static final long NANOS_PER_MILLI = 1_000_000;

    private record Datagram(Address from, byte[] packet) {}

    final Node node;

    private final SimulatedCluster cluster;
    private final SimulatedHost host;

    /** Null while it is empty. */
    private @Nullable List<Datagram> socketBuffer;

    /** The steps that came due during a pause. Null unless it is paused. */
    private @Nullable List<Runnable> postponed;

    private long clockOffsetMillis;
    private long scheduledAt = Long.MAX_VALUE;
    private long busyUntilNanos;

    SimulatedProcess(
            SimulatedCluster cluster, SimulatedHost host, NodeConfig config, Crypto crypto, StoredState stored) {
        this.cluster = cluster;
        this.host = host;
        this.clockOffsetMillis = host.clockOffsetMillis();
        this.node = new Node(config, crypto, cluster.random().nextLong(), stored, this, this);
    }

    long clock() {
        return cluster.now() + clockOffsetMillis;
    }

    void shiftClock(long millis) {
        clockOffsetMillis += millis;
        pollAt(cluster.now());
    }

    boolean isPaused() {
        return postponed != null;
    }

    void pause() {
        if (postponed == null) {
            postponed = new ArrayList<>();
        }
    }

    void resume() {
        List<Runnable> steps = postponed;
        postponed = null;
        if (steps != null) {
            emptySocketBuffer();
            steps.forEach(step -> later(0, step));
        }
        pollAt(cluster.now());
    }

    void later(long millis, Runnable step) {
        cluster.at(cluster.now() + millis, () -> {
            if (host.runs(this) && postponed != null) {
                postponed.add(step);
            } else if (host.runs(this)) {
                pollAt(cluster.now());
                step.run();
            }
        });
    }

    void receive(Address from, byte[] packet) {
        if (socketBuffer == null && !isPaused() && !isBusy()) {
            take(from, packet);
            poll();
            return;
        }
        if (socketBuffer == null) {
            socketBuffer = new ArrayList<>();
        }
        if (socketBuffer.size() < SOCKET_BUFFER_PACKETS) {
            socketBuffer.add(new Datagram(from, packet));
        }
        if (!isPaused()) {
            pollAt(freeAt());
        }
    }

    void pollAt(long millis) {
        if (millis < scheduledAt) {
            scheduledAt = millis;
            cluster.at(millis, this);
        }
    }

    @Override
    public void run() {
        if (cluster.now() >= scheduledAt) {
            scheduledAt = Long.MAX_VALUE;
            pollWhenFree();
        }
    }

    @Override
    public void send(Address to, byte[] packet) {
        host.countSent(packet.length + SimulatedCluster.HEADER_BYTES);
        spend(host.cpuCost().packetNanos(packet.length));
        if (isBusy()) {
            cluster.at(freeAt(), () -> cluster.router().send(host, to, packet));
        } else {
            cluster.router().send(host, to, packet);
        }
    }

    @Override
    public <T> T intern(long fingerprint, T value) {
        return cluster.share(fingerprint, value);
    }

    @Override
    public List<byte[]> recovered() {
        return List.of(host.stored().encode());
    }

    /** It keeps the state and not its bytes, so that hosts share one catalog. */
    @Override
    public void write(Batch batch, boolean replace, Consumer<@Nullable String> done) {
        StoredState state = (StoredState) batch;
        cluster.tell(listener -> listener.storing(host, state));
        cluster.at(cluster.now() + host.diskMillis(), () -> {
            if (host.runs(this)) {
                if (host.diskError() == null) {
                    host.restore(state);
                }
                done.accept(host.diskError());
                pollWhenFree();
            }
        });
    }

    @Override
    public long suspendedMillis() {
        return host.suspendedMillis();
    }

    @Override
    public void log(Level level, String message) {
        host.append(message);
    }

    private void pollWhenFree() {
        if (isBusy()) {
            pollAt(freeAt());
        } else if (host.runs(this) && !isPaused()) {
            emptySocketBuffer();
            poll();
        }
    }

    private void poll() {
        for (int polls = 0; host.runs(this) && !isPaused(); polls++) {
            spend(host.cpuCost().turnNanos());
            long due = node.poll(clock());
            if (due > clock() || isBusy()) {
                pollAt(Math.max(due, clock()) - clockOffsetMillis);
                return;
            }
            if (polls > MAX_POLLS_AT_ONCE) {
                throw new IllegalStateException(host + " always has work at " + cluster.now() + " ms");
            }
        }
    }

    private void emptySocketBuffer() {
        List<Datagram> waiting = socketBuffer;
        socketBuffer = null;
        if (waiting != null) {
            waiting.forEach(datagram -> take(datagram.from(), datagram.packet()));
        }
    }

    private void take(Address from, byte[] packet) {
        spend(host.cpuCost().packetNanos(packet.length));
        node.receive(from, packet, clock());
    }

    private void spend(long nanos) {
        if (nanos > 0) {
            busyUntilNanos = Math.max(busyUntilNanos, cluster.now() * NANOS_PER_MILLI) + nanos;
        }
    }

    /** The millisecond in which its work so far ends. */
    private long freeAt() {
        return busyUntilNanos / NANOS_PER_MILLI;
    }

    private boolean isBusy() {
        return freeAt() > cluster.now();
    }
}
