package dev.orrery.bench.fields;

import dev.orrery.sim.topology.Topology;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.protelis.lang.ProtelisLoader;
import org.protelis.lang.datatype.DeviceUID;
import org.protelis.lang.datatype.impl.IntegerUID;
import org.protelis.vm.CodePath;
import org.protelis.vm.ExecutionEnvironment;
import org.protelis.vm.NetworkManager;
import org.protelis.vm.ProtelisVM;
import org.protelis.vm.impl.AbstractExecutionContext;
import org.protelis.vm.impl.SimpleExecutionEnvironment;

/** The wave election in Protelis, on synchronous rounds, with exports handed over by reference as in our simulator. */
final class ProtelisWave {
    /** A node shares [leader, hops, -radius, depth], so that the least tuple is the one to follow. */
    private static final String PROGRAM = """
            let id = env.get("id");
            share (front <- [id, 0, -6, 0]) {
                let hopsThere = front.get(1);
                let best = foldMin([id, 0, 0, 0], mux (hopsThere + front.get(2) < 0) { front } else { [id, 0, 0, 0] });
                let follows = best.get(0) < id;
                let hops = mux (follows) { best.get(1) + 1 } else { 0 };
                let depth = foldMax(hops, mux (hopsThere > hops) { front.get(3) } else { hops });
                if (follows) {
                    [best.get(0), hops, best.get(2), depth]
                } else {
                    [id, 0, -max(6, floor(2.414213562373095 * depth + 4.6)), depth]
                }
            }.get(0)
            """;

    private final Topology topology;
    private final List<Node> nodes;
    private int rounds;

    ProtelisWave(Topology topology) {
        this.topology = topology;
        nodes = IntStream.range(0, topology.size()).mapToObj(Node::new).toList();
    }

    void step() {
        nodes.forEach(node -> node.machine.runCycle());
        nodes.forEach(Node::publish);
        rounds++;
    }

    long leader(int node) {
        return ((Number) nodes.get(node).machine.getCurrentValue()).longValue();
    }

    private final class Node implements NetworkManager {
        private final int number;
        private final DeviceUID uid;
        private final ProtelisVM machine;
        private Map<CodePath, Object> sent = Map.of();
        private Map<CodePath, Object> heard = Map.of();

        Node(int number) {
            this.number = number;
            uid = new IntegerUID(number);
            ExecutionEnvironment environment = new SimpleExecutionEnvironment();
            environment.put("id", (double) topology.id(number).number());
            machine = new ProtelisVM(ProtelisLoader.parse(PROGRAM), new Context(environment, this, uid));
        }

        void publish() {
            heard = sent;
        }

        @Override
        public Map<DeviceUID, Map<CodePath, Object>> getNeighborState() {
            Map<DeviceUID, Map<CodePath, Object>> state = new HashMap<>(2 * topology.degree(number));
            for (int arc = topology.firstArc(number); arc < topology.firstArc(number + 1); arc++) {
                Node neighbor = nodes.get(topology.target(arc));
                state.put(neighbor.uid, neighbor.heard);
            }
            return state;
        }

        @Override
        public void shareState(Map<CodePath, Object> state) {
            sent = state;
        }
    }

    private final class Context extends AbstractExecutionContext<Context> {
        private final DeviceUID uid;

        Context(ExecutionEnvironment environment, NetworkManager network, DeviceUID uid) {
            super(environment, network);
            this.uid = uid;
        }

        @Override
        protected Context instance() {
            return new Context(getExecutionEnvironment(), getNetworkManager(), uid);
        }

        @Override
        public DeviceUID getDeviceUID() {
            return uid;
        }

        @Override
        public Number getCurrentTime() {
            return rounds;
        }

        @Override
        public double nextRandomDouble() {
            throw new UnsupportedOperationException("the wave election draws no random numbers");
        }
    }
}
