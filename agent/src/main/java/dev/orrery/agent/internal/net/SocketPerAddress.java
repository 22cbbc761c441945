package dev.orrery.agent.internal.net;

import static java.util.Objects.requireNonNull;

import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.api.OrreryException;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Time;
import java.io.Closeable;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Makes a port that is bound to every address reply from the address that was asked, as firewalls, NATs and DNS clients
 * require (RFC 2181, 4.1).
 *
 * <p>A wildcard socket sends from whichever address the route suggests, and the JDK reads with {@code recvfrom}, which
 * does not say where a packet was sent to. So beside the wildcard socket there is one for each of the machine's
 * addresses, which the kernel prefers. Packets to a peer leave by the socket that it was last heard on.
 *
 * <p>The wildcard socket sends to peers that have not been heard, and receives at addresses that are new. Such a packet is
 * the sign to list the addresses again. If several are new, it could have been sent to any of them, so it is dropped, and the
 * sender's next try arrives at the right socket.
 */
final class SocketPerAddress implements Closeable {
    private static final int MAX_SOCKETS = 256;
    private static final int MAX_PEERS = 4096;

    /** Packets to an address that no interface lists, such as 127.0.0.2, must not each cause a listing. */
    private static final long LISTING_GAP_MILLIS = 1_000;

    private final DatagramChannel wildcard;
    private final InetSocketAddress wildcardAddress;
    private final LocalNetwork network;
    private final Selector waiting;

    /** Tells which sockets have packets. The port's own selector cannot, since another thread may be blocked in it. */
    private final Selector polling;

    private final Map<InetAddress, DatagramChannel> sockets = new HashMap<>();
    private final ExpiringMap<InetSocketAddress, DatagramChannel> heardOn = ExpiringMap.leastRecentlyUsed(MAX_PEERS);
    private final Queue<DatagramChannel> readable = new ArrayDeque<>();
    private long listedForPacketAt = Time.LONG_AGO;

    /** @param waiting the selector in which the port waits for packets */
    SocketPerAddress(DatagramChannel wildcard, LocalNetwork network, Selector waiting) throws IOException {
        this.wildcard = wildcard;
        this.wildcardAddress = (InetSocketAddress) wildcard.getLocalAddress();
        this.network = network;
        this.waiting = waiting;
        polling = Selector.open();
        wildcard.register(polling, SelectionKey.OP_READ);
    }

    /** Opens and closes sockets to match the machine's addresses. Returns the addresses that are new. */
    List<InetAddress> refresh() throws IOException {
        List<InetAddress> present = network.addresses().stream()
                .map(MachineAddress::address)
                .filter(this::needsSocket)
                .distinct()
                .limit(MAX_SOCKETS)
                .toList();
        for (InetAddress address : List.copyOf(sockets.keySet())) {
            if (!present.contains(address)) {
                requireNonNull(sockets.remove(address)).close();
                // A socket keeps its address until both selectors have let go of it.
                polling.selectNow(key -> {});
                waiting.wakeup();
            }
        }
        List<InetAddress> added = new ArrayList<>();
        for (InetAddress address : present) {
            if (!sockets.containsKey(address) && add(address)) {
                added.add(address);
            }
        }
        return added;
    }

    /** Returns who sent the packet, or null if none waits. */
    @Nullable
    InetSocketAddress receive(ByteBuffer packet) throws IOException {
        if (!polling.isOpen()) {
            throw new ClosedChannelException();
        }
        if (readable.isEmpty()) {
            polling.selectNow(key -> readable.add((DatagramChannel) key.channel()));
        }
        // One packet from each in turn, so that a flood at one address cannot starve the others.
        for (DatagramChannel socket = readable.poll(); socket != null; socket = readable.poll()) {
            if (socket.isOpen() && socket.receive(packet) instanceof InetSocketAddress from) {
                List<DatagramChannel> asked = socket.equals(wildcard) ? socketsOfNewAddresses(from) : List.of(socket);
                if (asked.size() <= 1) {
                    heardOn.put(from, asked.isEmpty() ? wildcard : asked.get(0));
                    return from;
                }
                packet.clear();
            }
        }
        return null;
    }

    /** Returns how many bytes were sent. */
    int send(byte[] packet, InetSocketAddress to) throws IOException {
        DatagramChannel socket = heardOn.get(to);
        if (socket != null && !socket.equals(wildcard)) {
            try {
                return socket.send(ByteBuffer.wrap(packet), to);
            } catch (IOException addressIsGone) {
                heardOn.remove(to);
            }
        }
        return wildcard.send(ByteBuffer.wrap(packet), to);
    }

    @Override
    public void close() throws IOException {
        polling.close();
        for (DatagramChannel socket : sockets.values()) {
            socket.close();
        }
    }

    /** Lists the addresses again, and returns the sockets of the new ones that the sender could have asked. */
    private List<DatagramChannel> socketsOfNewAddresses(InetSocketAddress from) throws IOException {
        long now = MonotonicClock.nowMillis();
        if (now - listedForPacketAt < LISTING_GAP_MILLIS) {
            return List.of();
        }
        listedForPacketAt = now;
        try {
            return refresh().stream()
                    .filter(address ->
                            address.getClass().equals(from.getAddress().getClass()))
                    .map(sockets::get)
                    .toList();
        } catch (OrreryException cannotList) {
            return List.of();
        }
    }

    /** An interface has one link-local IPv6 address, and the kernel picks that for a peer on the link. */
    private boolean needsSocket(InetAddress address) {
        return address instanceof Inet4Address
                || (wildcardAddress.getAddress() instanceof Inet6Address && !address.isLinkLocalAddress());
    }

    /** The wildcard socket shares its port only for this moment, so that a second agent still finds the port taken. */
    private boolean add(InetAddress address) throws IOException {
        DatagramChannel socket;
        wildcard.setOption(StandardSocketOptions.SO_REUSEADDR, true);
        try {
            socket = UdpPort.open(new InetSocketAddress(address, wildcardAddress.getPort()), true);
        } catch (IOException justRemoved) {
            return false;
        } finally {
            wildcard.setOption(StandardSocketOptions.SO_REUSEADDR, false);
        }
        sockets.put(address, socket);
        socket.register(polling, SelectionKey.OP_READ);
        socket.register(waiting, SelectionKey.OP_READ);
        waiting.wakeup();
        return true;
    }
}
