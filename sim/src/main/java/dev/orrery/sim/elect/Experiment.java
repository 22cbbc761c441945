package dev.orrery.sim.elect;

import dev.orrery.fields.Election;
import dev.orrery.fields.NodeId;
import dev.orrery.fields.Sensor;
import dev.orrery.sim.rounds.Conditions;
import dev.orrery.sim.rounds.Simulation;
import dev.orrery.sim.topology.Topology;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.LongStream;

/** An election on a network, and what is done to it. Set it up, then {@link #run} it with any number of seeds. */
public final class Experiment {
    /** The most rounds that may be asked for, each of which leaves a few numbers in the outcome. */
    private static final int ROUND_LIMIT = 10_000_000;

    final Topology topology;
    final Election election;
    final List<Event> events = new ArrayList<>();
    Conditions conditions = Conditions.PERFECT;
    Priorities priorities = Priorities.ID;
    double scrambleMagnitude;
    boolean killLeader;
    int maxRounds;
    int holdRounds;

    /** Hears of each round of a run, on the thread that runs it. */
    @FunctionalInterface
    public interface Watcher {
        void afterRound(Simulation<NodeId> simulation, Referee referee);
    }

    public Experiment(Topology topology, Election election) {
        this.topology = topology;
        this.election = election;
    }

    public Topology topology() {
        return topology;
    }

    public Experiment under(Conditions value) {
        conditions = value;
        return this;
    }

    public Experiment priorities(Priorities value) {
        priorities = value;
        return this;
    }

    /** Starts from arbitrary state: see {@link Simulation#scramble}. */
    public Experiment scramble(double magnitude) {
        scrambleMagnitude = magnitude;
        return this;
    }

    /** Once the network has settled, removes its best node and waits for it to settle again. */
    public Experiment killLeader() {
        killLeader = true;
        return this;
    }

    /** Events at one round happen in the order in which they were added. */
    public Experiment add(Event event) {
        requireRounds("an event's round", event.round(), 0);
        event.nodes().forEach(topology::node);
        events.add(event);
        events.sort(Comparator.comparingInt(Event::round));
        return this;
    }

    /** How long to wait for agreement, after the start, the last event or the leader's removal. */
    public Experiment maxRounds(int rounds) {
        maxRounds = requireRounds("the most rounds", rounds, 1);
        return this;
    }

    /** How long agreement must last to count as settled. */
    public Experiment holdRounds(int rounds) {
        holdRounds = requireRounds("the rounds to hold", rounds, 1);
        return this;
    }

    private static int requireRounds(String what, int rounds, int least) {
        if (rounds < least || rounds > ROUND_LIMIT) {
            throw new IllegalArgumentException(
                    what + " must be from " + least + " to " + ROUND_LIMIT + ", not " + rounds);
        }
        return rounds;
    }

    public Outcome run(long seed) {
        return run(seed, (simulation, referee) -> {});
    }

    public Outcome run(long seed, Watcher watcher) {
        return new Trial(this, seed, watcher).run();
    }

    /** Runs with {@code count} seeds from {@code firstSeed} up, on all cores, and returns the outcomes in that order. */
    public List<Outcome> runAll(long firstSeed, int count, LongFunction<Watcher> watchers) {
        return LongStream.range(0, count)
                .parallel()
                .mapToObj(run -> run(firstSeed + run, watchers.apply(firstSeed + run)))
                .toList();
    }

    /** Round 0 not yet run. */
    Simulation<NodeId> simulation(double[] assigned, long seed) {
        Sensor<Double> priority = new Sensor<>("priority", 0.0);
        Simulation<NodeId> simulation = new Simulation<>(
                topology, round -> election.leader(round, "leader", round.sense(priority)), conditions, seed);
        for (int node = 0; node < assigned.length; node++) {
            if (assigned[node] != 0) {
                simulation.set(node, priority, assigned[node]);
            }
        }
        return simulation;
    }
}
