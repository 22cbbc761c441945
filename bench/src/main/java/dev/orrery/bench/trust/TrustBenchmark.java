package dev.orrery.bench.trust;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.agent.Multicast;
import dev.orrery.agent.Subscription;
import dev.orrery.api.Role;
import dev.orrery.api.Value;
import dev.orrery.bench.cluster.rig.Samples;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.protocol.trust.Pem;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The same work on two clusters in one JVM, one with an authority and one without, in alternating rounds. */
public final class TrustBenchmark {
    private static final int AGENTS = 8;
    private static final int ROUNDS = 9;
    private static final int WARM_UP_ROUNDS = 3;
    private static final long ROUND_NANOS = 500_000_000;
    private static final int BATCH = 1_000;
    private static final String KEY = Agent.newKey();
    private static final String SUM = "SELECT count(*), sum(v) FROM hosts";

    /** Does some work on a cluster, and returns how many operations that was. */
    private interface Work {
        int on(List<Agent> cluster);
    }

    private TrustBenchmark() {}

    public static void main(String[] args) {
        Identity authority = Identity.newAuthority();
        List<Agent> plain = start(null);
        List<Agent> certified = start(authority);
        System.out.println("| A second | No authority | An authority | Ratio |\n|---|--:|--:|--:|");
        compare("One-off queries", plain, certified, cluster -> {
            cluster.get(0).query(SUM);
            return 1;
        });
        compare("Messages to a subscriber", plain, certified, TrustBenchmark::publish);
        compare("Changes seen in another zone", plain, certified, TrustBenchmark::change);
        compare("Installs", plain, certified, cluster -> {
            cluster.get(0).install("brief", SUM);
            cluster.get(0).uninstall("brief");
            return 2;
        });
        compare("Agents started and joined", plain, certified, cluster -> {
            boolean signed = cluster.get(0).equals(certified.get(0));
            try (Agent agent = agent("/z1/visitor", signed ? authority : null, cluster)) {
                agent.query(SUM);
            }
            return 1;
        });
        Stream.concat(plain.stream(), certified.stream()).forEach(Agent::close);
    }

    private static List<Agent> start(@Nullable Identity authority) {
        List<Agent> cluster = new ArrayList<>();
        for (int i = 0; i < AGENTS; i++) {
            cluster.add(agent("/z" + i % 2 + "/h" + i, authority, cluster));
        }
        cluster.get(0).install("sum", SUM);
        cluster.get(1).coordinator().topic("news").subscribe(message -> {});
        return cluster;
    }

    private static Agent agent(String name, @Nullable Identity authority, List<Agent> cluster) {
        AgentBuilder builder = Agent.builder().name(name).key(KEY);
        if (authority != null) {
            builder.identity(Pem.of(authority.issue(name, Role.ADMIN)));
        }
        cluster.stream().limit(1).forEach(seed -> builder.join(seed.address()));
        Agent agent = builder.start();
        agent.awaitJoined(Duration.ofSeconds(30));
        return agent;
    }

    private static int publish(List<Agent> cluster) {
        Multicast topic = cluster.get(0).coordinator().topic("news");
        Stream.generate(() -> topic.publishAsync(new byte[100]))
                .limit(BATCH)
                .toList()
                .forEach(CompletableFuture::join);
        return BATCH;
    }

    private static int change(List<Agent> cluster) {
        long value = System.nanoTime();
        Semaphore seen = new Semaphore(0);
        Subscription watch = cluster.get(1).watch("sum", answer -> {
            if (answer.rows().get(0).get(1).equals(Value.of(value))) {
                seen.release();
            }
        });
        cluster.get(0).set("v", value);
        seen.acquireUninterruptibly();
        watch.close();
        return 1;
    }

    private static void compare(String what, List<Agent> plain, List<Agent> certified, Work work) {
        Samples without = new Samples();
        Samples with = new Samples();
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
            double plainRate = rate(plain, work);
            double certifiedRate = rate(certified, work);
            if (round >= 0) {
                without.add(plainRate);
                with.add(certifiedRate);
            }
        }
        double before = without.percentile(50);
        double after = with.percentile(50);
        System.out.printf(Locale.ROOT, "| %s | %,.0f | %,.0f | %.2f |%n", what, before, after, after / before);
    }

    private static double rate(List<Agent> cluster, Work work) {
        long start = System.nanoTime();
        long done = 0;
        while (System.nanoTime() - start < ROUND_NANOS) {
            done += work.on(cluster);
        }
        return done * 1e9 / (System.nanoTime() - start);
    }
}
