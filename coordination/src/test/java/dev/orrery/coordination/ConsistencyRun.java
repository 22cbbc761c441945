package dev.orrery.coordination;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.Consistency;
import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.queries.Watcher;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.Harm;
import dev.orrery.protocol.testing.Nemesis;
import dev.orrery.protocol.testing.Shape;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.random.RandomGenerator;

/** One seed's hosts, which write in reply to what they see of each other and are read at every level, under faults. */
final class ConsistencyRun {
    private static final Query VERSIONS = Query.compile(Chronicle.SQL, Limits.ONE_OFF);

    /** The same rows, but only of the hosts that two passes read alike. */
    private static final Query VERSIONS_TWICE = Query.compile(
            Chronicle.SQL + " WHERE concat(name, ':', w) IN (SELECT concat(name, ':', w) FROM hosts)", Limits.ONE_OFF);

    private static final String TOPIC = "version";

    /** Without corruption, since a corrupted table shows writes that nobody made. */
    private static final List<Harm> HARMS = List.of(
            Harm.LOSS,
            Harm.DUPLICATION,
            Harm.REORDERING,
            Harm.PARTITION,
            Harm.ONE_WAY_PARTITION,
            Harm.PAUSE,
            Harm.CRASH,
            Harm.WIPED_DISK,
            Harm.CLOCK_JUMP,
            Harm.REORDERING,
            Harm.LEAVE,
            Harm.JOIN);

    /** What was checked, and how many fresh answers had an effect without its cause. */
    record Counts(long fresh, long acausal, long snapshots, long wholeSnapshots, long aged, long reused) {
        static final Counts NONE = new Counts(0, 0, 0, 0, 0, 0);

        Counts plus(Counts other) {
            return new Counts(
                    fresh + other.fresh,
                    acausal + other.acausal,
                    snapshots + other.snapshots,
                    wholeSnapshots + other.wholeSnapshots,
                    aged + other.aged,
                    reused + other.reused);
        }
    }

    private final long seed;
    private final SplittableRandom random;
    private final SimulatedCluster cluster;
    private final Fleet fleet;
    private final Shape shape;
    private final Nemesis nemesis;
    private final Chronicle chronicle;
    private final List<String> trace = new ArrayList<>();
    private final Set<Node> listening = new HashSet<>();
    private final List<Throwable> failures = new ArrayList<>();
    private Counts counts = Counts.NONE;

    ConsistencyRun(long seed, Function<RandomGenerator, Shape> shapes) {
        this.seed = seed;
        this.random = new SplittableRandom(seed);
        this.cluster = new SimulatedCluster(random.nextLong());
        this.fleet = new Fleet(cluster);
        this.shape = shapes.apply(random);
        this.nemesis = new Nemesis(
                fleet,
                random,
                Harm.someOf(HARMS, random),
                () -> shape.addHost(fleet),
                line -> trace.add(cluster.now() + " " + line));
        this.chronicle = new Chronicle(cluster);
    }

    Counts run() {
        for (int i = 0; i < Math.max(3, shape.hosts()); i++) {
            shape.addHost(fleet);
        }
        fleet.start(List.of());
        fleet.install(fleet.host(0), "versions", Chronicle.SQL);
        for (int step = random.nextInt(10, 40); step > 0; step--) {
            step();
        }
        nemesis.relent();
        cluster.runFor(3_000);
        if (!failures.isEmpty()) {
            throw new AssertionError(
                    "seed " + seed + " fails (replay it with -Dorrery.seed=" + seed + "): " + failures.get(0) + "\n"
                            + String.join("\n", trace),
                    failures.get(0));
        }
        return counts;
    }

    /** Questions, and then a flurry of everything else while they are on their way. */
    private void step() {
        cluster.running().forEach(this::listen);
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            soon(5, host -> ask(host, random.nextBoolean() ? Consistency.SNAPSHOT : Consistency.FRESH));
        }
        int spanMillis = 4 << random.nextInt(7);
        for (int left = random.nextInt(12); left > 0; left--) {
            soon(spanMillis, this::act);
        }
        if (random.nextInt(3) == 0) {
            cluster.at(cluster.now() + random.nextInt(spanMillis), nemesis::strike);
        }
        cluster.runFor(random.nextInt(6) == 0 ? random.nextInt(3_000) : random.nextInt(300));
    }

    private void soon(int withinMillis, Consumer<SimulatedHost> action) {
        cluster.at(cluster.now() + random.nextInt(withinMillis), () -> {
            List<SimulatedHost> running = cluster.running();
            if (!running.isEmpty()) {
                action.accept(running.get(random.nextInt(running.size())));
            }
        });
    }

    private void act(SimulatedHost host) {
        chronicle.write(host);
        byte[] version = new ByteWriter().varint(chronicle.latest(host.name())).toByteArray();
        switch (random.nextInt(8)) {
            case 0, 1 -> {
                SimulatedHost to = fleet.host(random.nextInt(cluster.hosts().size()));
                Fleet.ask(host, Audience.host(to.name()), TOPIC, version);
            }
            case 2 -> Fleet.ask(host, Audience.EVERYONE, TOPIC, version);
            case 3 -> get(host);
            case 4 -> soon(50, this::getRecent);
            case 5 -> soon(1_500, unused -> getRecent(fleet.host(0)));
            default -> {}
        }
    }

    private void listen(SimulatedHost host) {
        if (!host.peek().joined() || !listening.add(host.peek())) {
            return;
        }
        host.peek().services().broadcast().respond(TOPIC, (sender, payload) -> {
            saw(host, Map.of(sender, (int) payload.varint()));
            return null;
        });
        if (host.index() % 4 > 0) {
            return;
        }
        host.node().watch("versions", "/", new Watcher() {
            @Override
            public void changed(Reading reading) {
                chronicle.saw(host, Chronicle.versions(reading.answer()));
            }

            @Override
            public void ended(OrreryException reason) {
                // Its disk was wiped, or it has left.
            }
        });
    }

    private void saw(SimulatedHost host, Map<String, Integer> versions) {
        chronicle.saw(host, versions);
        cluster.at(cluster.now(), () -> {
            if (host.isRunning() && !host.isPaused()) {
                chronicle.write(host);
            }
        });
    }

    private void ask(SimulatedHost host, Consistency level) {
        Map<String, Integer> before = chronicle.latest();
        boolean twice = level == Consistency.SNAPSHOT && random.nextBoolean();
        check(host, host.node().query(twice ? VERSIONS_TWICE : VERSIONS, "/", level), answer -> {
            Map<String, Integer> shown = Chronicle.versions(answer);
            if (!twice || answer.missing().isEmpty()) {
                assertThat(answer.hosts()).isEqualTo(shown.size());
            }
            shown.forEach((name, version) -> assertThat(version)
                    .as("the write of %s in a %s answer", name, level)
                    .isBetween(before.getOrDefault(name, 0), chronicle.latest(name)));
            Optional<String> acausal = chronicle.effectWithoutCause(shown);
            if (level == Consistency.SNAPSHOT) {
                assertThat(acausal).isEmpty();
                counts = counts.plus(new Counts(0, 0, 1, answer.missing().isEmpty() ? 1 : 0, 0, 0));
            } else {
                counts = counts.plus(new Counts(1, acausal.isPresent() ? 1 : 0, 0, 0, 0, 0));
            }
        });
    }

    private void get(SimulatedHost host) {
        int own = chronicle.latest(host.name());
        check(host, host.node().get("versions", "/"), answer -> requireOwnWrite(host, answer, own));
    }

    private void getRecent(SimulatedHost host) {
        if (!host.isRunning() || host.isPaused()) {
            return;
        }
        long askedAt = cluster.now();
        long maxAge = random.nextInt(4) == 0 ? 0 : 1L << random.nextInt(4, 14);
        int own = chronicle.latest(host.name());
        check(host, host.node().get("versions", "/", maxAge), answer -> {
            Map<String, Integer> shown = Chronicle.versions(answer);
            chronicle.requireCurrentAt(shown, askedAt - maxAge);
            chronicle.requireCurrentAt(shown, cluster.now() - answer.ageMillis());
            requireOwnWrite(host, answer, own);
            counts = counts.plus(new Counts(0, 0, 0, 0, 1, answer.ageMillis() > cluster.now() - askedAt ? 1 : 0));
        });
    }

    private static void requireOwnWrite(SimulatedHost host, Answer answer, int own) {
        assertThat(Chronicle.versions(answer)
                        .getOrDefault(host.name(), answer.missing().isEmpty() ? -1 : own))
                .as("the own write of %s in %s", host, answer)
                .isGreaterThanOrEqualTo(own);
    }

    /** A refusal is no wrong answer, and the counts show that answers came. */
    private void check(SimulatedHost host, CompletableFuture<Reading> request, Consumer<Answer> test) {
        long askedAt = cluster.now();
        request.whenComplete((reading, error) -> {
            try {
                if (error == null) {
                    test.accept(reading.answer());
                    chronicle.saw(host, Chronicle.versions(reading.answer()));
                    if (random.nextInt(3) == 0) {
                        saw(host, Map.of());
                    }
                } else {
                    assertThat(error).isInstanceOf(OrreryException.class);
                }
            } catch (AssertionError | RuntimeException e) {
                trace.add(cluster.now() + " WRONG answer to " + host + ", asked at " + askedAt);
                failures.add(e);
            }
        });
    }
}
