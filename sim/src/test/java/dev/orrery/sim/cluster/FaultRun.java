package dev.orrery.sim.cluster;

import dev.orrery.protocol.Reading;
import dev.orrery.protocol.StandingQuery;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.random.RandomGenerator;

/** One seed's random fleet, workload and faults, checked against the {@link Invariants}. */
final class FaultRun {
    private static final Query NAMES = Query.compile("SELECT name FROM hosts", Limits.ONE_OFF);
    private static final Query EXTRA = Query.compile("SELECT zone, list(v) FROM hosts GROUP BY zone", Limits.STANDING);

    /** How a run's hosts are named and connected. */
    interface Shape {
        /** Adds a host, gives it its number and starts it. */
        SimulatedHost addHost(Fleet fleet);

        int hosts();

        int idleBytesPerSecond();

        /**
         * Runs before each step of the workload.
         *
         * @param rollCall checks a host's standing answer that lists every name in one cell
         */
        default void step(Consumer<String> trace, BiConsumer<SimulatedHost, Reading> rollCall) {}

        /** Whether hosts that remember nothing are set up just as the first hosts of a new cluster would be. */
        default boolean looksNew(Set<SimulatedHost> strangers) {
            return strangers.stream().anyMatch(host -> host.index() == 0);
        }

        /** The groups of running hosts that should each count just themselves, once faults have stopped. */
        default List<List<SimulatedHost>> settledGroups(Fleet fleet) {
            return List.of(fleet.cluster.running());
        }
    }

    final Fleet fleet;

    private final long seed;
    private final SplittableRandom random;
    private final Shape shape;
    private final Nemesis nemesis;
    private final List<String> trace = new ArrayList<>();
    private final List<Runnable> deferredChecks = new ArrayList<>();
    private final Set<String> installed = new HashSet<>();
    private List<SimulatedHost> founders = List.of();
    private boolean foundedAnew;
    private int nextQuery;

    FaultRun(long seed, Function<RandomGenerator, Shape> shapes) {
        this.seed = seed;
        this.random = new SplittableRandom(seed);
        this.fleet = new Fleet(new SimulatedCluster(random.nextLong()));
        this.shape = shapes.apply(random);
        this.nemesis = new Nemesis(
                fleet, random, () -> shape.addHost(fleet), line -> trace.add(fleet.cluster.now() + " " + line));
    }

    /** Does only these kinds of harm, in place of a random few. */
    FaultRun with(Nemesis.Harm... harms) {
        nemesis.kinds.clear();
        nemesis.kinds.addAll(List.of(harms));
        return this;
    }

    void run() {
        run(() -> {});
    }

    /** @param sabotage runs when the faults have stopped */
    void run(Runnable sabotage) {
        try {
            for (int i = 0; i < shape.hosts(); i++) {
                shape.addHost(fleet);
            }
            fleet.start(List.of());
            founders = fleet.cluster.running();
            for (int step = random.nextInt(20, 140); step > 0; step--) {
                step();
            }
            nemesis.relent();
            sabotage.run();
            checkAtRest();
        } catch (AssertionError | RuntimeException e) {
            String faults = String.join("\n", trace);
            throw new AssertionError(
                    "seed " + seed + " fails at " + fleet.cluster.now() + " ms (replay it with -Dorrery.seed=" + seed
                            + "): " + e.getMessage() + "\n" + faults,
                    e);
        }
    }

    private void step() {
        shape.step(line -> trace.add(fleet.cluster.now() + " " + line), this::checkRollCall);
        List<SimulatedHost> running = fleet.cluster.running();
        SimulatedHost host = running.isEmpty() ? null : running.get(random.nextInt(running.size()));
        int choice = random.nextInt(100);
        if (host == null || choice < 15) {
            nemesis.strike();
        } else if (choice < 30) {
            ask(host);
        } else if (choice < 33) {
            installOrRemove(host);
        } else {
            fleet.change(host);
        }
        foundedAnew |= shape.looksNew(strangers());
        fleet.cluster.runFor(random.nextInt(8) == 0 ? random.nextInt(3_000) : random.nextInt(100));
        Invariants.checkBounds(fleet);
    }

    private void ask(SimulatedHost host) {
        long askedAt = fleet.cluster.now();
        host.node().query(NAMES, "/").thenAccept(reading -> {
            List<String> members = members();
            boolean accountable = isAccountable();
            deferredChecks.add(() -> {
                trace.add("checking the answer to " + host + " at " + askedAt);
                Invariants.checkCountsOnce(reading.answer());
                if (accountable) {
                    Invariants.checkAccountsFor(reading.answer(), members);
                }
                trace.remove(trace.size() - 1);
            });
        });
    }

    private void checkRollCall(SimulatedHost host, Reading reading) {
        if (!nemesis.kinds.contains(Nemesis.Harm.CORRUPTION)) {
            Invariants.checkRollCall(reading.answer(), isAccountable() ? members() : List.of());
        }
    }

    /**
     * Whether the fleet can know what it lacks. The seed founds a new cluster when it loses its disk, and a host forgets
     * the fleet's size when it leaves. A zone that restarts whole knows only its size, which strangers can make up.
     */
    private boolean isAccountable() {
        return !nemesis.kinds.contains(Nemesis.Harm.CORRUPTION)
                && !foundedAnew
                && !nemesis.leaverHasReturned
                && !(nemesis.zoneRefounded && !strangers().isEmpty());
    }

    /** The hosts that came later, or have lost their disks. */
    private Set<SimulatedHost> strangers() {
        List<SimulatedHost> hosts = fleet.cluster.hosts();
        Set<SimulatedHost> strangers = new HashSet<>(hosts.subList(founders.size(), hosts.size()));
        strangers.addAll(nemesis.wiped);
        return strangers;
    }

    private List<String> members() {
        return founders.stream()
                .filter(member -> !nemesis.leavers.contains(member))
                .map(SimulatedHost::name)
                .toList();
    }

    private void installOrRemove(SimulatedHost host) {
        if (installed.isEmpty() || random.nextBoolean()) {
            String name = "extra" + nextQuery++;
            host.node().install(name, EXTRA, false).thenRun(() -> installed.add(name));
        } else {
            String name = installed.iterator().next();
            installed.remove(name);
            host.node().uninstall(name);
        }
    }

    /** Nothing can keep a query once every record of it has been destroyed. */
    private boolean keepsMemory() {
        return !nemesis.kinds.contains(Nemesis.Harm.WIPED_DISK) && !nemesis.kinds.contains(Nemesis.Harm.CORRUPTION);
    }

    private void checkAtRest() {
        if (nemesis.kinds.contains(Nemesis.Harm.WIPED_DISK)) {
            fleet.cluster.runUntil(fleet.host(0).peek()::joined, Invariants.SETTLE_MILLIS);
            fleet.host(0).node().install("totals", Query.compile(Fleet.TOTALS_SQL, Limits.STANDING), false);
        }
        List<List<SimulatedHost>> groups = shape.settledGroups(fleet);
        Invariants.checkAtRest(fleet, groups, shape.idleBytesPerSecond());
        deferredChecks.forEach(Runnable::run);
        if (keepsMemory()
                && groups.stream()
                        .anyMatch(group -> group.size() == fleet.cluster.hosts().size())) {
            List<String> held = fleet.host(0).peek().queries().stream()
                    .map(StandingQuery::name)
                    .toList();
            Invariants.require(held.containsAll(installed), () -> "of " + installed + " only " + held + " are kept");
        }
    }
}
