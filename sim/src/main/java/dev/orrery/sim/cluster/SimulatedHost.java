package dev.orrery.sim.cluster;

import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.trust.Identity;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A machine that runs one {@link Node} at a time, and has a disk that outlives it. */
@SuppressWarnings("exports") // Scripts of faults work on the protocol's own nodes, addresses and stored state.
public final class SimulatedHost {
    /** How long a write takes, unless the disk has been made slow. */
    public static final int DEFAULT_DISK_MILLIS = 2;

    private static final int MAX_LOG_LINES = 200;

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
    private @Nullable SimulatedProcess process;
    private List<ClusterKey> keys = FIRST_KEY;
    private @Nullable Identity identity;
    private @Nullable Nat nat;
    private CpuCost cpuCost = CpuCost.NONE;
    private int diskMillis = DEFAULT_DISK_MILLIS;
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
        return process != null;
    }

    public boolean isPaused() {
        return process != null && process.isPaused();
    }

    /** The running node, which is polled at this instant to act on whatever the caller asks of it. */
    public Node node() {
        SimulatedProcess current = running();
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
        if (process != null) {
            node().set(changes);
        }
        Map<String, Value> merged = new HashMap<>(attributes);
        merged.putAll(changes);
        merged.values().removeIf(Value::isNull);
        attributes = Map.copyOf(merged);
        return this;
    }

    public List<Address> seeds() {
        return seeds;
    }

    /** Sets the addresses that it joins through, at this start and later ones. */
    public SimulatedHost joinThrough(List<Address> addresses) {
        seeds = List.copyOf(addresses);
        if (process != null) {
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
        NodeConfig config = cluster.configure(
                NodeConfig.builder(name, address).joining(!seeds.isEmpty()).identity(identity));
        process = new SimulatedProcess(cluster, this, config, cluster.crypto(keys), stored);
        disk = stored;
        cluster.router().bind(this);
        process.node.set(attributes);
        process.node.seeds(seeds);
        return process.node;
    }

    void wakeAt(long millis) {
        running().pollAt(millis);
    }

    /** Stops at once, with no goodbye. Writes that were under way are lost. */
    public SimulatedHost crash() {
        process = null;
        return this;
    }

    /** Says goodbye, and then stops. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void leave() {
        SimulatedProcess leaving = running();
        cluster.tell(listener -> listener.leaving(this));
        node().leave().thenRun(() -> process = runs(leaving) ? null : process);
    }

    /** Freezes it, as SIGSTOP does. Packets wait, as far as its socket's buffer allows. */
    public void pause() {
        running().pause();
    }

    public void resume() {
        running().resume();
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

    /** Sets how long each write that begins from now on takes to reach the disk. */
    public SimulatedHost diskMillis(int millis) {
        if (millis < 0) {
            throw new IllegalArgumentException("a write cannot take " + millis + " ms");
        }
        diskMillis = millis;
        return this;
    }

    public int diskMillis() {
        return diskMillis;
    }

    /** Sets how long its work takes from now on. */
    public SimulatedHost cpuCost(CpuCost cost) {
        cpuCost = cost;
        return this;
    }

    /** The running node's clock, which goes on after that node has stopped. */
    public LongSupplier nodeClock() {
        return running()::clock;
    }

    /** Runs a step on the node's thread after a delay, and after any pause; or never, if this node stops first. */
    public void later(long millis, Runnable step) {
        running().later(millis, step);
    }

    /** Moves its clock. A running node's clock is monotonic, so only a stopped host's can go back. */
    public SimulatedHost shiftClock(long millis) {
        if (process != null && millis < 0) {
            throw new IllegalStateException("a running node's clock cannot go back");
        }
        clockOffsetMillis += millis;
        if (process != null) {
            process.shiftClock(millis);
            cluster.tell(listener -> listener.clockJumped(this));
        }
        return this;
    }

    /** Takes another address from its next start. */
    public SimulatedHost moveTo(Address other) {
        process = null;
        address = other;
        return this;
    }

    /** Gives it another address at once, which a running node follows. Packets to the old one are lost. */
    public SimulatedHost changeAddress(Address other) {
        address = other;
        if (process != null) {
            cluster.router().bind(this);
            Node node = process.node;
            later(0, () -> node.changeAddress(address));
        }
        return this;
    }

    /** Puts it behind a router of its own, or behind none. The address that it advertises stays the same. */
    public SimulatedHost nat(@Nullable Nat router) {
        nat = router;
        if (process != null) {
            cluster.router().bind(this);
        }
        return this;
    }

    public @Nullable Nat nat() {
        return nat;
    }

    /** Has the node believe that its machine has just been suspended for that long, with its clock standing still. */
    public SimulatedHost reportSuspension(long millis) {
        suspendedMillis += millis;
        return this;
    }

    /** Hands it a packet now, whoever made it. */
    public void receive(Address from, byte[] packet) {
        if (process != null) {
            process.receive(from, packet);
        }
    }

    @Override
    public String toString() {
        return name;
    }

    boolean runs(SimulatedProcess candidate) {
        return candidate.equals(process);
    }

    StoredState stored() {
        return disk;
    }

    CpuCost cpuCost() {
        return cpuCost;
    }

    long clockOffsetMillis() {
        return clockOffsetMillis;
    }

    long suspendedMillis() {
        return suspendedMillis;
    }

    void countSent(int bytes) {
        bytesSent += bytes;
    }

    void append(String line) {
        List<String> lines = new ArrayList<>(log.subList(log.size() < MAX_LOG_LINES ? 0 : 1, log.size()));
        lines.add(line);
        log = Collections.unmodifiableList(lines);
        cluster.tell(listener -> listener.logged(this, line));
    }

    private SimulatedProcess running() {
        SimulatedProcess current = process;
        if (current == null) {
            throw new IllegalStateException(name + " is not running");
        }
        return current;
    }
}
