package dev.orrery.sim.rounds;

import dev.orrery.fields.Device;
import dev.orrery.fields.Engine;
import dev.orrery.fields.Export;
import dev.orrery.fields.Inbox;
import dev.orrery.fields.Program;
import dev.orrery.fields.Sensor;
import dev.orrery.sim.topology.Topology;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One program running on every node of a network. The seed decides all that is random, on any number of threads.
 *
 * <p>Nodes go by their numbers in the {@link Topology}. In round 0, the first that {@link #step} runs, every node runs
 * once and hears nobody; so after round t, news has gone t hops.
 *
 * @param <R> a node's result
 */
public final class Simulation<R> {
    /** The nodes that one thread takes at a time. A smaller network is not worth sharing out. */
    private static final int CHUNK = 1024;

    private static final int REST_CHECK_ROUNDS = 16;

    private final Topology topology;
    private final Conditions conditions;
    private final Engine<R> engine;
    private final Chance chance;
    private final Chance clocks;
    private final Air air;
    private final List<Device<R>> devices = new ArrayList<>();
    private final @Nullable Object[] results;
    /** What a node's round in this tick left to send. It waits until all have run, so that their order is of no account. */
    private final @Nullable Export[] outbox;

    private final long[] dueAt;
    private final boolean[] down;
    private final boolean[] woken;
    private final boolean[] hasNews;
    private final int chunks;
    private boolean parallel = true;
    private boolean atRest;
    private int round = -1;
    private long tick;

    /** On lossless, synchronous rounds. */
    public Simulation(Topology topology, Program<R> program) {
        this(topology, program, Conditions.PERFECT, 0);
    }

    public Simulation(Topology topology, Program<R> program, Conditions conditions, long seed) {
        this.topology = topology;
        this.conditions = conditions;
        int size = topology.size();
        engine = new Engine<>(program, Duration.ofSeconds(1));
        chance = new Chance(seed);
        clocks = chance.forPurpose("clocks");
        air = new Air(topology, conditions, chance);
        IntStream.range(0, size).forEach(node -> devices.add(engine.device(topology.id(node))));
        results = new Object[size];
        outbox = new Export[size];
        dueAt = new long[size];
        down = new boolean[size];
        woken = new boolean[size];
        hasNews = new boolean[size];
        chunks = (size + CHUNK - 1) / CHUNK;
    }

    /** Keeps to the calling thread. Otherwise a large network uses the caller's fork-join pool, or the common one. */
    public Simulation<R> onOneThread() {
        parallel = false;
        return this;
    }

    public Topology topology() {
        return topology;
    }

    /** The last round that was run, or -1. */
    public int round() {
        return round;
    }

    /** Sets a node's sensor. The reading outlasts a crash. */
    public <T> Simulation<R> set(int node, Sensor<T> sensor, T value) {
        devices.get(node).set(sensor, value);
        woken[node] = conditions.schedule() == Schedule.REACTIVE;
        return this;
    }

    /** Runs one round. */
    public void step() {
        round++;
        air.beginRound(round);
        Snapshot before = round % REST_CHECK_ROUNDS == 0 && conditions.steady() ? snapshot() : null;
        if (round == 0) {
            runTick();
            return;
        }
        for (int i = 0; i < conditions.schedule().ticksPerRound; i++) {
            tick++;
            runTick();
        }
        atRest = before != null && before.sameAs(snapshot());
    }

    /** Runs so many rounds. */
    public Simulation<R> run(int rounds) {
        for (int i = 0; i < rounds; i++) {
            step();
        }
        return this;
    }

    /**
     * Whether the last round was seen to change nothing, so that left alone the network would never change. Comparing
     * states can cost as much as a round, so only every sixteenth is looked at.
     */
    public boolean isAtRest() {
        return atRest;
    }

    /** The state of every node at one moment. */
    public static final class Snapshot {
        private final List<Export> exports;

        private Snapshot(List<Export> exports) {
            this.exports = exports;
        }

        /** Whether every node is in the same state in another snapshot of the same simulation. */
        public boolean sameAs(Snapshot other) {
            return IntStream.range(0, exports.size())
                    .allMatch(node -> exports.get(node).sameState(other.exports.get(node)));
        }
    }

    public Snapshot snapshot() {
        return new Snapshot(devices.stream().map(Device::export).toList());
    }

    /** What a node's latest round returned. */
    @SuppressWarnings("unchecked") // Only the program's results are stored.
    public R result(int node) {
        Object result = results[node];
        if (result == null) {
            throw new IllegalStateException("node " + topology.id(node) + " has no result: it "
                    + (down[node] ? "is down" : "has not run a round, or the program returned null"));
        }
        return (R) result;
    }

    /** The results of the nodes that are up, in the order of their numbers. */
    public List<R> results() {
        return IntStream.range(0, down.length)
                .filter(this::isUp)
                .mapToObj(this::result)
                .toList();
    }

    public boolean isUp(int node) {
        return !down[node];
    }

    /** Whether both nodes are up and no partition lies between them. */
    public boolean together(int one, int other) {
        return isUp(one) && isUp(other) && air.sameSide(one, other);
    }

    /** Stops a node, which loses its state. Its neighbours keep its last message until that expires. */
    public void crash(int node) {
        down[node] = true;
        results[node] = null;
        air.send(node, null, tick);
        air.forget(node);
        devices.get(node).reset();
    }

    /** Starts a node that is down. It runs a first round at once, hearing nobody. */
    public void join(int node) {
        if (down[node]) {
            down[node] = false;
            if (round >= 0) {
                dueAt[node] = tick;
                runNode(node, new Inbox());
                send(node);
            }
        }
    }

    /** Cuts the links between the nodes that pass the test and the rest, in place of any earlier partition. */
    public void partition(IntPredicate oneSide) {
        air.split(oneSide);
    }

    public void heal() {
        air.split(node -> false);
    }

    /**
     * Replaces all that the nodes remember and have sent with arbitrary values, among them the ids of nodes that do not
     * exist. Round 0 must have run, to show what the program keeps.
     *
     * @param magnitude the largest size of a number; 1e19 reaches the limits of a long
     */
    public void scramble(double magnitude) {
        if (round < 0) {
            throw new IllegalStateException("run a round first, so that there is state to scramble");
        }
        Scrambler scrambler =
                new Scrambler(topology, magnitude, chance.forPurpose("scramble").bits(0, tick));
        for (int node = 0; node < down.length; node++) {
            if (isUp(node)) {
                devices.get(node).corrupt(scrambler::scramble);
                air.send(node, devices.get(node).export(), tick);
            }
        }
    }

    private void runTick() {
        if (parallel && chunks > 1) {
            IntStream.range(0, chunks).parallel().forEach(this::runChunk);
        } else {
            for (int chunk = 0; chunk < chunks; chunk++) {
                runChunk(chunk);
            }
        }
        for (int node = 0; node < outbox.length; node++) {
            if (outbox[node] != null) {
                send(node);
            }
        }
    }

    private void runChunk(int chunk) {
        // A new inbox is in the young generation, where storing into it is cheap under any collector.
        Inbox inbox = new Inbox();
        int end = Math.min(down.length, (chunk + 1) * CHUNK);
        for (int node = chunk * CHUNK; node < end; node++) {
            if ((dueAt[node] <= tick || woken[node]) && !down[node]) {
                air.receive(node, tick, inbox);
                runNode(node, inbox);
            }
        }
    }

    private void runNode(int node, Inbox inbox) {
        Device<R> device = devices.get(node);
        int ticksPerRound = conditions.schedule().ticksPerRound;
        double nowSeconds = (double) tick / ticksPerRound;
        Export before = device.export();
        boolean due = dueAt[node] <= tick;
        results[node] = due ? device.run(inbox, nowSeconds) : device.react(inbox, nowSeconds);
        woken[node] = false;
        if (due) {
            dueAt[node] = tick + ticksToNextRound(node, ticksPerRound);
        }
        if (conditions.schedule() == Schedule.REACTIVE) {
            hasNews[node] = engine.isNews(before, device.export());
        }
        if (due || hasNews[node]) {
            outbox[node] = device.export();
        }
    }

    private int ticksToNextRound(int node, int ticksPerRound) {
        if (ticksPerRound == 1) {
            return 1;
        }
        double draw = clocks.uniform(node, tick);
        return tick == 0
                ? 1 + (int) (draw * ticksPerRound)
                : ticksPerRound * 3 / 4 + (int) (draw * (ticksPerRound / 2.0 + 1));
    }

    private void send(int node) {
        air.send(node, outbox[node], tick);
        outbox[node] = null;
        if (hasNews[node]) {
            air.markHearers(node, woken);
        }
    }
}
