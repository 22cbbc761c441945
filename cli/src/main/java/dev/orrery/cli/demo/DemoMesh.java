package dev.orrery.cli.demo;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.agent.internal.storage.FileErrors;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.cli.hosts.HostEntry;
import dev.orrery.cli.hosts.SampleFleet;
import dev.orrery.protocol.overlay.mesh.Mesh;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sim.topology.Topology;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The topology of a mesh demo. Agents start in breadth-first order, so that each finds a neighbour already running. */
final class DemoMesh {
    private static final long SEED = 1;

    private final Topology topology;
    private final MeshConfig config;

    /** The nodes in starting order: first those that the first can reach. */
    private final List<Integer> order = new ArrayList<>();

    private final int[] positions;
    private int reachable;

    private DemoMesh(Topology topology, MeshConfig config) {
        this.topology = topology;
        this.config = config;
        this.positions = new int[topology.size()];
        Arrays.fill(positions, -1);
        for (int node = 0; node < topology.size(); node++) {
            int visited = order.size();
            visit(node);
            while (visited < order.size()) {
                arcs(order.get(visited++)).map(topology::target).forEach(this::visit);
            }
            reachable = node == 0 ? order.size() : reachable;
        }
    }

    static DemoMesh of(String description, @Nullable Double radius, MeshConfig.Algorithm election) {
        try {
            OptionalDouble range = radius == null ? OptionalDouble.empty() : OptionalDouble.of(radius);
            return new DemoMesh(Topologies.of(description, range, SEED), MeshConfig.DEFAULT.withElection(election));
        } catch (IllegalArgumentException e) {
            throw new OrreryException(BAD_INPUT, String.valueOf(e.getMessage()));
        } catch (IOException e) {
            throw new OrreryException(BAD_INPUT, "cannot read " + description + ": " + FileErrors.reason(e));
        }
    }

    int size() {
        return order.size();
    }

    /** How many hosts the first can reach, itself included. */
    int reachable() {
        return reachable;
    }

    /** The hosts in starting order, each with the attributes of the given one that has its name, or else made-up ones. */
    List<HostEntry> hosts(@Nullable List<HostEntry> given) {
        Map<String, Map<String, Value>> unmatched = new LinkedHashMap<>();
        if (given != null) {
            given.forEach(host -> unmatched.put(host.name(), host.attributes()));
        }
        List<HostEntry> samples = SampleFleet.of(size());
        Set<String> names = new HashSet<>();
        List<HostEntry> hosts = new ArrayList<>();
        for (int node : order) {
            String name = Names.host(topology.id(node).name());
            if (!names.add(name)) {
                throw new OrreryException(BAD_INPUT, "two nodes of the network would both be named " + name);
            }
            Map<String, Value> attributes = new LinkedHashMap<>(
                    given == null ? samples.get(node).attributes() : unmatched.getOrDefault(name, Map.of()));
            unmatched.remove(name);
            if (!topology.label(node).isEmpty()) {
                attributes.putIfAbsent("label", Value.of(topology.label(node)));
            }
            hosts.add(new HostEntry(name, attributes));
        }
        if (!unmatched.isEmpty()) {
            throw new OrreryException(
                    BAD_INPUT,
                    "the host " + unmatched.keySet().iterator().next() + " is no node of the network, whose names are"
                            + " such as " + hosts.get(0).name());
        }
        return hosts;
    }

    /** Links the next host to those of its neighbours that have started. */
    void wire(AgentBuilder builder, List<Agent> started) {
        builder.mesh(config);
        arcs(order.get(started.size()))
                .filter(arc -> positions[topology.target(arc)] < started.size())
                .forEach(arc -> builder.neighbor(
                        started.get(positions[topology.target(arc)]).address(),
                        Math.min(Mesh.MAX_COST, Math.max(Mesh.MIN_COST, topology.length(arc)))));
    }

    private IntStream arcs(int node) {
        return IntStream.range(topology.firstArc(node), topology.firstArc(node) + topology.degree(node));
    }

    private void visit(int node) {
        if (positions[node] < 0) {
            positions[node] = order.size();
            order.add(node);
        }
    }
}
