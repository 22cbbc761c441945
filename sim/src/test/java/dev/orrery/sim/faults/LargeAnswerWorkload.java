package dev.orrery.sim.faults;

import dev.orrery.api.Answer;
import dev.orrery.api.Value;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.testing.FleetChecks;
import dev.orrery.protocol.testing.Infrastructure;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Asks one-off queries whose answers take many packets. At rest it loads a narrow link with one. An answer that fits in
 * the link must be complete, one that does not must stop soon after its asker has given up, and neither may get a host
 * evicted or cost a lease.
 */
final class LargeAnswerWorkload implements Workload {
    private static final int MAX_BYTES_DURING_FAULTS = 200_000;

    private static final int MAX_FITTING_BYTES = 100_000;

    /** What a first round trip carries. Slow start then needs one for each doubling, on each hop in turn. */
    private static final long FIRST_FLIGHT_BYTES = 6_000;

    /** Of a query's 10 s, what is left for those round trips. */
    private static final long SLOW_START_MILLIS = 7_000;

    private static final int MAX_BYTES = 2_000_000;

    /** A host may take only so many steps for a query. */
    private static final int MAX_BYTES_PER_HOST = 500_000;

    /** The deepest queue drains in 5 s. */
    private static final long DRAIN_MILLIS = 8_000;

    private final RunContext context;

    LargeAnswerWorkload(RunContext context) {
        this.context = context;
    }

    @Override
    public void act(SimulatedHost host) {
        int bytes = context.random.nextInt(MAX_BYTES_DURING_FAULTS >> context.random.nextInt(5));
        int each = bytes / context.cluster.hosts().size();
        context.submit(
                host, "ask for " + bytes + " bytes", ask(host, each), reading -> checkRows(reading.answer(), each));
    }

    @Override
    public void verify(List<SimulatedHost> group) {}

    /** @param holder takes what must outlast the load, and gives the check that it did */
    void loadTheLink(List<SimulatedHost> group, Supplier<Runnable> holder) {
        Infrastructure.Link link = context.infrastructure.narrowLink();
        SimulatedHost asker = context.any(group);
        boolean crosses =
                group.stream().map(context.infrastructure::isRemote).distinct().count() > 1;
        if (!context.counts.count(Check.LOAD_HARMS_NOTHING, crosses)) {
            return;
        }
        boolean fits = context.random.nextBoolean();
        long bytesPerSecond = link.bitsPerSecond() / 8;
        long bytes = fits
                ? Math.min(bytesPerSecond, fittingBytes(asker))
                : Math.min(bytesPerSecond * context.random.nextInt(2, 30), MAX_BYTES);
        int each = (int) Math.min(bytes / group.size(), MAX_BYTES_PER_HOST);
        Runnable checkHeld = holder.get();
        Map<SimulatedHost, Long> failed =
                group.stream().collect(Collectors.toMap(host -> host, LargeAnswerWorkload::failed));

        context.note(asker + " loads the link with " + bytes + " bytes");
        CompletableFuture<Reading> reading = ask(asker, each);
        long deadline = context.cluster.now() + FleetChecks.SETTLE_MILLIS;
        while (!reading.isDone() && context.cluster.now() < deadline) {
            passWithNoEviction(group, failed, 100);
        }
        Answer answer = context.cluster.await(reading).answer();
        context.note("it has " + answer.hosts() + " hosts, and lacks " + answer.missing());
        checkRows(answer, each);
        context.require(
                !fits || answer.hosts() == group.size(),
                () -> link + " has room for " + bytes + " bytes, but the answer lacks " + answer.missing());
        passWithNoEviction(group, failed, DRAIN_MILLIS);
        long drainedAt = context.cluster.now();
        long sentBefore = sent(group);
        passWithNoEviction(group, failed, 2_000);
        context.require(
                context.cluster.links().congestedUntil() < drainedAt || sent(group) - sentBefore < bytesPerSecond,
                () -> "the link is still full " + DRAIN_MILLIS + " ms after the query ended");
        checkHeld.run();
    }

    /** How much can cross the longest path in time, by how long an empty answer takes. */
    private long fittingBytes(SimulatedHost asker) {
        long askedAt = context.cluster.now();
        context.cluster.await(ask(asker, 0));
        long roundTrips = SLOW_START_MILLIS / Math.max(1, context.cluster.now() - askedAt);
        return (long) Math.min(MAX_FITTING_BYTES, FIRST_FLIGHT_BYTES * Math.pow(2, Math.max(1, roundTrips - 1)));
    }

    private void passWithNoEviction(List<SimulatedHost> group, Map<SimulatedHost, Long> failedBefore, long millis) {
        for (long left = millis; left > 0; left -= 100) {
            context.cluster.runFor(100);
            for (SimulatedHost host : group) {
                FleetChecks.require(
                        failed(host) <= failedBefore.get(host),
                        () -> "a load evicts healthy hosts: " + host + " has "
                                + host.peek().headcount());
            }
        }
    }

    private static long failed(SimulatedHost host) {
        return host.peek().headcount().failed();
    }

    private static long sent(List<SimulatedHost> hosts) {
        return hosts.stream().mapToLong(SimulatedHost::bytesSent).sum();
    }

    private static CompletableFuture<Reading> ask(SimulatedHost host, int bytesPerHost) {
        String sql = "SELECT name, repeat(name, " + bytesPerHost + " // length(name)) FROM hosts";
        return host.node().query(Query.compile(sql, Limits.ONE_OFF), "/");
    }

    private static void checkRows(Answer answer, int bytesPerHost) {
        List<String> names =
                answer.rows().stream().map(row -> row.get(0).display()).toList();
        FleetChecks.checkCountsOnce(names, answer.withRows(List.of(), List.of()));
        for (List<Value> row : answer.rows()) {
            String name = row.get(0).display();
            FleetChecks.require(
                    name.repeat(bytesPerHost / name.length()).equals(row.get(1).toJava()),
                    () -> "the row of " + name + " is not whole");
        }
    }
}
