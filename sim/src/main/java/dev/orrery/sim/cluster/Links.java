package dev.orrery.sim.cluster;

import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What the simulated network does to packets. It starts perfect, with 1 ms between any two hosts. */
public final class Links {
    /** The one-way delay between two hosts. */
    public interface Latency {
        long millis(SimulatedHost from, SimulatedHost to);
    }

    private Latency latency = (from, to) -> 1;
    private @Nullable BiPredicate<SimulatedHost, SimulatedHost> blocked;
    private BiFunction<SimulatedHost, SimulatedHost, @Nullable Bottleneck> bottlenecks = (from, to) -> null;
    private double loss;
    private double duplication;
    private int jitterMillis;
    private double lateness;
    private int maxLateMillis;
    private long lastLateArrival;

    Links() {}

    public Links latency(Latency model) {
        latency = model;
        return this;
    }

    /** Says which bottleneck, if any, packets from one host to another pass through. */
    public Links bottlenecks(BiFunction<SimulatedHost, SimulatedHost, @Nullable Bottleneck> route) {
        bottlenecks = route;
        return this;
    }

    /** The chance that each packet is dropped. */
    public Links loss(double probability) {
        loss = probability;
        return this;
    }

    /** The chance that each packet comes twice. */
    public Links duplication(double probability) {
        duplication = probability;
        return this;
    }

    /** Delays each packet by up to this much more, which reorders them. */
    public Links jitter(int millis) {
        jitterMillis = millis;
        return this;
    }

    /** The chance that each packet is held back, for any time up to the given one. */
    public Links lateness(double probability, int maxMillis) {
        lateness = probability;
        maxLateMillis = maxMillis;
        return this;
    }

    /** When the last packet that has been held back arrives. */
    public long lastLateArrival() {
        return lastLateArrival;
    }

    /** Whether every packet that is sent now arrives promptly. */
    public boolean isReliable() {
        return blocked == null && loss == 0 && lateness == 0;
    }

    /** Drops every packet from the first host to the second where the test holds, as well as those dropped already. */
    public Links block(BiPredicate<SimulatedHost, SimulatedHost> test) {
        blocked = blocked == null ? test : blocked.or(test);
        return this;
    }

    /** Cuts the hosts for which the test holds off from the rest, in both directions. */
    public Links partition(Predicate<SimulatedHost> side) {
        return block((from, to) -> side.test(from) != side.test(to));
    }

    /** Lifts every block and partition. */
    public Links heal() {
        blocked = null;
        return this;
    }

    /** When a packet has passed any bottleneck on its way, or {@link Bottleneck#DROPPED}. */
    long departure(SimulatedHost from, SimulatedHost to, int bytes, long now) {
        Bottleneck bottleneck = bottlenecks.apply(from, to);
        return bottleneck == null ? now : bottleneck.pass(bytes, now);
    }

    /** How many copies of a packet arrive. */
    int copies(SimulatedHost from, SimulatedHost to, RandomGenerator random) {
        if ((blocked != null && blocked.test(from, to)) || (loss > 0 && random.nextDouble() < loss)) {
            return 0;
        }
        return duplication > 0 && random.nextDouble() < duplication ? 2 : 1;
    }

    long arrival(SimulatedHost from, SimulatedHost to, long now, RandomGenerator random) {
        long at = now + latency.millis(from, to) + (jitterMillis > 0 ? random.nextInt(jitterMillis + 1) : 0);
        if (lateness > 0 && random.nextDouble() < lateness) {
            at += random.nextInt(maxLateMillis + 1);
            lastLateArrival = Math.max(lastLateArrival, at);
        }
        return at;
    }
}
