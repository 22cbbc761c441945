package dev.orrery.sim.cluster;

import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.host.Environment;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.trust.Identity;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A machine that runs one {@link Node} at a time, and has a disk that outlives it. */
@SuppressWarnings("exports") // Scripts of faults work on the protocol's own nodes, addresses and stored state.
public final class SimulatedHost {
    private static final long DISK_MILLIS = 2;
    private static final int SOCKET_BUFFER_PACKETS = 256;
    private static final int MAX_LOG_LINES = 200;
    private static final int MAX_POLLS_AT_ONCE = 10_000;
    private static final List<ClusterKey> FIRST_KEY = List.of(SimulatedCluster.key(0));

    private final SimulatedCluster cluster;
    private final int index;
    private final String name;
    private Address address;
    private List<Address> seeds = List.of();
    private Map<String, Value> attributes = Map.of();
    private StoredState disk = StoredState.EMPTY;
    private List<String> log = List.of();
    private @Nullable String diskError;
    private @Nullable Run run;
    private List<ClusterKey> keys = FIRST_KEY;
    private @Nullable Identity identity;
    private long clockOffsetMillis;
    private long suspendedMillis;
    private long bytesSent;

    SimulatedHost(SimulatedCluster cluster, int index, String name, Address address) {
        this.index = index;
        this.cluster = cluster;
        this.name = Names.host(name);
        this.address = address;
    }

    /** Its place in {@link SimulatedCluster#hosts}. */
    public int index() {
        return index;
    }

    public String name() {
        return name;
    }

    public Address address() {
        return address;
    }

    public boolean isRunning() {
        return run != null;
    }

    public boolean isPaused() {
        return run != null && run.backlog != null;
    }

    /** The running node, which is polled at this instant to act on whatever the caller asks of it. */
    public Node node() {
        Run current = running();
        current.pollAt(cluster.now());
        return current.node;
    }

    /** The running node, for calls that ask nothing of it. */
    public Node peek() {
        return running().node;
    }

    /** The bytes that it has sent, with IP and UDP headers. */
    public long bytesSent() {
        return bytesSent;
    }

    /** Its latest log lines. */
    public List<String> log() {
        return log;
    }

    /** The attributes that it has been given, which it keeps across restarts. */
    public Map<String, Value> attributes() {
        return attributes;
    }

    public SimulatedHost set(String attribute, @Nullable Object value) {
        return set(Map.of(attribute, Value.of(value)));
    }

    public SimulatedHost set(Map<String, Value> changes) {
        if (run != null) {
            node().set(changes);
        }
        Map<String, Value> merged = new HashMap<>(attributes);
        merged.putAll(changes);
        merged.values().removeIf(Value::isNull);
        attributes = Map.copyOf(merged);
        return this;
    }

    /** Sets the addresses that it joins through, at this start and later ones. */
    public SimulatedHost joinThrough(List<Address> addresses) {
        seeds = List.copyOf(addresses);
        if (run != null) {
            node().seeds(seeds);
        }
        return this;
    }

    /** Gives it other {@linkplain SimulatedCluster#key keys} from its next start, as a key file would. */
    public SimulatedHost useKey(int... numbers) {
        keys = Arrays.stream(numbers).mapToObj(SimulatedCluster::key).toList();
        return this;
    }

    /** Gives it a certificate, or none, from its next start. */
    public SimulatedHost identity(@Nullable Identity value) {
        identity = value;
        return this;
    }

    public @Nullable Identity identity() {
        return identity;
    }

    /** Starts a new node on what the disk holds, in place of any that runs. */
    public SimulatedHost start() {
        boot(disk.equals(StoredState.EMPTY) ? disk : StoredState.decode(disk.encode()));
        wakeAt(cluster.now());
        cluster.tell(listener -> listener.started(this));
        return this;
    }

    /** Makes a node that does nothing until it is woken. */
    Node boot(StoredState stored) {
        run = new Run(stored);
        disk = stored;
        cluster.bind(this);
        run.node.set(attributes);
        run.node.seeds(seeds);
        return run.node;
    }

    void wakeAt(long millis) {
        running().pollAt(millis);
    }

    /** Stops at once, with no goodbye. Writes that were under way are lost. */
    public SimulatedHost crash() {
        run = null;
        return this;
    }

    /** Says goodbye, and then stops. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void leave() {
        Run leaving = running();
        cluster.tell(listener -> listener.leaving(this));
        node().leave().thenRun(() -> run = leaving.isCurrent() ? null : run);
    }

    /** Freezes it, as SIGSTOP does. Packets wait, as far as its socket's buffer allows. */
    public void pause() {
        Run current = running();
        if (current.backlog == null) {
            current.backlog = new ArrayList<>();
            current.postponed = new ArrayList<>();
        }
    }

    public void resume() {
        Run current = running();
        List<Runnable> backlog = current.backlog;
        current.backlog = null;
        if (backlog != null) {
            backlog.forEach(Runnable::run);
        }
        current.postponed.forEach(step -> later(0, step));
        current.postponed = List.of();
        current.pollAt(cluster.now());
    }

    public SimulatedHost wipeDisk() {
        cluster.tell(listener -> listener.wiped(this));
        return restore(StoredState.EMPTY);
    }

    /** Replaces what its disk holds. */
    public SimulatedHost restore(StoredState state) {
        disk = state;
        return this;
    }

    /** Makes every write fail with this message; null mends the disk. */
    public void failWrites(@Nullable String error) {
        diskError = error;
    }

    /** Why writes fail, if they do. */
    public @Nullable String diskError() {
        return diskError;
    }

    /** The running node's clock, which goes on after that node has stopped. */
    public LongSupplier nodeClock() {
        Run current = running();
        return () -> cluster.now() + current.offsetMillis;
    }

    /** Runs a step on the node's thread after a delay, and after any pause; or never, if this node stops first. */
    public void later(long millis, Runnable step) {
        Run current = running();
        cluster.at(cluster.now() + millis, () -> current.perform(step));
    }

    /** Moves its clock. A running node's clock is monotonic, so only a stopped host's can go back. */
    public SimulatedHost shiftClock(long millis) {
        if (run != null && millis < 0) {
            throw new IllegalStateException("a running node's clock cannot go back");
        }
        clockOffsetMillis += millis;
        if (run != null) {
            run.offsetMillis = clockOffsetMillis;
            run.pollAt(cluster.now());
            cluster.tell(listener -> listener.clockJumped(this));
        }
        return this;
    }

    /** Takes another address from its next start. */
    public SimulatedHost moveTo(Address other) {
        run = null;
        address = other;
        return this;
    }

    /** Has the node believe that its machine has just been suspended for that long, with its clock standing still. */
    public SimulatedHost reportSuspension(long millis) {
        suspendedMillis += millis;
        return this;
    }

    /** Hands it a packet now, whoever made it. */
    public void receive(Address from, byte[] packet) {
        Run current = run;
        if (current == null) {
            return;
        }
        if (current.backlog == null) {
            current.node.receive(from, packet, clock());
            current.poll();
        } else if (current.backlog.size() < SOCKET_BUFFER_PACKETS) {
            current.backlog.add(() -> current.node.receive(from, packet, clock()));
        }
    }

    @Override
    public String toString() {
        return name;
    }

    private long clock() {
        return cluster.now() + clockOffsetMillis;
    }

    private Run running() {
        Run current = run;
        if (current == null) {
            throw new IllegalStateException(name + " is not running");
        }
        return current;
    }

    /** One life of the host's agent. */
    private final class Run implements Environment, Disk, Runnable {
        final Node node;

        /** What waits while it is paused. */
        @Nullable
        List<Runnable> backlog;

        List<Runnable> postponed = List.of();
        long offsetMillis = clockOffsetMillis;
        private long scheduledAt = Long.MAX_VALUE;

        Run(StoredState stored) {
            NodeConfig config = cluster.configure(
                    NodeConfig.builder(name, address).joining(!seeds.isEmpty()).identity(identity));
            node = new Node(config, cluster.crypto(keys), cluster.random().nextLong(), stored, this, this);
        }

        boolean isCurrent() {
            return this.equals(run);
        }

        void perform(Runnable step) {
            if (isCurrent() && backlog != null) {
                postponed.add(step);
            } else if (isCurrent()) {
                pollAt(cluster.now());
                step.run();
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
                poll();
            }
        }

        void poll() {
            for (int polls = 0; isCurrent() && backlog == null; polls++) {
                long due = node.poll(clock());
                if (due > clock()) {
                    pollAt(due - clockOffsetMillis);
                    return;
                }
                if (polls > MAX_POLLS_AT_ONCE) {
                    throw new IllegalStateException(name + " always has work at " + cluster.now() + " ms");
                }
            }
        }

        @Override
        public void send(Address to, byte[] packet) {
            bytesSent += cluster.transmit(SimulatedHost.this, to, packet);
        }

        @Override
        public <T> T intern(long fingerprint, T value) {
            return cluster.share(fingerprint, value);
        }

        @Override
        public List<byte[]> recovered() {
            return List.of(disk.encode());
        }

        /** It keeps the state and not its bytes, so that hosts share one catalog. */
        @Override
        public void write(Batch batch, boolean replace, Consumer<@Nullable String> done) {
            StoredState state = (StoredState) batch;
            cluster.tell(listener -> listener.storing(SimulatedHost.this, state));
            cluster.at(cluster.now() + DISK_MILLIS, () -> {
                if (isCurrent()) {
                    disk = diskError == null ? state : disk;
                    done.accept(diskError);
                    poll();
                }
            });
        }

        @Override
        public long suspendedMillis() {
            return suspendedMillis;
        }

        @Override
        public void log(Level level, String message) {
            List<String> lines = new ArrayList<>(log.subList(log.size() < MAX_LOG_LINES ? 0 : 1, log.size()));
            lines.add(message);
            log = Collections.unmodifiableList(lines);
            cluster.tell(listener -> listener.logged(SimulatedHost.this, message));
        }
    }
}
