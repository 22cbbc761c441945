package dev.orrery.agent.internal.join;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.HandshakeProbe;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Asks agents who they are and which keys they know, by handshakes that join nothing. */
public final class ClusterProbe {
    private static final int MAX_TARGETS = 64;
    private static final long TICK_MILLIS = 10;
    private static final long TIMEOUT_MILLIS = 2_000;

    /** One handshake with an address, from a port, with any of the keys. */
    record Attempt(DatagramPort port, Address target, List<ClusterKey> keys, HandshakeProbe handshakeProbe) {}

    /**
     * @param keys to shake hands with
     * @param about the ids of the keys or catalog entries to ask about
     * @param enough whether the replies so far make the others needless
     */
    record Request(List<ClusterKey> keys, List<Long> about, Predicate<List<Attempt>> enough) {}

    private final BiFunction<Address, List<ClusterKey>, HandshakeProbe> handshakes;
    private final Supplier<DatagramPort> sparePorts;

    public ClusterProbe(
            BiFunction<Address, List<ClusterKey>, HandshakeProbe> handshakes, Supplier<DatagramPort> sparePorts) {
        this.handshakes = handshakes;
        this.sparePorts = sparePorts;
    }

    /** Tries each key apart, from a port that nothing else is reading. Every packet that comes to it is also shown to the listener. */
    List<Attempt> ask(
            DatagramPort port, Collection<Address> targets, Request request, BiConsumer<Address, byte[]> listener) {
        List<Attempt> attempts = targets.stream()
                .filter(target -> port.canReach(target.toSocketAddress().getAddress()))
                .filter(target -> !target.equals(Address.of(port.address())))
                .distinct()
                .limit(MAX_TARGETS)
                .flatMap(target -> request.keys().stream().map(key -> attempt(port, target, List.of(key), request)))
                .toList();
        return exchange(List.of(port), attempts, request, listener);
    }

    List<Attempt> ask(Collection<Address> targets, Request request) {
        try (DatagramPort port = sparePorts.get()) {
            return ask(port, targets, request, (from, packet) -> {});
        }
    }

    /** From that many ports, which a load balancer takes for as many clients. */
    List<Attempt> askFromPorts(int count, Address target, Request request) {
        List<DatagramPort> ports = new ArrayList<>();
        try {
            Stream.generate(sparePorts).limit(count).forEach(ports::add);
            List<Attempt> attempts = ports.stream()
                    .map(port -> attempt(port, target, request.keys(), request))
                    .toList();
            return exchange(ports, attempts, request, (from, packet) -> {});
        } finally {
            ports.forEach(DatagramPort::close);
        }
    }

    private Attempt attempt(DatagramPort port, Address target, List<ClusterKey> keys, Request request) {
        return new Attempt(port, target, keys, handshakes.apply(target, keys).askingAbout(request.about()));
    }

    /** Time is counted in ticks, so that a slow start or a pause of this process is not taken for silence. */
    private static List<Attempt> exchange(
            List<DatagramPort> ports, List<Attempt> attempts, Request request, BiConsumer<Address, byte[]> listener) {
        try {
            for (long elapsed = 0; elapsed < TIMEOUT_MILLIS && !isSettled(attempts, request); elapsed += TICK_MILLIS) {
                for (Attempt attempt : attempts) {
                    send(attempt, elapsed);
                }
                long until = MonotonicClock.nowMillis() + TICK_MILLIS;
                do {
                    ports.get(0).await(until - MonotonicClock.nowMillis());
                    for (DatagramPort port : ports) {
                        receive(port, attempts, listener);
                    }
                } while (MonotonicClock.nowMillis() < until);
            }
            return attempts;
        } catch (IOException e) {
            throw new OrreryException(UNAVAILABLE, "cannot read from a socket: " + e.getMessage());
        }
    }

    private static boolean isSettled(List<Attempt> attempts, Request request) {
        if (Thread.currentThread().isInterrupted()) {
            throw Errors.interrupted();
        }
        return attempts.stream().allMatch(attempt -> attempt.handshakeProbe().isOver())
                || request.enough().test(attempts);
    }

    private static void send(Attempt attempt, long elapsedMillis) {
        try {
            for (byte[] packet : attempt.handshakeProbe().poll(elapsedMillis)) {
                attempt.port().send(attempt.target(), packet);
            }
        } catch (IOException noRoute) {
            // The caller reports the address as one that did not answer.
        }
    }

    /** An agent with several addresses need not answer from the one that was named, so each attempt sees each packet. */
    static void receive(DatagramPort port, List<Attempt> attempts, BiConsumer<Address, byte[]> listener)
            throws IOException {
        port.drain(MAX_TARGETS, (from, packet) -> {
            listener.accept(from, packet);
            attempts.stream()
                    .filter(attempt -> attempt.port().equals(port)
                            && !attempt.handshakeProbe().isOver())
                    .forEach(attempt -> attempt.handshakeProbe().receive(packet));
        });
    }
}
