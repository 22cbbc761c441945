package dev.orrery.agent;

import static dev.orrery.protocol.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.net.HostPort;
import dev.orrery.protocol.OrreryException;
import dev.orrery.protocol.link.Address;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.function.BiConsumer;

/** The agent's one socket. It never blocks, so an interrupt of the thread that uses it cannot close it. */
final class Udp implements AutoCloseable {
    private static final int SOCKET_BUFFER_BYTES = 4 << 20;
    // Longer than any packet of ours. What a longer datagram is cut down to fails authentication.
    private static final int PACKET_BUFFER_BYTES = 2048;

    private final DatagramChannel channel;
    private final Selector selector;
    private final InetSocketAddress address;
    private final ByteBuffer incoming = ByteBuffer.allocateDirect(PACKET_BUFFER_BYTES);

    // The loop's lock guards these.
    private long sentPackets;
    private long sentBytes;
    private long receivedPackets;
    private long receivedBytes;

    private Udp(DatagramChannel channel, InetSocketAddress wanted) throws IOException {
        this.channel = channel;
        channel.setOption(StandardSocketOptions.SO_RCVBUF, SOCKET_BUFFER_BYTES);
        channel.setOption(StandardSocketOptions.SO_SNDBUF, SOCKET_BUFFER_BYTES);
        channel.bind(wanted).configureBlocking(false);
        address = (InetSocketAddress) channel.getLocalAddress();
        selector = Selector.open();
        channel.register(selector, SelectionKey.OP_READ);
    }

    static Udp bind(InetSocketAddress wanted) {
        try {
            DatagramChannel channel = DatagramChannel.open(
                    wanted.getAddress() instanceof Inet4Address
                            ? StandardProtocolFamily.INET
                            : StandardProtocolFamily.INET6);
            try {
                return new Udp(channel, wanted);
            } catch (IOException e) {
                channel.close();
                throw e;
            }
        } catch (IOException | UnsupportedOperationException e) {
            throw new OrreryException(
                    UNAVAILABLE,
                    "cannot bind UDP " + HostPort.of(wanted) + " (" + e.getMessage() + "): choose another --bind");
        }
    }

    InetSocketAddress address() {
        return address;
    }

    /** A socket on every IPv6 interface reaches both families; any other, only its own. */
    boolean canReach(InetAddress other) {
        InetAddress own = address.getAddress();
        boolean ownIsVersion4 = own instanceof Inet4Address;
        return ownIsVersion4 == (other instanceof Inet4Address) || (!ownIsVersion4 && own.isAnyLocalAddress());
    }

    /** A packet that the socket has no room for is lost, as it might be anywhere on its way. */
    void send(Address to, byte[] packet) throws IOException {
        InetSocketAddress target = to.toSocketAddress();
        if (!canReach(target.getAddress())) {
            throw new IOException("this agent is bound to the other version of IP");
        }
        int bytes = channel.send(ByteBuffer.wrap(packet), target);
        sentPackets += bytes > 0 ? 1 : 0;
        sentBytes += bytes;
    }

    Vitals.Flow sent() {
        return new Vitals.Flow(sentPackets, sentBytes);
    }

    Vitals.Flow received() {
        return new Vitals.Flow(receivedPackets, receivedBytes);
    }

    void drain(int maxPackets, BiConsumer<Address, byte[]> receiver) throws IOException {
        for (int i = 0; i < maxPackets; i++) {
            if (!(channel.receive(incoming.clear()) instanceof InetSocketAddress from)) {
                return;
            }
            byte[] packet = new byte[incoming.position()];
            incoming.get(0, packet);
            receivedPackets++;
            receivedBytes += packet.length;
            receiver.accept(Address.of(from), packet);
        }
    }

    /** Returns when a packet waits, on {@link #wake}, or after the time. */
    void await(long millis) throws IOException {
        if (millis > 0) {
            selector.select(ready -> {}, millis);
        }
    }

    void wake() {
        selector.wakeup();
    }

    @Override
    public void close() {
        try (channel) {
            selector.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
