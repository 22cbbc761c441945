package dev.orrery.agent.internal.net;

import dev.orrery.agent.internal.net.AddressPolicy.Choice;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** An agent's port and the address that it advertises, both kept as its {@link AddressPolicy} says. One thread updates it. */
public final class BoundPort {
    public final DatagramPort port;

    private final AddressPolicy policy;
    private final int portNumber;
    private volatile Choice choice;
    private volatile InetSocketAddress advertised;

    private BoundPort(AddressPolicy policy, Choice choice, DatagramPort port, int wantedPort) {
        this.policy = policy;
        this.choice = choice;
        this.port = port;
        this.portNumber = wantedPort == 0 ? port.address().getPort() : wantedPort;
        this.advertised = policy.advertised(choice, port.address().getPort());
    }

    /** An interface or a network that has no address yet gets a free port on loopback, until it has. */
    public static BoundPort bind(
            AddressPolicy policy,
            List<HostPort> seeds,
            int defaultPort,
            Function<InetSocketAddress, DatagramPort> ports) {
        Choice choice = policy.choose(seeds);
        int wantedPort = policy.portToBind(defaultPort);
        DatagramPort port = ports.apply(new InetSocketAddress(choice.bound(), policy.canBind(choice) ? wantedPort : 0));
        try {
            InetAddress actual = port.address().getAddress();
            // A network in memory has no wildcard, and gives one address in its place.
            if (choice.bound().isAnyLocalAddress() && !actual.isAnyLocalAddress()) {
                AddressPolicy fixed = policy.boundTo(actual);
                return new BoundPort(fixed, fixed.choose(seeds), port, wantedPort);
            }
            port.replyFromAddressAsked(policy.network());
            return new BoundPort(policy, choice, port, wantedPort);
        } catch (RuntimeException e) {
            port.close();
            throw e;
        }
    }

    public AddressPolicy policy() {
        return policy;
    }

    public InetSocketAddress advertised() {
        return advertised;
    }

    /** Why the machine has no address for peers to use; empty if it has one. */
    public Optional<String> lack() {
        return choice.lack();
    }

    /** A cheap test of whether {@link #update} is likely to change something. */
    public boolean isInDoubt() {
        return choice.tentative() || !policy.isStillThere(choice);
    }

    /**
     * Chooses again, and binds the port to another address if need be. Returns whether the bound or the advertised
     * address has changed. Throws if the new address cannot be bound.
     */
    public boolean update(List<InetAddress> peers) {
        port.replyFromAddressAsked(policy.network());
        Choice next = policy.choose(() -> peers, choice);
        boolean changed = false;
        if (next.lack().isEmpty()) {
            InetSocketAddress bound = new InetSocketAddress(next.bound(), portNumber);
            if (!bound.equals(port.address())) {
                port.rebind(bound);
                changed = true;
            }
            InetSocketAddress before = advertised;
            advertised = policy.advertised(next, portNumber);
            changed |= !before.equals(advertised);
        }
        choice = next;
        return changed;
    }
}
