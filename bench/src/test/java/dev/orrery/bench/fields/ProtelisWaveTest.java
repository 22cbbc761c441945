package dev.orrery.bench.fields;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.fields.Election;
import dev.orrery.fields.NodeId;
import dev.orrery.sim.rounds.Simulation;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sim.topology.Topology;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ProtelisWaveTest {
    @Test
    void protelisAndOrreryNameTheSameLeadersInEveryRound() {
        Topology topology = Topologies.geometric(120, 0.14, 3);
        ProtelisWave protelis = new ProtelisWave(topology);
        Simulation<NodeId> orrery = Speed.simulation(topology, Election.wave());
        for (int round = 0; round < 60; round++) {
            protelis.step();
            orrery.step();
            assertThat(IntStream.range(0, topology.size())
                            .mapToObj(protelis::leader)
                            .toList())
                    .as("round %d", round)
                    .isEqualTo(orrery.results().stream().map(NodeId::number).toList());
        }
    }
}
