package dev.orrery.agent;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.net.MemoryPort;
import dev.orrery.agent.internal.net.UdpPort;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.transport.Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A network among agents in one JVM that can be split, for tests and demonstrations. Give it to each with
 * {@link AgentBuilder#network}. {@link TestCluster} does that for you. Any thread may call any method.
 */
public final class Network {
    private static final int FIRST_PORT = 20_000;
    private static final int PORTS = 40_000;

    private final @Nullable Map<Address, MemoryPort> memory;
    private final AtomicInteger portsUsed = new AtomicInteger();
    private volatile Set<Address> side = Set.of();

    private Network(@Nullable Map<Address, MemoryPort> memory) {
        this.memory = memory;
    }

    /** Its agents open no socket. Their addresses mean nothing outside it. */
    public static Network inMemory() {
        return new Network(new ConcurrentHashMap<>());
    }

    /** Its agents have real sockets, wherever they are told to bind. */
    public static Network onLoopback() {
        return new Network(null);
    }

    /** Cuts these agents off from the others, in place of any earlier cut. */
    public void partition(Collection<Agent> agents) {
        side = agents.stream()
                .map(agent -> Address.of(agent.runtime().loop.port().address()))
                .collect(Collectors.toUnmodifiableSet());
    }

    public void heal() {
        side = Set.of();
    }

    /** Stops an agent without telling the others, so that they count it as failed. */
    public void crash(Agent agent) {
        agent.runtime().loop.port().restrictTo(peer -> false);
        agent.runtime().close(false);
    }

    DatagramPort bind(InetSocketAddress wanted) {
        DatagramPort port = memory == null ? UdpPort.bind(wanted) : bindIn(memory, wanted);

        port.restrictTo(peer -> {
            Set<Address> cut = side;
            return cut.contains(Address.of(port.address())) == cut.contains(peer);
        });
        return port;
    }

    private DatagramPort bindIn(Map<Address, MemoryPort> ports, InetSocketAddress wanted) {
        InetAddress host =
                wanted.getAddress().isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : wanted.getAddress();
        int number = wanted.getPort() != 0 ? wanted.getPort() : FIRST_PORT + portsUsed.getAndIncrement() % PORTS;
        InetSocketAddress address = new InetSocketAddress(host, number);
        return MemoryPort.bind(address, ports)
                .orElseThrow(() ->
                        new OrreryException(UNAVAILABLE, "another agent of this network has " + HostPort.of(address)));
    }
}
