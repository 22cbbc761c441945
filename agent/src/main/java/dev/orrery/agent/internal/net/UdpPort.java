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
import org.jspecify.annotations.Nullable;

/** A real UDP port. Its sockets never block, so an interrupt of the thread that uses them cannot close them. */
public final class UdpPort extends DatagramPort {
    private static final int SOCKET_BUFFER_BYTES = 4 << 20;
    // Longer than any packet of ours. What a longer datagram is cut down to fails authentication.
    private static final int PACKET_BUFFER_BYTES = 2048;

    private final Selector selector;
    private final ByteBuffer incoming = ByteBuffer.allocateDirect(PACKET_BUFFER_BYTES);
    private volatile InetSocketAddress address;

    // This port's monitor guards these. It is never held while a receiver runs.
    private DatagramChannel channel;
    private @Nullable SocketPerAddress perAddress;

    private UdpPort(DatagramChannel channel) throws IOException {
        this.channel = channel;
        try {
            address = (InetSocketAddress) channel.getLocalAddress();
            selector = Selector.open();
            channel.register(selector, SelectionKey.OP_READ);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    public static UdpPort bind(InetSocketAddress wanted) {
        try {
            return new UdpPort(open(wanted, false));
        } catch (IOException e) {
            throw cannotBind(wanted, e);
        }
    }

    /** Binds as the JDK's TCP sockets do: {@code 0.0.0.0} stands for the machine's IPv6 addresses too. */
    public static UdpPort bindDualStack(InetSocketAddress wanted) throws IOException {
        return new UdpPort(
                wanted.getAddress().isAnyLocalAddress()
                        ? bound(DatagramChannel.open(), wanted, false)
                        : open(wanted, false));
    }

    /** @param shared whether it may share its port with a wildcard socket that allows that */
    static DatagramChannel open(InetSocketAddress wanted, boolean shared) throws IOException {
        try {
            boolean version4 = wanted.getAddress() instanceof Inet4Address;
            return bound(
                    DatagramChannel.open(version4 ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6),
                    wanted,
                    shared);
        } catch (UnsupportedOperationException noVersion6) {
            throw new IOException(noVersion6.getMessage(), noVersion6);
        }
    }

    private static DatagramChannel bound(DatagramChannel channel, InetSocketAddress wanted, boolean shared)
            throws IOException {
        try {
            channel.setOption(StandardSocketOptions.SO_RCVBUF, SOCKET_BUFFER_BYTES);
            channel.setOption(StandardSocketOptions.SO_SNDBUF, SOCKET_BUFFER_BYTES);
            channel.setOption(StandardSocketOptions.SO_REUSEADDR, shared);
            channel.bind(wanted).configureBlocking(false);
            // From now on, no other socket may bind the address.
            return channel.setOption(StandardSocketOptions.SO_REUSEADDR, false);
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public synchronized void rebind(InetSocketAddress wanted) {
        if (!selector.isOpen()) {
            return;
        }
        try {
            DatagramChannel old = channel;
            channel = open(wanted, false);
            channel.register(selector, SelectionKey.OP_READ);
            address = (InetSocketAddress) channel.getLocalAddress();
            old.close();
            // The selector takes up the new socket, and lets go of the old one, when it next begins to wait.
            selector.wakeup();
        } catch (IOException e) {
            throw cannotBind(wanted, e);
        }
    }

    @Override
    public synchronized void replyFromAddressAsked(LocalNetwork network) {
        if (!address.getAddress().isAnyLocalAddress() || !selector.isOpen()) {
            return;
        }
        try {
            if (perAddress == null) {
                perAddress = new SocketPerAddress(channel, network, selector);
            }
            perAddress.refresh();
        } catch (IOException e) {
            throw cannotBind(address, e);
        }
    }

    @Override
    synchronized boolean transmit(InetSocketAddress to, byte[] packet) throws IOException {
        return (perAddress == null ? channel.send(ByteBuffer.wrap(packet), to) : perAddress.send(packet, to)) > 0;
    }

    @Override
    boolean receive(BiConsumer<Address, byte[]> receiver) throws IOException {
        InetSocketAddress from = receiveNext();
        if (from == null) {
            return false;
        }
        byte[] packet = new byte[incoming.position()];
        incoming.get(0, packet);
        receiver.accept(Address.of(from), packet);
        return true;
    }

    private synchronized @Nullable InetSocketAddress receiveNext() throws IOException {
        incoming.clear();
        return perAddress == null ? (InetSocketAddress) channel.receive(incoming) : perAddress.receive(incoming);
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
    @SuppressWarnings("try") // The resources are only to be closed.
    public synchronized void close() {
        try (DatagramChannel main = channel;
                SocketPerAddress others = perAddress) {
            selector.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static OrreryException cannotBind(InetSocketAddress wanted, IOException cause) {
        return new OrreryException(
                UNAVAILABLE,
                "cannot bind UDP " + HostPort.of(wanted) + " (" + cause.getMessage() + "): choose another --bind");
    }
}
