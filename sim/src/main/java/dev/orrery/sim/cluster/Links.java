package dev.orrery.sim.cluster;

import dev.orrery.base.Hashes;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.ToIntBiFunction;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What the simulated network does to packets. It starts perfect, with 1 ms between any two hosts. */
public final class Links {
    /** The one-way delay between two hosts. */
    public interface Latency {
        long millis(SimulatedHost from, SimulatedHost to);
    }

    /** A packet that waits this long in a queue shows that its link is congested. */
    private static final long CONGESTED_MILLIS = 500;

    private final long seed;
    private Latency latency = (from, to) -> 1;
    private BiFunction<SimulatedHost, SimulatedHost, @Nullable Bottleneck> bottlenecks = (from, to) -> null;
    private @Nullable ToIntBiFunction<SimulatedHost, SimulatedHost> pathMtu;
    private @Nullable BurstLoss burstLoss;
    private @Nullable OrderedJitter orderedJitter;
    private @Nullable BiPredicate<SimulatedHost, SimulatedHost> blocked;
    private double loss;
    private double duplication;
    private int jitterMillis;
    private double lateness;
    private int maxLateMillis;
    private long lastLateArrival;
    private long congestedUntil;

    Links(long seed) {
        this.seed = seed;
    }

    public Links latency(Latency model) {
        latency = model;
        return this;
    }

    public Latency latency() {
        return latency;
    }

    /** Says which bottleneck, if any, packets from one host to another pass through. */
    public Links bottlenecks(BiFunction<SimulatedHost, SimulatedHost, @Nullable Bottleneck> route) {
        bottlenecks = route;
        return this;
    }

    /**
     * Says how large a packet from one host to another may be, with its IP and UDP headers. A larger one is dropped in
     * silence. Null lifts the limit.
     */
    public Links pathMtu(@Nullable ToIntBiFunction<SimulatedHost, SimulatedHost> bytes) {
        pathMtu = bytes;
        return this;
    }

    /**
     * Has each path, from one host to another, lose every packet in bursts. This comes on top of {@link #loss}.
     *
     * @param share the share of the time that a path spends in bursts; 0 ends them
     * @param meanMillis the mean length of a burst
     */
    public Links burstLoss(double share, int meanMillis) {
        if (!(share >= 0 && share < 1) || (share > 0 && meanMillis < 1)) {
            throw new IllegalArgumentException(
                    "bursts of loss need a share from 0 to below 1 and a length of at least 1 ms, not " + share
                            + " and " + meanMillis + " ms");
        }
        burstLoss = share == 0 ? null : new BurstLoss(share, meanMillis);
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

    /** Delays each packet by up to this much more, and keeps those of one path in order. */
    public Links orderedJitter(int millis) {
        orderedJitter = millis > 0 ? new OrderedJitter(millis) : null;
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

    /** When a bottleneck last dropped a packet, or lets go of the last one that had to wait long. */
    public long congestedUntil() {
        return congestedUntil;
    }

    /** Whether every packet that is sent now arrives promptly, unless it meets {@linkplain #congestedUntil congestion}. */
    public boolean isReliable() {
        return blocked == null && loss == 0 && lateness == 0 && burstLoss == null && pathMtu == null;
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
        if (pathMtu != null && bytes > pathMtu.applyAsInt(from, to)) {
            return Bottleneck.DROPPED;
        }
        Bottleneck bottleneck = bottlenecks.apply(from, to);
        long departure = bottleneck == null ? now : bottleneck.pass(bytes, now);
        if (departure == Bottleneck.DROPPED || departure - now >= CONGESTED_MILLIS) {
            congestedUntil = Math.max(congestedUntil, Math.max(now, departure));
        }
        return departure;
    }

    /** How many copies of a packet arrive. */
    int copies(SimulatedHost from, SimulatedHost to, long now, RandomGenerator random) {
        if (burstLoss != null && burstLoss.isBad(path(from, to), now)) {
            return 0;
        }
        if ((blocked != null && blocked.test(from, to)) || (loss > 0 && random.nextDouble() < loss)) {
            return 0;
        }
        return duplication > 0 && random.nextDouble() < duplication ? 2 : 1;
    }

    long arrival(SimulatedHost from, SimulatedHost to, long now, RandomGenerator random) {
        long at = now + latency.millis(from, to) + (jitterMillis > 0 ? random.nextInt(jitterMillis + 1) : 0);
        if (orderedJitter != null) {
            at += orderedJitter.delayMillis(path(from, to), now);
        }
        if (lateness > 0 && random.nextDouble() < lateness) {
            at += random.nextInt(maxLateMillis + 1);
            lastLateArrival = Math.max(lastLateArrival, at);
        }
        return at;
    }

    private long path(SimulatedHost from, SimulatedHost to) {
        return Hashes.of(seed, (long) from.index() << Integer.SIZE | to.index());
    }
}
