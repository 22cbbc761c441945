package dev.orrery.bench.model;

import dev.orrery.agent.Agent;
import dev.orrery.api.Answer;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.zones.Machine;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * Puts the same fleet through the same workload as real agents in this process and as simulated ones, and prints the
 * bytes that each sends. It must run in a network namespace of its own, since it reads the loopback's counters.
 */
public final class ModelCheck {
    private static final int HOSTS = 200;
    private static final int FANOUT = 8;
    private static final String SQL = "SELECT count(*), sum(v), max(v) FROM hosts";

    /** A fleet, real or simulated. */
    private interface Fleet {
        void set(int host, long value);

        void runFor(long millis) throws InterruptedException;

        long bytesSent() throws IOException;

        long nowMillis();

        Answer answerAt(int host);
    }

    private ModelCheck() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        List<String> names =
                Machine.tree(HOSTS, FANOUT, 1).stream().map(Machine::name).toList();
        List<Long> simulated = exercise(new Simulated(names));
        List<Long> real;
        try (Real fleet = new Real(names)) {
            real = exercise(fleet);
        }
        List<String> rows = List.of(
                "Idle bytes/s a host",
                "Bytes/s a host, two changes a second",
                "Bytes/s a host, every host changing",
                "Hosts whose answer is then exact");
        System.out.printf("%-40s %10s %10s%n", HOSTS + " hosts", "simulated", "real");
        for (int i = 0; i < rows.size(); i++) {
            System.out.printf("%-40s %10d %10d%n", rows.get(i), simulated.get(i), real.get(i));
        }
    }

    private static List<Long> exercise(Fleet fleet) throws IOException, InterruptedException {
        long[] values = new long[HOSTS];
        fleet.runFor(10_000);
        long idle = measure(fleet, values, 0, 15);
        long light = measure(fleet, values, 2, 15);
        long churn = measure(fleet, values, HOSTS, 10);
        fleet.runFor(3_000);
        LongSummaryStatistics truth = Arrays.stream(values).summaryStatistics();
        List<Value> row = List.of(Value.of(HOSTS), Value.of(truth.getSum()), Value.of(truth.getMax()));
        long exact = IntStream.range(0, HOSTS)
                .filter(host -> fleet.answerAt(host).rows().equals(List.of(row)))
                .count();
        return List.of(idle, light, churn, exact);
    }

    /** Bytes a second and a host, at so many changes a second in all. */
    private static long measure(Fleet fleet, long[] values, int rate, int seconds)
            throws IOException, InterruptedException {
        Random random = new Random(rate);
        long bytesBefore = fleet.bytesSent();
        long start = fleet.nowMillis();
        for (int change = 0; change < rate * seconds; change++) {
            int host = random.nextInt(HOSTS);
            values[host] += 1 + random.nextInt(9);
            fleet.set(host, values[host]);
            fleet.runFor(start + (change + 1) * 1000L / rate - fleet.nowMillis());
        }
        fleet.runFor(start + seconds * 1000L - fleet.nowMillis());
        return (fleet.bytesSent() - bytesBefore) * 1000 / (fleet.nowMillis() - start) / HOSTS;
    }

    private static final class Simulated implements Fleet {
        private final SimulatedCluster cluster = new SimulatedCluster(1);

        Simulated(List<String> names) {
            for (String name : names) {
                SimulatedHost host = cluster.add(name).set("v", 0).start();
                cluster.runUntil(host.peek()::joined, 10_000);
            }
            cluster.await(cluster.hosts().get(0).node().install("totals", Query.compile(SQL, Limits.STANDING), false));
        }

        @Override
        public void set(int host, long value) {
            cluster.hosts().get(host).set("v", value);
        }

        @Override
        public void runFor(long millis) {
            cluster.runFor(millis);
        }

        @Override
        public long bytesSent() {
            return cluster.hosts().stream().mapToLong(SimulatedHost::bytesSent).sum();
        }

        @Override
        public long nowMillis() {
            return cluster.now();
        }

        @Override
        public Answer answerAt(int host) {
            return cluster.await(cluster.hosts().get(host).node().get("totals", Names.ROOT))
                    .answer();
        }
    }

    private static final class Real implements Fleet, AutoCloseable {
        private static final int SENT_BYTES_COLUMN = 9;

        private final List<Agent> agents = new ArrayList<>();

        Real(List<String> names) {
            String key = Agent.newKey();
            for (String name : names) {
                String[] seeds = agents.stream().limit(1).map(Agent::address).toArray(String[]::new);
                Agent agent = Agent.builder()
                        .name(name)
                        .key(key)
                        .join(seeds)
                        .set("v", 0)
                        .start();
                agents.add(agent);
                agent.awaitJoined(Duration.ofSeconds(30));
            }
            agents.get(0).install("totals", SQL);
        }

        @Override
        public void set(int host, long value) {
            agents.get(host).set("v", value);
        }

        @Override
        public void runFor(long millis) throws InterruptedException {
            TimeUnit.MILLISECONDS.sleep(millis);
        }

        @Override
        public long bytesSent() throws IOException {
            return Files.readAllLines(Path.of("/proc/self/net/dev")).stream()
                    .map(line -> line.strip().split("[:\\s]+", -1))
                    .filter(columns -> columns[0].equals("lo"))
                    .mapToLong(columns -> Long.parseLong(columns[SENT_BYTES_COLUMN]))
                    .sum();
        }

        @Override
        public long nowMillis() {
            return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
        }

        @Override
        public Answer answerAt(int host) {
            return agents.get(host).get("totals");
        }

        @Override
        public void close() {
            agents.forEach(Agent::close);
        }
    }
}
