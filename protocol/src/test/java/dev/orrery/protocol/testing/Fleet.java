package dev.orrery.protocol.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.queries.Watcher;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Registration;
import dev.orrery.protocol.services.Responses;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** A simulated cluster whose hosts each have a number {@code v}, with a standing query over it and ways to check that. */
public final class Fleet {
    public static final String TOTALS_SQL = "SELECT count(*), sum(v), max(v) FROM hosts";

    public final SimulatedCluster cluster;

    private int nextValue = 1;

    public Fleet(SimulatedCluster cluster) {
        this.cluster = cluster;
    }

    /** Started all at once, and settled. */
    public static Fleet of(List<String> names) {
        return new Fleet(new SimulatedCluster(1)).start(names);
    }

    public static List<String> flat(int hosts) {
        return IntStream.range(0, hosts).mapToObj(i -> "/h" + i).toList();
    }

    /** Host i is in zone i modulo the number of zones. */
    public static List<String> zoned(int hosts, int zones) {
        return IntStream.range(0, hosts)
                .mapToObj(i -> "/z" + i % zones + "/h" + i)
                .toList();
    }

    /** Three levels of zones, of uneven depth and size. */
    public static List<String> deep(int hosts) {
        return IntStream.range(0, hosts)
                .mapToObj(i -> switch (i % 7) {
                    case 0 -> "/solo" + i;
                    case 1, 2 -> "/us/h" + i;
                    default -> "/eu/dc" + i % 3 + "/rack" + i % 2 + "/h" + i;
                })
                .toList();
    }

    public Fleet start(List<String> names) {
        names.forEach(this::start);
        assertThat(cluster.runUntil(
                        () -> cluster.running().stream()
                                .allMatch(host -> host.peek().joined()),
                        30_000))
                .as("every host joins")
                .isTrue();
        install(host(0), "totals", TOTALS_SQL);
        settle(30_000);
        cluster.runFor(3_000);
        return this;
    }

    public SimulatedHost start(String name) {
        return cluster.add(name).set("v", nextValue++).start();
    }

    public SimulatedHost host(int index) {
        return cluster.hosts().get(index);
    }

    public List<SimulatedHost> in(String zone) {
        return cluster.hosts().stream()
                .filter(host -> Names.isBelow(host.name(), zone))
                .toList();
    }

    /** The host that issues a zone's row. */
    public SimulatedHost issuerOf(String zone) {
        String sql = "SELECT representatives[1] FROM children WHERE name = '" + zone + "'";
        Object name = query(cluster.running().get(0), sql, Names.parent(zone))
                .rows()
                .get(0)
                .get(0)
                .toJava();
        return cluster.hosts().stream()
                .filter(host -> host.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    public void change(SimulatedHost host) {
        host.set("v", nextValue++);
    }

    public void install(SimulatedHost at, String name, String sql) {
        cluster.await(at.node().install(name, Query.compile(sql, Limits.STANDING), false));
    }

    public Answer query(SimulatedHost at, String sql, String zone) {
        return cluster.await(at.node().query(Query.compile(sql, Limits.ONE_OFF), zone))
                .answer();
    }

    public Answer get(SimulatedHost at, String name, String zone) {
        return cluster.await(at.node().get(name, zone)).answer();
    }

    /** Puts a question as coordination does, to the responders that hosts have registered. */
    public static CompletableFuture<Responses> ask(
            SimulatedHost from, Audience audience, String topic, byte[] payload) {
        CompletableFuture<Responses> done = new CompletableFuture<>();
        from.node().services().broadcast().ask(audience, topic, payload, done::complete);
        return done;
    }

    public Answer totals(SimulatedHost at) {
        return get(at, "totals", "/");
    }

    /** The row that the standing query should give, worked out here from the hosts themselves. */
    public static List<Object> truth(List<SimulatedHost> hosts) {
        LongSummaryStatistics values = hosts.stream()
                .mapToLong(host -> (Long) host.attributes().get("v").toJava())
                .summaryStatistics();
        return List.of(values.getCount(), values.getSum(), values.getMax());
    }

    public static List<Object> row(Answer answer) {
        return answer.rows().get(0).stream().map(Value::toJava).toList();
    }

    /** Runs until every running host has the true answer, and returns how long that took. */
    public long settle(long maxMillis) {
        return settle(cluster.running(), maxMillis);
    }

    /** The same for a group that should count only itself. */
    public long settle(List<SimulatedHost> group, long maxMillis) {
        long start = cluster.now();
        List<Object> truth = truth(group);
        try (Observer observer = new Observer(group)) {
            boolean settled = cluster.runUntil(() -> observer.dissent(truth).isEmpty(), maxMillis);
            assertThat(settled)
                    .as(() -> "expected " + truth + ", but "
                            + observer.dissent(truth).orElseThrow().get())
                    .isTrue();
        }
        return cluster.now() - start;
    }

    /** Runs the action, and returns every answer that the group's hosts gave meanwhile. */
    public List<Answer> answersDuring(List<SimulatedHost> group, Runnable action) {
        try (Observer observer = new Observer(group)) {
            observer.history = new ArrayList<>();
            action.run();
            return observer.history;
        }
    }

    /** The mean over the running hosts, while the action runs. */
    public double bytesPerSecond(Runnable action) {
        List<SimulatedHost> hosts = cluster.running();
        long start = cluster.now();
        long before = hosts.stream().mapToLong(SimulatedHost::bytesSent).sum();
        action.run();
        long bytes = hosts.stream().mapToLong(SimulatedHost::bytesSent).sum() - before;
        return bytes * 1000.0 / (cluster.now() - start) / hosts.size();
    }

    public double idleBytesPerSecond() {
        return bytesPerSecond(() -> cluster.runFor(30_000));
    }

    /** Watches the standing query on some hosts, again and again on any that is not ready for it. */
    private final class Observer implements AutoCloseable {
        private final Map<SimulatedHost, Object> latest = new LinkedHashMap<>();
        private final List<Registration> watches = new ArrayList<>();
        private List<Answer> history;
        /** The host that disagreed last. Trying it first saves going through a large fleet every millisecond. */
        private SimulatedHost dissenter;

        private boolean closed;

        Observer(List<SimulatedHost> group) {
            group.forEach(this::watch);
        }

        private void watch(SimulatedHost host) {
            latest.putIfAbsent(host, "no answer");
            if (closed || !host.isRunning()) {
                return;
            }
            watches.add(host.node().watch("totals", "/", new Watcher() {
                @Override
                public void changed(Reading reading) {
                    latest.put(host, reading);
                    if (history != null) {
                        history.add(reading.answer());
                    }
                }

                @Override
                public void ended(OrreryException reason) {
                    latest.put(host, reason.getMessage());
                    cluster.at(cluster.now() + 10, () -> watch(host));
                }
            }));
        }

        Optional<Supplier<String>> dissent(List<Object> truth) {
            Optional<Supplier<String>> dissent = dissenter == null ? Optional.empty() : dissent(dissenter, truth);
            for (Iterator<SimulatedHost> hosts = latest.keySet().iterator(); dissent.isEmpty() && hosts.hasNext(); ) {
                dissenter = hosts.next();
                dissent = dissent(dissenter, truth);
            }
            return dissent;
        }

        private Optional<Supplier<String>> dissent(SimulatedHost host, List<Object> truth) {
            if (!(latest.get(host) instanceof Reading reading)) {
                return Optional.of(() -> host + "=" + latest.get(host));
            }
            Answer answer;
            try {
                answer = reading.answer();
            } catch (OrreryException | SqlException e) {
                return Optional.of(() -> host + " says " + e.getMessage());
            }
            boolean agrees = truth.get(0).equals(answer.hosts())
                    && answer.missing().isEmpty()
                    && row(answer).equals(truth);
            return agrees ? Optional.empty() : Optional.of(() -> host + " has " + answer);
        }

        @Override
        public void close() {
            closed = true;
            watches.forEach(Registration::cancel);
        }
    }
}
