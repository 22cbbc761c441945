package dev.orrery.sim.zones;

import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.Names;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.overlay.PeerCache;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.transport.Address;
import dev.orrery.sim.cluster.Bottleneck;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Starts a fleet, counts its idle traffic, times changes, and asks it a question. */
public final class Study {
    private static final int SEEDS = 3;

    /** Past this, the question is a standing one: each host's own copy of a one-off query would not fit in memory. */
    private static final int MAX_ASKED_HOSTS = 100_000;

    private static final String QUESTION = "sim_question";
    private static final long WARM_UP_MILLIS = 1_500;
    private static final long CHANGE_GAP_MILLIS = 400;
    private static final long SLICE_MILLIS = 50;
    private static final long TIMEOUT_MILLIS = 600_000;

    private final List<Machine> machines;
    private final Setup setup;
    private final Consumer<Supplier<String>> progress;
    private final SimulatedCluster cluster;
    private final Geography geography;
    private final List<Bottleneck> uplinks;
    private final SplittableRandom random;
    private final BitSet toCrash = new BitSet();
    private boolean churning;

    private Study(List<Machine> machines, Setup setup, Consumer<Supplier<String>> progress) {
        this.machines = machines;
        this.setup = setup;
        this.progress = progress;
        this.random = new SplittableRandom(setup.seed());
        this.cluster = new SimulatedCluster(random.nextLong());
        this.geography = new Geography(machines, setup.links().worldMillis());
        this.uplinks = setup.links().build(cluster.links(), geography);
    }

    /** Throws {@link SqlException} for a bad query, and {@link OrreryException} if the fleet never settles. */
    public static Measurements run(List<Machine> machines, Setup setup, Consumer<Supplier<String>> progress) {
        Query query = Query.compile(setup.sql(), machines.size() > MAX_ASKED_HOSTS ? Limits.STANDING : Limits.ONE_OFF);
        return new Study(machines, setup, progress).run(query);
    }

    private Measurements run(Query query) {
        boolean standing = machines.size() > MAX_ASKED_HOSTS;
        long startMillis = start(standing ? List.of(Definition.of(QUESTION, query, Version.first(1))) : List.of());
        setup.links().beginLosing(cluster.links().loss(setup.loss()), geography);
        runFor("warming up", WARM_UP_MILLIS);

        TrafficMeter traffic = new TrafficMeter(cluster, geography);
        runFor("counting idle traffic", setup.idleSeconds() * 1000L);
        Measurements.Load idle = traffic.finish();

        crashChosen();
        setup.hosts().move(cluster, random);
        traffic = new TrafficMeter(cluster, geography);
        List<Long> updateMillis = timeChanges();
        Measurements.Load changing = traffic.finish();

        List<SimulatedHost> running = cluster.running();
        int maxRows =
                running.stream().mapToInt(host -> host.peek().rowsHeld()).max().orElseThrow();
        Node asker = running.get(0).node();
        CompletableFuture<Reading> reading =
                standing ? asker.get(QUESTION, Names.ROOT) : asker.query(query, Names.ROOT);
        long askedAt = cluster.now();
        CompletableFuture<Long> queryMillis = reading.handle((result, error) -> cluster.now() - askedAt);
        runUntil(() -> "asking every host", reading::isDone);
        Answer answer = cluster.await(reading).answer();
        Measurements.Uplinks carried = new Measurements.Uplinks(
                uplinks.stream().mapToLong(Bottleneck::offeredBytes).sum(),
                uplinks.stream().mapToLong(Bottleneck::droppedBytes).sum());
        return new Measurements(
                machines.size(),
                answer,
                startMillis,
                updateMillis,
                queryMillis.join(),
                maxRows,
                idle,
                changing,
                carried);
    }

    private long start(List<Entry> installed) {
        if (setup.has(Setup.Option.NO_SHORTCUTS)) {
            cluster.withRealCipher();
        } else {
            cluster.withSharedRows();
        }
        if (setup.has(Setup.Option.NO_PUSH)) {
            cluster.withSettings(settings -> settings.pushBytesPerSecond(0));
        }
        addHosts();
        setup.hosts().build(cluster, random);
        Definition probe =
                Definition.of(Probes.QUERY_NAME, Query.compile(Probes.SQL, Limits.STANDING), Version.first(2));
        Catalog catalog = Catalog.EMPTY.merge(Catalog.News.of(probe)).merge(new Catalog.News(installed));
        StoredState stored = new StoredState(catalog, PeerCache.NONE);
        boolean sudden = setup.has(Setup.Option.SUDDEN_CRASH);
        if (setup.has(Setup.Option.CONVERGED)) {
            progress.accept(() -> "building the tables");
            cluster.startConverged(stored, host -> !sudden && toCrash.get(host.index()));
            return -1;
        }
        cluster.hosts().forEach(host -> host.restore(stored).start());
        awaitAgreement("joining");
        long startMillis = cluster.now();
        if (!sudden && !toCrash.isEmpty()) {
            crashChosen();
            awaitAgreement("evicting the crashed");
        }
        runFor("waiting for traffic to settle", 3 * WARM_UP_MILLIS);
        return startMillis;
    }

    private void addHosts() {
        for (Machine machine : machines) {
            SimulatedHost host = cluster.add(machine.name());
            host.set(machine.attributes()).set("sim_v", random.nextInt(100));
        }
        int count = machines.size();
        List<Address> seeds = IntStream.range(0, SEEDS)
                .mapToObj(i -> cluster.hosts().get(i * count / SEEDS).address())
                .distinct()
                .toList();
        cluster.hosts().subList(1, count).forEach(host -> host.joinThrough(seeds));
        int crashes = Math.min(count - 1, (int) Math.round(count * setup.crashed()));
        random.ints(0, count).distinct().limit(crashes).forEach(toCrash::set);
    }

    private void crashChosen() {
        toCrash.stream().forEach(index -> cluster.hosts().get(index).crash());
    }

    /** Runs until every running host counts exactly the running hosts. */
    private void awaitAgreement(String what) {
        List<SimulatedHost> running = cluster.running();
        Deque<SimulatedHost> unchecked = new ArrayDeque<>(running);
        runUntil(() -> what, () -> {
            while (!unchecked.isEmpty() && counts(unchecked.element(), running.size())) {
                unchecked.remove();
            }
            return unchecked.isEmpty();
        });
    }

    private boolean counts(SimulatedHost host, int hosts) {
        return host.peek()
                .peek(Probes.QUERY_NAME, Names.ROOT)
                .map(Reading::answer)
                .filter(answer -> answer.hosts() == hosts && answer.missing().isEmpty())
                .isPresent();
    }

    private List<Long> timeChanges() {
        List<SimulatedHost> running = cluster.running();
        churning = setup.has(Setup.Option.CHURN);
        if (churning) {
            running.forEach(host -> churn(host, cluster.now() + random.nextInt(1000)));
            runFor("starting the churn", WARM_UP_MILLIS);
        }
        Probes probes = new Probes(cluster);
        for (int i = 0; i < setup.changes(); i++) {
            SimulatedHost host = running.get(random.nextInt(running.size()));
            cluster.at(cluster.now() + i * CHANGE_GAP_MILLIS, () -> probes.change(host));
        }
        runUntil(
                () -> probes.made() + " changes made, " + probes.seenByAll() + " seen by all",
                () -> probes.seenByAll() == setup.changes());
        churning = false;
        return probes.finish();
    }

    private void churn(SimulatedHost host, long at) {
        cluster.at(at, () -> {
            if (churning) {
                host.set("sim_v", random.nextInt(100));
                churn(host, at + 1000);
            }
        });
    }

    private void runFor(String what, long millis) {
        long end = cluster.now() + millis;
        runUntil(() -> what, () -> cluster.now() >= end);
    }

    private void runUntil(Supplier<String> what, BooleanSupplier done) {
        long deadline = cluster.now() + TIMEOUT_MILLIS + setup.idleSeconds() * 1000L;
        while (!done.getAsBoolean()) {
            if (cluster.now() > deadline) {
                throw new OrreryException(
                        OrreryException.Kind.UNAVAILABLE,
                        "gave up after " + TIMEOUT_MILLIS / 1000 + " simulated seconds: " + what.get());
            }
            cluster.runFor(SLICE_MILLIS);
            progress.accept(
                    () -> String.format(Locale.ROOT, "%.2f s simulated: %s", cluster.now() / 1000.0, what.get()));
        }
    }
}
