package dev.orrery.agent.internal.join;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.internal.loop.EventLoop;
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
    private static final long PATIENCE_MILLIS = 2_000;

    /** A knock at an address, from a port. */
    record Call(DatagramPort port, Address target, HandshakeProbe handshakeProbe) {}

    /**
     * @param keys to shake hands with
     * @param about the ids of the keys to ask about
     * @param enough whether one reply makes the others needless
     */
    record Request(List<ClusterKey> keys, List<Long> about, Predicate<Call> enough) {}

    private final BiFunction<Address, List<ClusterKey>, HandshakeProbe> knocks;
    private final Supplier<DatagramPort> sparePorts;

    public ClusterProbe(
            BiFunction<Address, List<ClusterKey>, HandshakeProbe> knocks, Supplier<DatagramPort> sparePorts) {
        this.knocks = knocks;
        this.sparePorts = sparePorts;
    }

    /** From a port that nothing else is reading. Every packet that comes to it is also shown to the listener. */
    List<Call> ask(
            DatagramPort port, Collection<Address> targets, Request request, BiConsumer<Address, byte[]> listener) {
        List<Call> calls = targets.stream()
                .filter(target -> port.canReach(target.toSocketAddress().getAddress()))
                .filter(target -> !target.equals(Address.of(port.address())))
                .distinct()
                .limit(MAX_TARGETS)
                .map(target -> call(port, target, request))
                .toList();
        return converse(List.of(port), calls, request, listener);
    }

    List<Call> ask(Collection<Address> targets, Request request) {
        try (DatagramPort port = sparePorts.get()) {
            return ask(port, targets, request, (from, packet) -> {});
        }
    }

    /** From that many ports, which a load balancer takes for as many clients. */
    List<Call> askFromPorts(int count, Address target, Request request) {
        List<DatagramPort> ports = new ArrayList<>();
        try {
            Stream.generate(sparePorts).limit(count).forEach(ports::add);
            List<Call> calls =
                    ports.stream().map(port -> call(port, target, request)).toList();
            return converse(ports, calls, request, (from, packet) -> {});
        } finally {
            ports.forEach(DatagramPort::close);
        }
    }

    private Call call(DatagramPort port, Address target, Request request) {
        return new Call(port, target, knocks.apply(target, request.keys()).askingAbout(request.about()));
    }

    /** Time is counted in ticks, so that a slow start or a pause of this process is not taken for silence. */
    private static List<Call> converse(
            List<DatagramPort> ports, List<Call> calls, Request request, BiConsumer<Address, byte[]> listener) {
        try {
            for (long elapsed = 0; elapsed < PATIENCE_MILLIS && !isSettled(calls, request); elapsed += TICK_MILLIS) {
                for (Call call : calls) {
                    send(call, elapsed);
                }
                long until = EventLoop.nowMillis() + TICK_MILLIS;
                do {
                    ports.get(0).await(until - EventLoop.nowMillis());
                    for (DatagramPort port : ports) {
                        receive(port, calls, listener);
                    }
                } while (EventLoop.nowMillis() < until);
            }
            return calls;
        } catch (IOException e) {
            throw new OrreryException(UNAVAILABLE, "cannot read from a socket: " + e.getMessage());
        }
    }

    private static boolean isSettled(List<Call> calls, Request request) {
        if (Thread.currentThread().isInterrupted()) {
            throw EventLoop.interrupted();
        }
        return calls.stream().allMatch(call -> call.handshakeProbe().isOver())
                || calls.stream().anyMatch(request.enough());
    }

    private static void send(Call call, long elapsedMillis) {
        try {
            for (byte[] packet : call.handshakeProbe().poll(elapsedMillis)) {
                call.port().send(call.target(), packet);
            }
        } catch (IOException noRoute) {
            // The caller reports the address as one that did not answer.
        }
    }

    /** An agent with several addresses need not answer from the one that was named, so each knock sees each packet. */
    static void receive(DatagramPort port, List<Call> calls, BiConsumer<Address, byte[]> listener) throws IOException {
        port.drain(MAX_TARGETS, (from, packet) -> {
            listener.accept(from, packet);
            calls.stream()
                    .filter(call ->
                            call.port().equals(port) && !call.handshakeProbe().isOver())
                    .forEach(call -> call.handshakeProbe().receive(packet));
        });
    }
}
