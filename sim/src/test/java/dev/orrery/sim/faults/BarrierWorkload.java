package dev.orrery.sim.faults;

import dev.orrery.api.Passage;
import dev.orrery.coordination.polls.RoundOptions;
import dev.orrery.protocol.Node;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/** Waits at barriers: at numbered generations of one name, and in a loop at another. */
final class BarrierWorkload implements Workload {
    static final String NUMBERED = "numbered";

    private static final String LOOP = "loop";

    /** @param generation 0 in the loop */
    private record Arrival(long generation, String waiter, Copies copies) {}

    private record Waiter(Node node, String party) {}

    private final RunContext context;
    private final int count;
    private final List<Arrival> arrivals = new ArrayList<>();
    private final Map<Waiter, Long> passedInLoop = new HashMap<>();
    private long newest = 1;
    private long passes;

    BarrierWorkload(RunContext context) {
        this.context = context;
        this.count = context.random.nextInt(2, 5);
    }

    @Override
    public void act(SimulatedHost host) {
        newest += waitersAt(newest) > count ? 1 : 0;
        long generation =
                context.random.nextInt(3) == 0 ? 0 : context.random.nextLong(Math.max(1, newest - 1), newest + 1);
        Waiter waiter = new Waiter(host.peek(), context.any(List.of("", "p")));
        long passedBefore = passedInLoop.getOrDefault(waiter, 0L);
        CompletableFuture<Passage> request = await(host, generation, waiter.party, context.random.nextInt(4_000));
        Copies copies = context.durability.track(host, Copies.Spread.TWO_HOSTS, request);
        arrivals.add(new Arrival(generation, host + " " + waiter.party, copies));
        context.submit(host, "'" + waiter.party + "' waits at generation " + generation, request, passage -> {
            if (!passage.passed()) {
                return;
            }
            passes++;
            if (host.diskError() != null) {
                // A waiter is told that it has passed before its own disk has the arrival.
                copies.wiped(host);
            }
            context.require(
                    waitersAt(generation) >= count,
                    () -> "a barrier opened early: " + passage + " after " + waitersAt(generation) + " had arrived");
            if (generation == 0) {
                context.require(
                        passage.generation() > passedBefore,
                        () -> host + " passed generation " + passedBefore + " of a barrier, and then " + passage);
                passedInLoop.merge(waiter, passage.generation(), Math::max);
            }
        });
    }

    /** One more waiter at each generation must find there all that are sure to have arrived, and no others. */
    @Override
    public void verify(List<SimulatedHost> group) {
        for (int i = 0; i < arrivals.size(); i++) {
            context.counts.count(Check.BARRIER_NOT_EARLY, i < passes);
        }
        if (group.size() == 1 && group.get(0).peek().services().membership().isIsolated()) {
            // It is right to refuse an arrival that no second host can store.
            return;
        }
        for (long generation = 1; generation <= newest; generation++) {
            Set<String> kept = new TreeSet<>();
            for (Arrival arrival : arrivals) {
                if (arrival.generation == generation && mustCount(arrival, group)) {
                    kept.add(arrival.waiter);
                }
            }
            long most = waitersAt(generation) + 1;
            Passage passage = context.cluster.await(await(context.any(group), generation, "last", 0));
            context.require(
                    passage.passed() || passage.arrived() > kept.size(),
                    () -> "an arrival is lost: " + passage + " after " + kept + " and one more");
            context.require(
                    passage.arrived() <= most && passage.passed() == passage.arrived() >= count,
                    () -> "a barrier counts wrongly: " + passage + " after at most " + most);
        }
    }

    private boolean mustCount(Arrival arrival, List<SimulatedHost> group) {
        return context.counts.count(
                Check.ARRIVAL_KEPT,
                arrival.copies.isSurelyWithin(group) && !context.revoked.contains(arrival.copies.writer));
    }

    private CompletableFuture<Passage> await(SimulatedHost host, long generation, String party, long timeoutMillis) {
        RoundOptions terms = new RoundOptions(generation, BallotWorkload.RETENTION_MILLIS);
        return context.at(host).barriers().await(generation == 0 ? LOOP : NUMBERED, count, party, terms, timeoutMillis);
    }

    private long waitersAt(long generation) {
        return arrivals.stream()
                .filter(arrival -> arrival.generation == generation)
                .map(Arrival::waiter)
                .distinct()
                .count();
    }
}
