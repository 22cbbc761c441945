package dev.orrery.sim.elect;

import dev.orrery.fields.Candidate;
import dev.orrery.fields.NodeId;
import dev.orrery.sim.rounds.Simulation;
import dev.orrery.sim.topology.Topology;
import dev.orrery.sim.topology.TopologySearch;
import java.util.Arrays;
import java.util.Comparator;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** Knows whom each node ought to name, by searching the whole network as no node can. */
public final class Referee {
    private final Simulation<NodeId> simulation;
    private final int[] bestFirst;
    private TopologySearch search;

    Referee(Simulation<NodeId> simulation, double[] priorities) {
        this.simulation = simulation;
        Topology topology = simulation.topology();
        bestFirst = IntStream.range(0, topology.size())
                .boxed()
                .sorted(Comparator.comparing(node -> new Candidate(priorities[node], topology.id(node))))
                .mapToInt(Integer::intValue)
                .toArray();
        search = search();
    }

    /** Takes in crashes, joins and partitions. */
    void update() {
        search = search();
    }

    private TopologySearch search() {
        TopologySearch fresh = new TopologySearch(simulation.topology(), simulation::together);
        Arrays.stream(bestFirst).filter(simulation::isUp).forEach(fresh::spreadFrom);
        return fresh;
    }

    /** The best node in the component of one that is up. */
    public int rightLeader(int node) {
        return search.start(node);
    }

    /** The best of all the nodes that are up. */
    OptionalInt best() {
        return Arrays.stream(bestFirst).filter(simulation::isUp).findFirst();
    }

    /** The most hops from any node to its right leader: no election can settle in fewer rounds. */
    int eccentricity() {
        return IntStream.range(0, bestFirst.length).map(search::hops).reduce(0, Math::max);
    }

    /** The figures of the round just run. */
    public RoundFigures tally() {
        Topology topology = simulation.topology();
        int up = 0;
        int leaders = 0;
        int wrong = 0;
        for (int node = 0; node < bestFirst.length; node++) {
            if (simulation.isUp(node)) {
                NodeId named = simulation.result(node);
                up++;
                leaders += named.compareTo(topology.id(node)) == 0 ? 1 : 0;
                wrong += named.compareTo(topology.id(rightLeader(node))) == 0 ? 0 : 1;
            }
        }
        return new RoundFigures(up, leaders, wrong);
    }
}
