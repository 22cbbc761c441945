package dev.orrery.agent.internal.net;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.OrreryException;
import dev.orrery.protocol.transport.Address;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.function.BiConsumer;

/** The agent's one socket. It never blocks, so an interrupt of the thread that uses it cannot close it. */
public final class UdpPort extends DatagramPort {
    private static final int SOCKET_BUFFER_BYTES = 4 << 20;
    // Longer than any packet of ours. What a longer datagram is cut down to fails authentication.
    private static final int PACKET_BUFFER_BYTES = 2048;

    private final DatagramChannel channel;
    private final Selector selector;
    private final InetSocketAddress address;
    private final ByteBuffer incoming = ByteBuffer.allocateDirect(PACKET_BUFFER_BYTES);

    private UdpPort(DatagramChannel channel, InetSocketAddress wanted) throws IOException {
        this.channel = channel;
        channel.setOption(StandardSocketOptions.SO_RCVBUF, SOCKET_BUFFER_BYTES);
        channel.setOption(StandardSocketOptions.SO_SNDBUF, SOCKET_BUFFER_BYTES);
        channel.bind(wanted).configureBlocking(false);
        address = (InetSocketAddress) channel.getLocalAddress();
        selector = Selector.open();
        channel.register(selector, SelectionKey.OP_READ);
    }

    public static UdpPort bind(InetSocketAddress wanted) {
        try {
            DatagramChannel channel = DatagramChannel.open(
                    wanted.getAddress() instanceof Inet4Address
                            ? StandardProtocolFamily.INET
                            : StandardProtocolFamily.INET6);
            try {
                return new UdpPort(channel, wanted);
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

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    boolean transmit(InetSocketAddress to, byte[] packet) throws IOException {
        return channel.send(ByteBuffer.wrap(packet), to) > 0;
    }

    @Override
    boolean receive(BiConsumer<Address, byte[]> receiver) throws IOException {
        if (!(channel.receive(incoming.clear()) instanceof InetSocketAddress from)) {
            return false;
        }
        byte[] packet = new byte[incoming.position()];
        incoming.get(0, packet);
        receiver.accept(Address.of(from), packet);
        return true;
    }

    @Override
    public void await(long millis) throws IOException {
        if (millis > 0) {
            selector.select(ready -> {}, millis);
        }
    }

    @Override
    public void wake() {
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
