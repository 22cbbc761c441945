package dev.orrery.bench.model;

import dev.orrery.base.Names;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Link;
import dev.orrery.bench.cluster.rig.Namespace;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import dev.orrery.bench.cluster.rig.Samples;
import dev.orrery.bench.cluster.rig.Sites;
import dev.orrery.sim.cluster.Bottleneck;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * Asks for the same large answers over a simulated {@link Bottleneck}, and from real agents behind {@code tc tbf} and a
 * delay, and prints the time and the bytes of each. It starts itself again in a namespace of its own.
 */
public final class LinkModelCheck {
    private static final int HOSTS = 4;
    private static final int NEAR_HOSTS = 2;
    private static final int ONE_WAY_MILLIS = 30;
    private static final int LINK_SECONDS = 2;
    private static final int ANSWERS = 3;
    private static final int REST_MILLIS = 1_000;
    private static final List<Shaping> SHAPINGS = List.of(
            new Shaping(256_000, 100),
            new Shaping(256_000, 5_000),
            new Shaping(2_000_000, 50),
            new Shaping(2_000_000, 1_000));

    private record Shaping(long bitsPerSecond, int queueMillis) {
        long answerBytes() {
            return bitsPerSecond / 8 * LINK_SECONDS;
        }

        /** Each far host's state crosses the link whole, and the asker reduces the states to their number. */
        String sql() {
            long copies =
                    answerBytes() / (HOSTS - NEAR_HOSTS) / name(NEAR_HOSTS).length();
            return "SELECT len(list(repeat(name, " + copies + "))) FROM hosts WHERE zone = '/z1'";
        }
    }

    /** @param millis the median, in which an answer that lacks a host takes for ever */
    private record Cost(double millis, long bytes) {}

    /** Two sites and the link between them, real or simulated. */
    private interface TwoSites {
        void shape(Shaping shaping);

        /** Asks at the near site, and returns the number that comes back. */
        long ask(String sql);

        void rest();

        double nowMillis();

        /** By both sites, including what the queues dropped. */
        long bytesOffered();
    }

    private LinkModelCheck() {}

    public static void main(String[] args) throws IOException {
        if (!Namespace.isInside()) {
            System.exit(runInNamespace());
        }
        TwoSites simulated = new Simulated();
        TwoSites real = new Real(Path.of(args[0]));
        System.out.println(
                "| Link (kbit/s) | Queue (ms) | Answer (kB) | Simulated (ms) | Real (ms) | Simulated (kB sent) | Real (kB sent) |");
        System.out.println("|--:|--:|--:|--:|--:|--:|--:|");
        for (Shaping shaping : SHAPINGS) {
            Cost model = measure(simulated, shaping);
            Cost truth = measure(real, shaping);
            System.out.printf(
                    Locale.ROOT,
                    "| %,d | %,d | %,d | %,.0f | %,.0f | %,d | %,d |%n",
                    shaping.bitsPerSecond() / 1_000,
                    shaping.queueMillis(),
                    shaping.answerBytes() / 1_000,
                    model.millis(),
                    truth.millis(),
                    model.bytes() / 1_000,
                    truth.bytes() / 1_000);
        }
        // The end of the namespace ends the agents.
        System.exit(0);
    }

    private static int runInNamespace() throws IOException {
        Path scratch = Files.createTempDirectory("orrery-model");
        Process check = Namespace.command(LinkModelCheck.class, List.of(scratch.toString()))
                .inheritIO()
                .start();
        int status = check.onExit().join().exitValue();
        if (status == 0) {
            Namespace.delete(scratch);
        } else {
            System.err.println("FAILED; the agents' logs are in " + scratch);
        }
        return status;
    }

    private static Cost measure(TwoSites sites, Shaping shaping) {
        sites.shape(shaping);
        Samples times = new Samples();
        long bytesBefore = sites.bytesOffered();
        for (int i = 0; i < ANSWERS; i++) {
            double start = sites.nowMillis();
            boolean complete = sites.ask(shaping.sql()) == HOSTS - NEAR_HOSTS;
            times.add(complete ? sites.nowMillis() - start : Double.POSITIVE_INFINITY);
            sites.rest();
        }
        return new Cost(times.percentile(50), (sites.bytesOffered() - bytesBefore) / ANSWERS);
    }

    private static int site(int host) {
        return host < NEAR_HOSTS ? 0 : 1;
    }

    private static String name(int host) {
        return "/z" + site(host) + "/n" + host;
    }

    private static final class Simulated implements TwoSites {
        private final SimulatedCluster cluster = new SimulatedCluster(1);

        /** By the site that sends into it. */
        private List<Bottleneck> uplinks = List.of();

        Simulated() {
            cluster.links().latency((from, to) -> crosses(from, to) ? ONE_WAY_MILLIS : 1);
            for (int host = 0; host < HOSTS; host++) {
                cluster.runUntil(cluster.add(name(host)).start().peek()::joined, 10_000);
            }
            rest();
        }

        private static boolean crosses(SimulatedHost from, SimulatedHost to) {
            return site(from.index()) != site(to.index());
        }

        @Override
        public void shape(Shaping shaping) {
            uplinks = List.of(
                    new Bottleneck(shaping.bitsPerSecond(), shaping.queueMillis()),
                    new Bottleneck(shaping.bitsPerSecond(), shaping.queueMillis()));
            cluster.links().bottlenecks((from, to) -> crosses(from, to) ? uplinks.get(site(from.index())) : null);
        }

        @Override
        public long ask(String sql) {
            Query query = Query.compile(sql, Limits.ONE_OFF);
            Object cell = cluster.await(cluster.hosts().get(0).node().query(query, Names.ROOT))
                    .answer()
                    .rows()
                    .get(0)
                    .get(0)
                    .toJava();
            return cell instanceof Long number ? number : 0;
        }

        @Override
        public void rest() {
            cluster.runFor(REST_MILLIS);
        }

        @Override
        public double nowMillis() {
            return (double) cluster.now();
        }

        @Override
        public long bytesOffered() {
            return uplinks.stream().mapToLong(Bottleneck::offeredBytes).sum();
        }
    }

    private static final class Real implements TwoSites {
        private final Link link;
        private final OrreryFleet.Host asker;

        Real(Path directory) throws IOException {
            Sites sites = new Sites(directory, 2, HOSTS, LinkModelCheck::site);
            link = sites.connect(0, 1, ONE_WAY_MILLIS);
            asker = OrreryFleet.start(directory, HOSTS, sites).get(0);
            asker.daemon().awaitReady(() -> ask("SELECT count(*) FROM hosts") == HOSTS);
        }

        @Override
        public void shape(Shaping shaping) {
            link.shape(shaping.bitsPerSecond(), shaping.queueMillis());
        }

        @Override
        public long ask(String sql) {
            return asker.api().query(sql).number(0);
        }

        @Override
        public void rest() {
            Clock.sleep(REST_MILLIS);
        }

        @Override
        public double nowMillis() {
            return Clock.millis();
        }

        @Override
        public long bytesOffered() {
            return link.bytesOffered();
        }
    }
}
