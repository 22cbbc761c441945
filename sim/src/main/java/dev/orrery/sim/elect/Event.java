package dev.orrery.sim.elect;

import dev.orrery.sim.rounds.Simulation;
import dev.orrery.sim.topology.Topology;
import dev.orrery.sim.topology.TopologySearch;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * Something that befalls the network just after a round.
 *
 * @param nodes names; for a partition, one side, or none to cut the network in half
 */
public record Event(int round, Kind kind, List<String> nodes) {
    public enum Kind {
        CRASH,
        /** Starts nodes. One whose first event this is, is down from the start. */
        JOIN,
        PARTITION,
        HEAL
    }

    public Event {
        if (round < 0) {
            throw new IllegalArgumentException("an event's round cannot be negative, but is " + round);
        }
        if (nodes.isEmpty() && (kind == Kind.CRASH || kind == Kind.JOIN)) {
            throw new IllegalArgumentException(
                    "say which nodes " + kind.name().toLowerCase(Locale.ROOT) + " at round " + round);
        }
        nodes = List.copyOf(nodes);
    }

    public String describe() {
        return (kind.name().toLowerCase(Locale.ROOT) + " " + String.join(",", nodes)).strip();
    }

    void applyTo(Simulation<?> simulation) {
        Topology topology = simulation.topology();
        IntStream named = nodes.stream().mapToInt(topology::node);
        switch (kind) {
            case CRASH -> named.forEach(simulation::crash);
            case JOIN -> named.forEach(simulation::join);
            case PARTITION -> {
                BitSet side = new BitSet();
                (nodes.isEmpty() ? half(topology) : named).forEach(side::set);
                simulation.partition(side::get);
            }
            case HEAL -> simulation.heal();
        }
    }

    /** The half of the nodes nearest in hops to one end of the network. */
    private static IntStream half(Topology topology) {
        TopologySearch fromEnd = new TopologySearch(topology);
        TopologySearch fromAny = new TopologySearch(topology);
        fromAny.spreadFrom(0);
        List<Integer> all = IntStream.range(0, topology.size()).boxed().toList();
        fromEnd.spreadFrom(Collections.max(all, Comparator.comparingInt(fromAny::hops)));
        return all.stream()
                .sorted(Comparator.comparing(fromEnd::hops, Integer::compareUnsigned))
                .limit(topology.size() / 2)
                .mapToInt(Integer::intValue);
    }
}
