package dev.orrery.agent.internal.net;

import dev.orrery.api.OrreryException;
import dev.orrery.protocol.transport.Address;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

/** A port whose packets go straight into the queues of others in this JVM. */
public final class MemoryPort extends DatagramPort {
    /** About as many as a real socket's buffer holds. */
    private static final int MAX_WAITING_PACKETS = 4096;

    private record Packet(Address from, byte[] bytes) {}

    private final Map<Address, MemoryPort> ports;
    private final BlockingQueue<Packet> waiting = new LinkedBlockingQueue<>(MAX_WAITING_PACKETS);
    private final Semaphore wakes = new Semaphore(0);
    private volatile Address address;

    private MemoryPort(Address address, Map<Address, MemoryPort> ports) {
        this.address = address;
        this.ports = ports;
    }

    /** Empty if the address is taken. */
    public static Optional<DatagramPort> bind(InetSocketAddress wanted, Map<Address, MemoryPort> ports) {
        MemoryPort port = new MemoryPort(Address.of(wanted), ports);
        return ports.putIfAbsent(port.address, port) == null ? Optional.of(port) : Optional.empty();
    }

    @Override
    public InetSocketAddress address() {
        return address.toSocketAddress();
    }

    @Override
    public void rebind(InetSocketAddress wanted) {
        if (ports.putIfAbsent(Address.of(wanted), this) != null) {
            throw new OrreryException(
                    OrreryException.Kind.UNAVAILABLE, "another agent of this network has " + HostPort.of(wanted));
        }
        ports.remove(address, this);
        address = Address.of(wanted);
    }

    @Override
    boolean transmit(InetSocketAddress to, byte[] packet) {
        MemoryPort peer = ports.get(Address.of(to));
        if (peer != null && peer.waiting.offer(new Packet(address, packet))) {
            peer.wake();
        }
        return true;
    }

    @Override
    boolean receive(BiConsumer<Address, byte[]> receiver) {
        Packet packet = waiting.poll();
        if (packet != null) {
            receiver.accept(packet.from, packet.bytes);
        }
        return packet != null;
    }

    @Override
    public void await(long millis) {
        try {
            if (waiting.isEmpty() && wakes.tryAcquire(millis, TimeUnit.MILLISECONDS)) {
                wakes.drainPermits();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void wake() {
        if (wakes.availablePermits() == 0) {
            wakes.release();
        }
    }

    @Override
    public void close() {
        ports.remove(address, this);
        wake();
    }
}
