package dev.orrery.sim.elect;

import dev.orrery.fields.Feedback;
import dev.orrery.fields.NodeId;
import dev.orrery.sim.rounds.Simulation;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.Set;

/** One run of an {@link Experiment}. */
final class Trial {
    private static final int DEFAULT_MAX_ROUNDS = 20_000;

    private final Experiment experiment;
    private final long seed;
    private final Experiment.Watcher watcher;
    private final Simulation<NodeId> simulation;
    private final Referee referee;
    private final Deque<Event> pending;
    private final List<RoundFigures> tallies = new ArrayList<>();
    private int lastWrongRound = -1;
    private int lastEventRound;
    private int eccentricity;

    Trial(Experiment experiment, long seed, Experiment.Watcher watcher) {
        this.experiment = experiment;
        this.seed = seed;
        this.watcher = watcher;
        double[] priorities = experiment.priorities.assign(experiment.topology, seed);
        simulation = experiment.simulation(priorities, seed);
        pending = new ArrayDeque<>(experiment.events);
        Set<String> seen = new HashSet<>();
        for (Event event : experiment.events) {
            for (String name : event.nodes()) {
                if (event.kind() != Event.Kind.PARTITION && seen.add(name) && event.kind() == Event.Kind.JOIN) {
                    simulation.crash(experiment.topology.node(name));
                }
            }
        }
        referee = new Referee(simulation, priorities);
        eccentricity = referee.eccentricity();
    }

    Outcome run() {
        simulation.step();
        if (experiment.scrambleMagnitude > 0) {
            simulation.scramble(experiment.scrambleMagnitude);
            // The results of round 0 were those of a clean start, and say nothing of this state.
            lastWrongRound = 0;
        }
        record();
        Outcome.Phase start = settle(0);
        int end = simulation.round();
        OptionalDouble wrongFraction = wrongFraction(
                experiment.events.isEmpty() ? end : experiment.events.get(0).round() - 1);
        List<Outcome.Aftermath> aftermaths = aftermaths(end);
        Optional<Outcome.Phase> recovery = Optional.empty();
        if (experiment.killLeader && start.rounds().isPresent()) {
            referee.best().ifPresent(simulation::crash);
            networkChanged();
            lastWrongRound = referee.tally().wrong() > 0 ? end : end - 1;
            recovery = Optional.of(settle(end));
        }
        return new Outcome(seed, start, recovery, wrongFraction, aftermaths, List.copyOf(tallies));
    }

    /** Runs until agreement has held, or until it is too late for one to begin. */
    private Outcome.Phase settle(int from) {
        boolean atRest = false;
        while (!pending.isEmpty() || !(atRest || isOver())) {
            simulation.step();
            atRest = pending.isEmpty() && simulation.isAtRest();
            record();
        }
        boolean agreed = lastWrongRound < simulation.round();
        return new Outcome.Phase(
                from,
                agreed ? OptionalInt.of(lastWrongRound + 1 - from) : OptionalInt.empty(),
                eccentricity,
                simulation.results().stream().distinct().sorted().toList());
    }

    private boolean isOver() {
        int round = simulation.round();
        if (lastWrongRound < round) {
            return round - Math.max(lastWrongRound, lastEventRound) > holdRounds();
        }
        int maxRounds =
                experiment.maxRounds > 0 ? experiment.maxRounds : Math.max(DEFAULT_MAX_ROUNDS, 10 * eccentricity);
        return round - lastEventRound >= maxRounds;
    }

    /** Time for any trouble to cross the network and come back. Feedback's troubles brew for far longer. */
    private int holdRounds() {
        if (experiment.holdRounds > 0) {
            return experiment.holdRounds;
        }
        int crossing = 2 * eccentricity + 20 + 2 * experiment.conditions.messageLifeRounds();
        return experiment.election instanceof Feedback ? 10 * crossing : crossing;
    }

    private void record() {
        while (!pending.isEmpty() && pending.element().round() == simulation.round()) {
            pending.remove().applyTo(simulation);
            networkChanged();
        }
        RoundFigures tally = referee.tally();
        // Long stretches of equal rounds share one object.
        tallies.add(
                !tallies.isEmpty() && tally.equals(tallies.get(tallies.size() - 1))
                        ? tallies.get(tallies.size() - 1)
                        : tally);
        if (tally.wrong() > 0) {
            lastWrongRound = simulation.round();
        }
        watcher.afterRound(simulation, referee);
    }

    private void networkChanged() {
        referee.update();
        eccentricity = referee.eccentricity();
        lastEventRound = simulation.round();
    }

    private OptionalDouble wrongFraction(int lastRound) {
        List<RoundFigures> settled = tallies.subList(0, lastRound + 1).stream()
                .dropWhile(tally -> tally.wrong() > 0)
                .toList();
        double nodeRounds = settled.stream().mapToLong(RoundFigures::up).sum();
        return nodeRounds == 0
                ? OptionalDouble.empty()
                : OptionalDouble.of(
                        settled.stream().mapToLong(RoundFigures::wrong).sum() / nodeRounds);
    }

    private List<Outcome.Aftermath> aftermaths(int end) {
        List<Outcome.Aftermath> aftermaths = new ArrayList<>();
        for (Event event : experiment.events) {
            int last = experiment.events.stream()
                    .filter(later -> later.round() > event.round())
                    .mapToInt(later -> later.round() - 1)
                    .findFirst()
                    .orElse(end);
            int agreedFrom = last + 1;
            while (agreedFrom > event.round() && tallies.get(agreedFrom - 1).wrong() == 0) {
                agreedFrom--;
            }
            aftermaths.add(new Outcome.Aftermath(
                    event, agreedFrom > last ? OptionalInt.empty() : OptionalInt.of(agreedFrom - event.round())));
        }
        return aftermaths;
    }
}
