package dev.orrery.sim.report;

import dev.orrery.fields.NodeId;
import dev.orrery.sim.elect.Experiment;
import dev.orrery.sim.elect.Referee;
import dev.orrery.sim.rounds.Simulation;
import dev.orrery.sim.topology.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Records whom each node names as a run goes on, for {@link ElectionReport}. Its memory is bounded: of a large network
 * it follows an even sample, and of a long run it keeps ever fewer of the rounds that changed something.
 */
public final class LeaderHistory implements Experiment.Watcher {
    /** In a frame, a node that is down. Any other value is twice the index of a name, plus one if it is the wrong one. */
    static final int DOWN = -1;

    private static final int MAX_NODES = 10_000;
    private static final int MAX_CELLS = 2_000_000;
    private static final int MAX_FRAMES = 4000;

    record Frame(int round, int[] named) {}

    private final int[] nodes;
    private final Map<NodeId, Integer> names = new LinkedHashMap<>();
    private final List<Frame> frames = new ArrayList<>();
    private Frame latest = new Frame(-1, new int[0]);
    private int changes;
    private int stride = 1;

    public LeaderHistory(Topology topology) {
        int count = Math.min(topology.size(), MAX_NODES);
        nodes = IntStream.range(0, count)
                .map(index -> (int) ((long) index * topology.size() / count))
                .toArray();
        Arrays.stream(nodes).forEach(node -> names.put(topology.id(node), names.size()));
    }

    @Override
    public void afterRound(Simulation<NodeId> simulation, Referee referee) {
        int[] named = Arrays.stream(nodes)
                .map(node -> cell(node, simulation, referee))
                .toArray();
        if (Arrays.equals(named, latest.named())) {
            return;
        }
        latest = new Frame(simulation.round(), named);
        if (changes++ % stride == 0) {
            frames.add(latest);
        }
        if (frames.size() > Math.min(MAX_FRAMES, MAX_CELLS / nodes.length)) {
            List<Frame> kept = IntStream.range(0, frames.size())
                    .filter(index -> index % 2 == 0)
                    .mapToObj(frames::get)
                    .toList();
            frames.clear();
            frames.addAll(kept);
            stride *= 2;
        }
    }

    private int cell(int node, Simulation<NodeId> simulation, Referee referee) {
        if (!simulation.isUp(node)) {
            return DOWN;
        }
        NodeId leader = simulation.result(node);
        boolean right = leader.equals(simulation.topology().id(referee.rightLeader(node)));
        return 2 * names.computeIfAbsent(leader, id -> names.size()) + (right ? 0 : 1);
    }

    /** The nodes followed, whose own names are the first of {@link #names}. */
    int[] nodes() {
        return nodes;
    }

    List<String> names() {
        return names.keySet().stream().map(NodeId::name).toList();
    }

    boolean skipsRounds() {
        return stride > 1;
    }

    List<Frame> frames() {
        return Stream.concat(frames.stream().filter(frame -> frame.round() < latest.round()), Stream.of(latest))
                .toList();
    }
}
