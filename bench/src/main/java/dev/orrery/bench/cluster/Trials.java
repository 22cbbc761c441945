package dev.orrery.bench.cluster;

import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Loopback;
import dev.orrery.bench.cluster.rig.Samples;
import dev.orrery.bench.cluster.rig.View;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** The measurements, which are the same for every system. Each starts and ends with all agents knowing the truth. */
final class Trials {
    private static final Duration AGREEMENT_LIMIT = Duration.ofMinutes(2);
    private static final int POLL_MILLIS = 2;
    private static final int SETTLE_MILLIS = 5000;
    private static final int CHURN_RAMP_SECONDS = 3;

    private final Cluster cluster;
    private final Loopback loopback;
    private final TrialSettings settings;
    private final int size;
    private final List<Integer> everyone;
    private final long[] values;
    private final Random random;

    Trials(Cluster cluster, Loopback loopback, TrialSettings settings) {
        this.cluster = cluster;
        this.loopback = loopback;
        this.settings = settings;
        this.size = settings.agents;
        this.everyone = IntStream.range(0, size).boxed().toList();
        this.values = new long[size];
        this.random = new Random(settings.seed);
    }

    void warmUp() {
        awaitAgreement(everyone);
        double end = Clock.millis() + settings.warmUpSeconds * 1000.0;
        for (int host = 0; Clock.millis() < end; host = (host + 1) % size) {
            timeChange(host);
            cluster.ask(host);
        }
    }

    Map<Figure, Double> idle() {
        Clock.sleep(SETTLE_MILLIS);
        double bytes = bytesPerAgentSecond(() -> Clock.sleep(settings.seconds * 1000.0));
        Samples resident = new Samples();
        everyone.forEach(host -> resident.add(cluster.daemon(host).residentKibibytes() / 1024.0));
        return Map.of(Figure.IDLE_BYTES, bytes, Figure.RESIDENT, resident.percentile(50));
    }

    Map<Figure, Double> change() {
        Samples times = new Samples();
        for (int i = 0; i < settings.changes; i++) {
            rest();
            times.add(timeChange(random.nextInt(size)));
        }
        return Map.of(Figure.CHANGE_P50, times.percentile(50), Figure.CHANGE_P99, times.percentile(99));
    }

    Map<Figure, Double> query() {
        Samples times = new Samples();
        double incomplete = 0;
        for (int i = 0; i < settings.queries; i++) {
            rest();
            double start = Clock.millis();
            OptionalInt covered = cluster.ask(random.nextInt(size));
            if (covered.isEmpty()) {
                return Map.of();
            }
            incomplete += covered.getAsInt() == size ? 0 : 1;
            times.add(Clock.millis() - start);
        }
        return Map.of(
                Figure.QUERY_P50, times.percentile(50),
                Figure.QUERY_P90, times.percentile(90),
                Figure.QUERY_INCOMPLETE, incomplete);
    }

    Map<Figure, Double> quiet() {
        Clock.sleep(settings.seconds * 1000.0);
        return Map.of();
    }

    /** Each host at the far ends changes once, so every change is its host's first since the quiet. */
    Map<Figure, Double> farChange() {
        Samples delays = new Samples();
        for (int host : farEnds()) {
            rest();
            delays.add(timeChange(host) / ThreeSites.FARTHEST_ONE_WAY_MILLIS);
        }
        return Map.of(
                Figure.FAR_CHANGE_FIRST, delays.first(),
                Figure.FAR_CHANGE_P50, delays.percentile(50),
                Figure.FAR_CHANGE_WORST, delays.percentile(100));
    }

    Map<Figure, Double> farQuery() {
        Samples roundTrips = new Samples();
        double incomplete = 0;
        for (int host : farEnds()) {
            rest();
            double start = Clock.millis();
            incomplete += cluster.ask(host).orElseThrow() == size ? 0 : 1;
            roundTrips.add((Clock.millis() - start) / (2 * ThreeSites.FARTHEST_ONE_WAY_MILLIS));
        }
        return Map.of(
                Figure.FAR_QUERY_FIRST, roundTrips.first(),
                Figure.FAR_QUERY_P50, roundTrips.percentile(50),
                Figure.FAR_QUERY_WORST, roundTrips.percentile(100),
                Figure.QUERY_INCOMPLETE, incomplete);
    }

    private List<Integer> farEnds() {
        List<Integer> hosts = new ArrayList<>(everyone);
        hosts.removeIf(host -> !ThreeSites.isAtFarEnd(host));
        Collections.shuffle(hosts, random);
        return hosts;
    }

    Map<Figure, Double> churn() {
        List<CompletableFuture<Void>> changes = new ArrayList<>();
        Samples unseen = new Samples();
        churn(CHURN_RAMP_SECONDS, changes, new Samples());
        double bytes = bytesPerAgentSecond(() -> churn(settings.seconds, changes, unseen));
        changes.forEach(CompletableFuture::join);
        awaitAgreement(everyone);
        // Little's law: the mean time for which a change is unseen is the mean number unseen, over their rate.
        return Map.of(Figure.CHURN_BYTES, bytes, Figure.CHURN_STALENESS, unseen.mean() / size * 1000);
    }

    /** Hosts change in turn. At a random moment after each change, one agent's sum shows how many it has yet to see. */
    private void churn(int seconds, List<CompletableFuture<Void>> changes, Samples unseen) {
        double start = Clock.millis();
        double stepMillis = 1000.0 / size;
        for (int step = 0; step < seconds * size; step++) {
            Clock.sleepUntil(start + step * stepMillis);
            changes.add(increment(step % size));
            Clock.sleepUntil(start + (step + random.nextDouble()) * stepMillis);
            View view = cluster.view(random.nextInt(size));
            unseen.add((double) (Arrays.stream(values).sum() - view.sum()));
        }
    }

    Map<Figure, Double> stop() {
        return Map.of(
                Figure.STOPPED,
                timeEviction(
                        host -> cluster.daemon(host).pause(),
                        host -> cluster.daemon(host).resume()));
    }

    Map<Figure, Double> cut() {
        return Map.of(
                Figure.CUT_OFF,
                timeEviction(host -> loopback.partition(List.of(host), allBut(host)), host -> loopback.heal()));
    }

    Map<Figure, Double> pause() {
        return Map.of(Figure.PAUSE_EVICTIONS, evictionsFrom(() -> {
            for (int i = 0; i < settings.faults; i++) {
                int host = random.nextInt(size);
                cluster.daemon(host).pause();
                Clock.sleep(2000);
                cluster.daemon(host).resume();
                Clock.sleep(1000 + random.nextInt(1000));
            }
        }));
    }

    Map<Figure, Double> loss() {
        return Map.of(Figure.LOSS_EVICTIONS, evictionsFrom(() -> {
            loopback.lose(10);
            Clock.sleep(settings.seconds * 1000.0);
            loopback.heal();
        }));
    }

    private double timeChange(int host) {
        double start = Clock.millis();
        CompletableFuture<Void> change = increment(host);
        double seenByAll = awaitAgreement(everyone);
        change.join();
        return seenByAll - start;
    }

    /** The mean time from a host's falling silent until no other agent counts it. */
    private double timeEviction(IntConsumer silence, IntConsumer revive) {
        Samples times = new Samples();
        for (int i = 0; i < settings.faults; i++) {
            int host = random.nextInt(size);
            Clock.sleep(2000 + random.nextInt(1000));
            silence.accept(host);
            double start = Clock.millis();
            times.add(awaitAgreement(allBut(host)) - start);
            revive.accept(host);
            cluster.hastenReturn(host, (host + 1) % size);
            awaitAgreement(everyone);
        }
        return times.mean();
    }

    private double evictionsFrom(Runnable disturbance) {
        long before = cluster.evictions();
        disturbance.run();
        Clock.sleep(SETTLE_MILLIS);
        awaitAgreement(everyone);
        return (double) (cluster.evictions() - before);
    }

    private double bytesPerAgentSecond(Runnable period) {
        long before = loopback.bytesSent();
        double start = Clock.millis();
        period.run();
        return (loopback.bytesSent() - before) * 1000.0 / (Clock.millis() - start) / size;
    }

    private CompletableFuture<Void> increment(int host) {
        long value = ++values[host];
        return Background.start(() -> cluster.set(host, value));
    }

    /** Returns the time at which the last of the hosts came to see exactly those hosts, with their current numbers. */
    private double awaitAgreement(List<Integer> hosts) {
        long sum = hosts.stream().mapToLong(host -> values[host]).sum();
        double deadline = Clock.millis() + AGREEMENT_LIMIT.toMillis();
        double last = 0;
        for (int host : hosts) {
            View view = cluster.view(host);
            while (view.hosts() != hosts.size() || view.sum() != sum) {
                if (Clock.millis() > deadline) {
                    throw new IllegalStateException(
                            "host " + host + " still has " + view + ", not " + hosts.size() + " hosts and " + sum);
                }
                Clock.sleep(POLL_MILLIS);
                view = cluster.view(host);
            }
            last = Math.max(last, view.seenAtMillis());
        }
        return last;
    }

    /** Keeps trials from falling into step with a gossip timer. */
    private void rest() {
        Clock.sleep(50 + random.nextInt(200));
    }

    private List<Integer> allBut(int host) {
        return everyone.stream().filter(other -> other != host).toList();
    }
}
