package dev.orrery.agent.internal.net;

import dev.orrery.api.AgentStats;
import dev.orrery.protocol.transport.Address;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/** Where an agent sends and receives datagrams. Only {@link #await} blocks. */
public abstract class DatagramPort implements AutoCloseable {
    private volatile Predicate<Address> reachable = peer -> true;
    private volatile boolean confined;

    // The loop's lock guards these.
    private long sentPackets;
    private long sentBytes;
    private long receivedPackets;
    private long receivedBytes;

    public abstract InetSocketAddress address();

    /** Moves the port to another address of this machine. Throws, having changed nothing, if that cannot be bound. */
    public abstract void rebind(InetSocketAddress wanted);

    /** Has a port that is bound to every address send to each peer from the one that the peer last sent to. Each call looks for new addresses. */
    public void replyFromAddressAsked(LocalNetwork network) {}

    /** Returns when a packet waits, on {@link #wake}, or after the time. */
    public abstract void await(long millis) throws IOException;

    public abstract void wake();

    @Override
    public abstract void close();

    /** Returns false if there was no room for the packet. */
    abstract boolean transmit(InetSocketAddress to, byte[] packet) throws IOException;

    /** Hands over one packet, and returns false if none waits. */
    abstract boolean receive(BiConsumer<Address, byte[]> receiver) throws IOException;

    /** Drops packets to all other peers, to simulate a partition. */
    public final void restrictTo(Predicate<Address> peers) {
        reachable = peers;
    }

    /** Refuses packets to other machines, or allows them again. */
    public final void confineToLoopback(boolean value) {
        confined = value;
    }

    /** A socket on every IPv6 interface reaches both families; any other, only its own. */
    public final boolean canReach(InetAddress other) {
        InetAddress own = address().getAddress();
        boolean ownIsVersion4 = own instanceof Inet4Address;
        return ownIsVersion4 == (other instanceof Inet4Address) || (!ownIsVersion4 && own.isAnyLocalAddress());
    }

    /** A packet that there is no room for is lost, as it might be anywhere on its way. */
    public final void send(Address to, byte[] packet) throws IOException {
        InetSocketAddress target = to.toSocketAddress();
        if (!canReach(target.getAddress())) {
            throw new IOException("this agent is bound to the other version of IP");
        }
        if (confined && !target.getAddress().isLoopbackAddress()) {
            throw new IOException("this machine has no address yet but loopback");
        }
        if (reachable.test(to) && transmit(target, packet)) {
            sentPackets++;
            sentBytes += packet.length;
        }
    }

    public final void drain(int maxPackets, BiConsumer<Address, byte[]> receiver) throws IOException {
        BiConsumer<Address, byte[]> counting = (from, packet) -> {
            receivedPackets++;
            receivedBytes += packet.length;
            receiver.accept(from, packet);
        };
        int left = maxPackets;
        while (left > 0 && receive(counting)) {
            left--;
        }
    }

    public final AgentStats.Flow sent() {
        return new AgentStats.Flow(sentPackets, sentBytes);
    }

    public final AgentStats.Flow received() {
        return new AgentStats.Flow(receivedPackets, receivedBytes);
    }
}
