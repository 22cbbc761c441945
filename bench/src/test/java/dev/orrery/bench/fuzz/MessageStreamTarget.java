package dev.orrery.bench.fuzz;

import dev.orrery.sim.cluster.SimulatedCluster;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;

/**
 * Like {@link MessageTarget}, but each input takes the place of the next packet in a cluster that lives on. That tries far
 * more inputs, at the price that a finding may need those before it.
 */
final class MessageStreamTarget implements Target {
    private static final int INPUTS_PER_CLUSTER = 300;

    private final Queue<byte[]> waiting = new ArrayDeque<>();
    private SimulatedCluster cluster;
    private int inputs;

    @Override
    public List<byte[]> seeds() {
        return new MessageTarget()
                .seeds().stream()
                        .map(seed -> Arrays.copyOfRange(seed, Short.BYTES, seed.length))
                        .toList();
    }

    @Override
    public boolean accepts(byte[] input) {
        SimulatedCluster current = cluster == null || inputs++ % INPUTS_PER_CLUSTER == 0 ? fresh() : cluster;
        // A cluster that has thrown is in no state to go on.
        cluster = null;
        waiting.clear();
        waiting.add(input);
        boolean sent = current.runUntil(waiting::isEmpty, 5000);
        current.runFor(20);
        cluster = current;
        return sent;
    }

    private SimulatedCluster fresh() {
        SimulatedCluster fresh = new SimulatedCluster(1);
        Script.play(fresh);
        fresh.tap((from, to, packet) -> {
            if (!waiting.isEmpty()) {
                MessageTarget.forge(fresh, from, to, packet, waiting.remove());
            }
        });
        return fresh;
    }
}
