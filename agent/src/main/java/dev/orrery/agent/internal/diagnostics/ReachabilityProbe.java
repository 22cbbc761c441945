package dev.orrery.agent.internal.diagnostics;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.HandshakeProbe;
import dev.orrery.protocol.transport.HandshakeProbe.LargePackets;
import dev.orrery.protocol.transport.Refusal;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Tries a handshake with several addresses at once. Each has a connected socket, since only that reports a closed port. */
public final class ReachabilityProbe {
    static final long TIMEOUT_MILLIS = 3_000;

    private static final long RETRY_MILLIS = 250;
    private static final int PACKET_BYTES = 2048;

    /** The result of trying one address. */
    sealed interface Outcome {}

    record Answered(String name) implements Outcome {}

    record Refused(Refusal reason) implements Outcome {}

    /** The machine said that nothing listens there. */
    record Closed() implements Outcome {}

    record Unroutable(String reason) implements Outcome {}

    /** Something replied, but not as an agent would. */
    record NotAnAgent() implements Outcome {}

    record Silent() implements Outcome {}

    private record Attempt(InetSocketAddress target, DatagramChannel channel, HandshakeProbe handshakeProbe) {}

    private final InetAddress source;
    private final Function<Address, HandshakeProbe> handshakes;

    public ReachabilityProbe(InetAddress source, Function<Address, HandshakeProbe> handshakes) {
        this.source = source;
        this.handshakes = handshakes;
    }

    Map<InetSocketAddress, Outcome> probe(Set<InetSocketAddress> targets) {
        return probe(targets, LargePackets.NONE);
    }

    Map<InetSocketAddress, Outcome> probe(Set<InetSocketAddress> targets, LargePackets large) {
        Map<InetSocketAddress, Outcome> outcomes = new HashMap<>();
        List<Attempt> attempts = new ArrayList<>();
        try (Selector selector = Selector.open()) {
            try {
                for (InetSocketAddress target : targets) {
                    outcomes.put(target, new Silent());
                    Attempt attempt = new Attempt(
                            target,
                            DatagramChannel.open(),
                            handshakes.apply(Address.of(target)).with(large));
                    attempts.add(attempt);
                    step(
                            attempt,
                            outcomes,
                            () -> attempt.channel()
                                    .bind(new InetSocketAddress(source, 0))
                                    .connect(target)
                                    .configureBlocking(false)
                                    .register(selector, SelectionKey.OP_READ, attempt));
                }
                exchange(attempts, selector, outcomes);
            } finally {
                for (Attempt attempt : attempts) {
                    attempt.channel().close();
                }
            }
        } catch (IOException e) {
            throw new OrreryException(UNAVAILABLE, "cannot open a socket: " + e.getMessage());
        }
        return outcomes;
    }

    private static void exchange(List<Attempt> attempts, Selector selector, Map<InetSocketAddress, Outcome> outcomes)
            throws IOException {

        // Counted in rounds, so that a slow start or a pause of this process is not taken for a peer's silence.
        for (long elapsed = 0; elapsed < TIMEOUT_MILLIS; elapsed += RETRY_MILLIS) {
            for (Attempt attempt : attempts) {
                long now = elapsed;
                step(attempt, outcomes, () -> {
                    for (byte[] packet : attempt.handshakeProbe().poll(now)) {
                        attempt.channel().write(ByteBuffer.wrap(packet));
                    }
                });
            }
            long until = MonotonicClock.nowMillis() + RETRY_MILLIS;
            for (long left = RETRY_MILLIS; left > 0; left = until - MonotonicClock.nowMillis()) {
                if (attempts.stream().noneMatch(attempt -> attempt.channel().isOpen())) {
                    return;
                }
                selector.select(left);
                for (SelectionKey ready : selector.selectedKeys()) {
                    Attempt attempt = (Attempt) ready.attachment();
                    step(attempt, outcomes, () -> receive(attempt, outcomes));
                }
                selector.selectedKeys().clear();
            }
        }
    }

    private static void receive(Attempt attempt, Map<InetSocketAddress, Outcome> outcomes) throws IOException {
        HandshakeProbe handshakeProbe = attempt.handshakeProbe();
        byte[] buffer = new byte[PACKET_BYTES];
        int length = attempt.channel().read(ByteBuffer.wrap(buffer));
        if (length > 0 && !handshakeProbe.receive(Arrays.copyOf(buffer, length))) {
            outcomes.put(attempt.target(), new NotAnAgent());
        }
        if (handshakeProbe.isOver()) {
            outcomes.put(
                    attempt.target(),
                    handshakeProbe
                            .refusal()
                            .<Outcome>map(Refused::new)
                            .orElseGet(() -> new Answered(handshakeProbe.peer().orElseThrow())));
            attempt.channel().close();
        }
    }

    private interface Step {
        void run() throws IOException;
    }

    /** An error ends the attempt, and is its outcome. */
    private static void step(Attempt attempt, Map<InetSocketAddress, Outcome> outcomes, Step step) throws IOException {
        try {
            if (attempt.channel().isOpen()) {
                step.run();
            }
        } catch (IOException | UnsupportedAddressTypeException e) {
            outcomes.put(
                    attempt.target(),
                    e instanceof PortUnreachableException
                            ? new Closed()
                            : new Unroutable(String.valueOf(e.getMessage())));
            attempt.channel().close();
        }
    }
}
