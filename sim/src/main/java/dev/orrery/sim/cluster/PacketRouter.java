package dev.orrery.sim.cluster;

import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Transport;
import java.util.HashMap;
import java.util.Map;
import java.util.random.RandomGenerator;

/** Finds the host at a packet's address, and carries the packet there over the {@link Links} and through any NAT. */
final class PacketRouter {
    private final Timeline timeline;
    private final Links links;
    private final RandomGenerator random;
    private final Map<Address, SimulatedHost> byAddress = new HashMap<>();

    /** A host behind NAT has every port of its IP address. */
    private final Map<Address, SimulatedHost> byIp = new HashMap<>();

    private SimulatedCluster.Tap tap = (from, to, packet) -> {};

    PacketRouter(Timeline timeline, Links links, RandomGenerator random) {
        this.timeline = timeline;
        this.links = links;
        this.random = random;
    }

    void tap(SimulatedCluster.Tap observer) {
        tap = observer;
    }

    void bind(SimulatedHost host) {
        byAddress.put(host.address(), host);
        if (host.nat() != null) {
            byIp.put(ip(host.address()), host);
        }
    }

    void send(SimulatedHost from, Address to, byte[] packet) {
        if (packet.length > Transport.MAX_PACKET_BYTES) {
            throw new IllegalStateException(from + " sent a datagram of " + packet.length + " bytes");
        }
        Nat nat = from.nat();
        if (nat == null) {
            carry(from, from.address(), to, packet);
        } else {
            Nat.Ends ends = nat.outbound(from.address(), to, timeline.now());
            carry(from, ends.outside(), ends.peer(), packet);
        }
    }

    private void carry(SimulatedHost from, Address source, Address to, byte[] packet) {
        SimulatedHost bound = byAddress.get(to);
        SimulatedHost receiver = bound == null ? byIp.get(ip(to)) : bound;
        if (receiver == null) {
            return;
        }
        tap.sent(from, receiver, packet);
        long departure = links.departure(from, receiver, packet.length + SimulatedCluster.HEADER_BYTES, timeline.now());
        if (departure == Bottleneck.DROPPED) {
            return;
        }
        for (int copies = links.copies(from, receiver, departure, random); copies > 0; copies--) {
            timeline.at(links.arrival(from, receiver, departure, random), () -> deliver(receiver, source, to, packet));
        }
    }

    /** The receiver's address may have changed while the packet was on its way. */
    private void deliver(SimulatedHost receiver, Address source, Address to, byte[] packet) {
        Nat nat = receiver.nat();
        if (nat == null) {
            if (receiver.address().equals(to)) {
                receiver.receive(source, packet);
            }
        } else if (ip(receiver.address()).equals(ip(to))) {
            Address seen = nat.inbound(receiver.address(), new Nat.Ends(to, source), timeline.now());
            if (seen != null) {
                receiver.receive(seen, packet);
            }
        }
    }

    private static Address ip(Address address) {
        return new Address(address.high(), address.low(), 0);
    }
}
