package dev.orrery.agent;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;

/**
 * Real agents on a network in memory, for an application's tests. They run on real time, so a crashed or cut-off host is
 * evicted after about 3.5 s.
 */
public final class TestCluster implements AutoCloseable {
    private static final Duration JOIN_TIME = Duration.ofSeconds(30);

    private final Network network = Network.inMemory();
    private final String key = Agent.newKey();
    private final List<Agent> agents = new CopyOnWriteArrayList<>();

    /** Makes a cluster that has no agents yet. */
    public TestCluster() {}

    /** Starts an agent, and returns once it has joined. */
    public Agent start(String name) {
        return start(name, UnaryOperator.identity());
    }

    /** The same with other settings, such as attributes, voters or a data directory. */
    public Agent start(String name, UnaryOperator<AgentBuilder> settings) {
        AgentBuilder builder =
                Agent.builder().name(name).key(key).network(network).voterWithoutDisk();
        agents.stream().filter(Agent::isJoined).forEach(seed -> builder.join(seed.address()));
        Agent agent = settings.apply(builder).start();
        agents.add(agent);
        agent.awaitJoined(JOIN_TIME);
        return agent;
    }

    /** Cuts these agents off from the others, in place of any earlier cut. */
    public void partition(Agent... side) {
        network.partition(List.of(side));
    }

    public void heal() {
        network.heal();
    }

    /** Stops an agent without telling the others, unlike {@link Agent#close}. */
    public void crash(Agent agent) {
        network.crash(agent);
    }

    @Override
    public void close() {
        agents.forEach(network::crash);
    }
}
