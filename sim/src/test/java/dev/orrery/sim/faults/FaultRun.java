package dev.orrery.sim.faults;

import dev.orrery.api.OrreryException;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.FleetChecks;
import dev.orrery.protocol.testing.Infrastructure;
import dev.orrery.protocol.testing.Moment;
import dev.orrery.protocol.testing.Nemesis;
import dev.orrery.protocol.testing.Shape;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.random.RandomGenerator;

/** One seed's random fleet, workloads and faults. Each workload checks its feature as it goes, and again at rest. */
final class FaultRun {
    private static final Query TOTALS = Query.compile(Fleet.TOTALS_SQL, Limits.STANDING);
    private static final long MAX_LULL_MILLIS = 25_000;

    final Fleet fleet;
    final RunContext context;

    private final long seed;
    private final SplittableRandom random;
    private final SimulatedCluster cluster;
    private final FaultPlan plan;
    private final Shape shape;
    private final Nemesis nemesis;
    private final AnswerWorkload answers;
    private final List<Workload> workloads = new ArrayList<>();
    private boolean aiming;

    FaultRun(long seed, Function<RandomGenerator, Shape> shapes) {
        this(seed, shapes, FaultPlan::random);
    }

    FaultRun(long seed, Function<RandomGenerator, Shape> shapes, Function<RandomGenerator, FaultPlan> plans) {
        this.seed = seed;
        this.random = new SplittableRandom(seed);
        this.cluster = new SimulatedCluster(random.nextLong());
        this.fleet = new Fleet(cluster);
        this.plan = plans.apply(random.split());
        this.shape = shapes.apply(random.split());
        this.context = new RunContext(fleet, random.split(), plan, shape, this::aim, this::pass);
        this.answers = new AnswerWorkload(context);
        this.nemesis = new Nemesis(fleet, random.split(), plan.harms(), () -> shape.addHost(fleet), this::disturbed)
                .awaitingCalmBy(this::awaitCalm)
                .onCorruption(() -> {
                    workloads.forEach(Workload::corrupted);
                    context.durability.corrupted();
                });
        workloads.add(answers);
        plan.features().forEach(feature -> workloads.add(feature.workload(context)));
        cluster.listen(context);
        cluster.listen(context.durability);
        workloads.forEach(cluster::listen);
    }

    void run() {
        run(() -> {});
    }

    /** @param sabotage runs when the faults have stopped */
    void run(Runnable sabotage) {
        CountingSignatures.during(seed, () -> play(sabotage));
    }

    /** Such a run is slow, and its keys are not the seed's, so it may not replay. */
    void runWithRealSignatures() {
        play(() -> {});
    }

    private void play(Runnable sabotage) {
        try {
            context.note(plan.toString());
            shape.addFirstHosts(fleet, Math.min(shape.hosts(), plan.maxHosts()));
            context.infrastructure =
                    new Infrastructure(cluster, random.split(), plan.traits(), shape.remoteSite(), context::note);
            nemesis.impairing(context.infrastructure);
            fleet.start(List.of());
            workloads.forEach(Workload::begin);
            aiming = true;
            // A step of a wide zone costs ten of another fleet's.
            for (int steps = plan.steps() / (cluster.hosts().size() > 40 ? 2 : 1); steps > 0; steps--) {
                step();
            }
            stopFaults();
            sabotage.run();
            checkAtRest();
        } catch (AssertionError | RuntimeException e) {
            // A violation that is waiting came first, and may be the cause of this one.
            Throwable first = context.violation().orElse(e);
            String message = (first instanceof AssertionError ? first.getMessage() : first.toString())
                    .strip()
                    .replace('\n', ' ');
            throw new AssertionError(
                    "seed " + seed + " fails at " + cluster.now() + " ms (replay it with -Dorrery.seed=" + seed + "): "
                            + message,
                    first);
        }
    }

    private void step() {
        shape.step(this::disturbed);
        List<SimulatedHost> running = cluster.running();
        int choice = random.nextInt(100);
        if (running.isEmpty() || choice < 15) {
            nemesis.strike();
        } else if (choice < 16) {
            nemesis.mend();
            awaitCalm();
        } else {
            SimulatedHost host = context.any(running);
            fleet.change(host);
            act(choice < 30 ? answers : context.any(workloads), host);
        }
        pass(random.nextInt(8) == 0 ? random.nextInt(3_000) : random.nextInt(100));
    }

    private void act(Workload workload, SimulatedHost host) {
        try {
            workload.act(host);
        } catch (OrreryException refusal) {
            context.note(host + " refuses: " + refusal.getMessage());
            FleetChecks.require(refusal.kind() == OrreryException.Kind.UNAVAILABLE, refusal::getMessage);
        }
    }

    private void pass(long millis) {
        cluster.runFor(millis);
        context.durability.observe();
        workloads.forEach(Workload::observe);
        FleetChecks.checkBounds(fleet);
        context.throwAnyViolation();
    }

    private void awaitCalm() {
        long deadline = cluster.now() + MAX_LULL_MILLIS;
        aiming = false;
        do {
            pass(1_000);
        } while (!context.durability.isCalm() && cluster.now() < deadline);
        aiming = true;
    }

    private void aim(Moment moment, SimulatedHost host) {
        if (aiming && plan.aims().contains(moment)) {
            nemesis.aim(moment, host);
        }
    }

    private void disturbed(String line) {
        context.note(line);
        context.durability.disturb();
        // This is called just before a change, which must be seen from both sides.
        workloads.forEach(Workload::disturbed);
        cluster.at(cluster.now(), () -> workloads.forEach(Workload::disturbed));
    }

    /** The last fault is the arrival of the last packet that was held back. */
    private void stopFaults() {
        nemesis.relent();
        workloads.forEach(Workload::repair);
        while (cluster.now() < cluster.links().lastLateArrival()) {
            pass(5_000);
        }
    }

    private void checkAtRest() {
        long faultsEndedAt = cluster.now();
        List<List<SimulatedHost>> groups = new ArrayList<>();
        for (List<SimulatedHost> group : shape.groups(fleet)) {
            if (shape.shouldAnswer(group) && restoreTotals(group)) {
                shape.settle(fleet, group);
                groups.add(group);
            }
        }
        context.awaitOpenRequests();
        int extra = workloads.stream().mapToInt(Workload::idleBytesPerSecond).sum();
        FleetChecks.checkAtRest(
                fleet,
                groups,
                shape.idleBytesPerSecond() + extra / cluster.running().size(),
                faultsEndedAt);
        pass(0);
        for (List<SimulatedHost> group : groups) {
            context.note("verify " + group);
            workloads.forEach(workload -> workload.verify(group));
        }
        for (Workload workload : workloads) {
            if (workload instanceof LargeAnswerWorkload large) {
                groups.forEach(group -> large.loadTheLink(group, () -> holdUnderLoad(group)));
            }
        }
        context.throwAnyViolation();
    }

    private Runnable holdUnderLoad(List<SimulatedHost> group) {
        List<Runnable> checks = workloads.stream()
                .map(workload -> workload.holdUnderLoad(group))
                .toList();
        return () -> checks.forEach(Runnable::run);
    }

    /** Wipes can destroy every copy of the query that settling is judged by. Says false if nobody may install it. */
    private boolean restoreTotals(List<SimulatedHost> group) {
        Optional<SimulatedHost> admin = group.stream().filter(context::isAdmin).findFirst();
        admin.ifPresent(host -> {
            cluster.runUntil(host.peek()::joined, FleetChecks.SETTLE_MILLIS);
            if (host.peek().queries().stream().noneMatch(query -> query.name().equals("totals"))) {
                host.node().install("totals", TOTALS, false);
            }
        });
        return admin.isPresent();
    }
}
