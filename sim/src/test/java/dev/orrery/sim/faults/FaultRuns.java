package dev.orrery.sim.faults;

import dev.orrery.protocol.testing.Shape;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.random.RandomGenerator;
import java.util.stream.LongStream;

/**
 * Runs many seeds, and goes on past those that fail. {@code -Dorrery.seeds=N} says how many and {@code -Dorrery.from=N}
 * the first; {@code -Dorrery.seed=N} replays one, and prints its trace. {@code -Dorrery.hosts=N} makes
 * each run a short one on that many hosts.
 */
final class FaultRuns {
    /** Null unless it is given. */
    private static final Integer HOSTS = Integer.getInteger("orrery.hosts");

    final CheckCounts counts = new CheckCounts();

    /** By seed. */
    final Map<Long, AssertionError> failures = new TreeMap<>();

    private final long seeds;
    private final String label;
    private final LongFunction<FaultRun> runs;

    private FaultRuns(String label, LongFunction<FaultRun> runs, long seeds) {
        this.seeds = seeds;
        this.label = label;
        this.runs = runs;
    }

    private static boolean isReplay() {
        return Long.getLong("orrery.seed") != null;
    }

    /** @param sized makes a shape of a given number of hosts */
    static FaultRuns of(
            String label,
            Function<RandomGenerator, Shape> shapes,
            BiFunction<RandomGenerator, Integer, Shape> sized,
            int defaultSeeds) {
        long first = Long.getLong("orrery.seed", Long.getLong("orrery.from", 0));
        long seeds = isReplay() ? 1 : Integer.getInteger("orrery.seeds", defaultSeeds);
        FaultRuns runs = new FaultRuns(
                label,
                seed -> HOSTS == null
                        ? new FaultRun(seed, shapes)
                        : new FaultRun(seed, random -> sized.apply(random, HOSTS), FaultPlan::large),
                seeds);
        LongStream.range(first, first + seeds).parallel().forEach(runs::run);
        System.out.println(label + ": " + runs.failures.size() + " of " + seeds + " seeds fail\n" + runs.counts);
        return runs;
    }

    /** The shares of a few seeds are mostly chance, and the short runs of large fleets leave some checks out. */
    boolean isLargeEnoughForFloors() {
        return seeds >= 100 && HOSTS == null;
    }

    private void run(long seed) {
        FaultRun run = runs.apply(seed);
        AssertionError failure = null;
        try {
            run.run();
        } catch (AssertionError e) {
            failure = e;
        }
        if (isReplay()) {
            run.context.trace.forEach(System.out::println);
        }
        record(seed, run.context.counts, failure);
    }

    private synchronized void record(long seed, CheckCounts checked, AssertionError failure) {
        counts.addAll(checked);
        if (failure != null) {
            failures.put(seed, failure);
            System.out.println(label + ": " + failure.getMessage());
        }
    }
}
