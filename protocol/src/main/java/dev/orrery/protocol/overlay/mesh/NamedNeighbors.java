package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.NeighborStatus;
import dev.orrery.api.OrreryException;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.AgentId;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Refusal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The addresses that this host names as neighbours, with the agent that is at each or the reason why none is. It sends
 * link requests to each address until an agent answers.
 */
final class NamedNeighbors {

    private static final class Target {
        double cost;
        AgentId agent = new AgentId("", 0);
        String problem = "no agent has answered";
        /** Where the agent was last heard. It differs from the address that is named if the agent has moved. */
        @Nullable
        Address heardAt;

        int requests;
        long requestAt = Time.LONG_AGO;
        boolean isSelf;
    }

    private final NodeContext context;
    private final MeshTiming timing;
    private final Task linkRequests;
    private final Map<AgentId, Adjacency> adjacencies;
    private final Map<Address, Target> targets = new LinkedHashMap<>(4);

    /**
     * @param adjacencies the agents that this host hears, which are only read here
     * @param schedule makes the task that sends link requests
     */
    NamedNeighbors(
            NodeContext context,
            MeshTiming timing,
            Map<AgentId, Adjacency> adjacencies,
            Function<LongSupplier, Task> schedule) {
        this.context = context;
        this.timing = timing;
        this.linkRequests = schedule.apply(this::sendLinkRequests);
        this.adjacencies = adjacencies;
        context.moved.listen(this::askAgain);
    }

    static boolean isCost(double cost) {
        return cost == Mesh.NO_COST || (cost >= Mesh.MIN_COST && cost <= Mesh.MAX_COST);
    }

    void replace(Map<Address, Double> costs) {
        if (costs.size() > Mesh.MAX_NEIGHBORS || !costs.values().stream().allMatch(NamedNeighbors::isCost)) {
            throw new OrreryException(
                    OrreryException.Kind.BAD_INPUT,
                    "a host can name " + Mesh.MAX_NEIGHBORS + " neighbours, each at a cost from 0.001 to 1000000");
        }
        targets.keySet().retainAll(costs.keySet());
        costs.forEach((address, cost) -> targets.computeIfAbsent(address, unused -> new Target()).cost = cost);
        linkRequests.wake();
    }

    boolean allReached() {
        return targets.values().stream().allMatch(target -> target.isSelf || isUp(target));
    }

    boolean anyReached() {
        return targets.values().stream().anyMatch(this::isUp);
    }

    boolean areOnlyThisHost() {
        return !targets.isEmpty() && targets.values().stream().allMatch(target -> target.isSelf);
    }

    boolean includes(Adjacency adjacency) {
        return target(adjacency) != null;
    }

    /** What this end says that the link costs. */
    double cost(Adjacency adjacency) {
        Target target = target(adjacency);
        return target == null ? Mesh.NO_COST : target.cost;
    }

    void recognize(Peer peer) {
        targets.forEach((address, target) -> {
            boolean hasMovedThere =
                    peer.address().equals(target.heardAt) && peer.name().equals(target.agent.name());
            if ((address.equals(peer.address()) || hasMovedThere) && !isUp(target)) {
                target.agent = AgentId.of(peer);
            }
        });
    }

    void reachedSelf(Address address) {
        Target target = targets.get(address);
        if (target != null) {
            target.isSelf = true;
            target.problem = "it is this agent's own address";
        }
    }

    void refused(Address by, Refusal reason) {
        Target target = targets.get(by);
        if (target != null) {
            target.problem = reason.explain(by);
            context.log.warn("refused", target.problem);
        }
    }

    void lost(Adjacency adjacency, String why) {
        Target target = target(adjacency);
        if (target != null) {
            target.problem = why;
            target.heardAt = adjacency.peer().address();
            target.requests = 0;
            target.requestAt = context.now() + timing.quickMillis();
        }
        linkRequests.wake();
    }

    private void askAgain() {
        for (Target target : targets.values()) {
            target.isSelf = false;
            target.requests = 0;
            target.requestAt = Time.LONG_AGO;
        }
        linkRequests.wake();
    }

    private long sendLinkRequests() {
        long now = context.now();
        long dueAt = Time.NEVER;
        for (Map.Entry<Address, Target> entry : targets.entrySet()) {
            Target target = entry.getValue();
            // Behind NAT, an agent's beacons may come from another port than the one at which it shook hands.
            Peer answered = context.transport.peerAt(entry.getKey());
            if (answered != null && adjacencies.containsKey(AgentId.of(answered))) {
                recognize(answered);
            }
            if (!target.isSelf && !adjacencies.containsKey(target.agent)) {
                if (now >= target.requestAt) {
                    context.transport.request(
                            target.heardAt != null && target.requests % 2 == 0 ? target.heardAt : entry.getKey(),
                            context.message(MessageType.LINK_REQUEST).toByteArray());
                    long backoffMillis = timing.toward(entry.getKey(), context).delayMillis() / 2
                            + timing.quickMillis() * (5 + target.requests++) / 5;
                    target.requestAt = now + Math.min(timing.maxLinkRequestMillis(), backoffMillis);
                }
                dueAt = Math.min(dueAt, target.requestAt);
            }
        }
        return dueAt;
    }

    /** The status of each named neighbour, and of each agent that names this host. */
    List<NeighborStatus> statuses() {
        List<NeighborStatus> statuses = new ArrayList<>();
        targets.forEach((address, target) -> {
            Adjacency adjacency = adjacencies.get(target.agent);
            statuses.add(
                    adjacency == null
                            ? new NeighborStatus(
                                    address.toString(), target.agent.name(), true, false, 0, 0, target.problem)
                            : adjacency.status(address, true));
        });
        adjacencies.values().stream()
                .filter(adjacency -> !includes(adjacency))
                .forEach(adjacency ->
                        statuses.add(adjacency.status(adjacency.peer().address(), false)));
        statuses.sort(Comparator.comparing(NeighborStatus::name).thenComparing(NeighborStatus::address));
        return statuses;
    }

    private boolean isUp(Target target) {
        Adjacency adjacency = adjacencies.get(target.agent);
        return adjacency != null && adjacency.link() != null;
    }

    private @Nullable Target target(Adjacency adjacency) {
        Target here = targets.get(adjacency.peer().address());
        if (here != null) {
            return here;
        }
        // An agent with several addresses need not answer from the one that was named.
        return targets.values().stream()
                .filter(target -> target.agent.equals(adjacency.agent))
                .findFirst()
                .orElse(null);
    }
}
