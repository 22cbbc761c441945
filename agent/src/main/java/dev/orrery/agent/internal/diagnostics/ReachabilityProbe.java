package dev.orrery.agent.internal.diagnostics;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.HandshakeProbe;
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

/** Knocks at addresses, all at once. Each has a connected socket, since only that hears when a port is closed. */
public final class ReachabilityProbe {
    static final long PATIENCE_MILLIS = 3_000;

    private static final long RETRY_MILLIS = 250;
    private static final int PACKET_BYTES = 2048;

    /** What came of a knock. */
    sealed interface Echo {}

    record Answered(String name) implements Echo {}

    record Refused(Refusal reason) implements Echo {}

    /** The machine said that nothing listens there. */
    record Closed() implements Echo {}

    record Unroutable(String reason) implements Echo {}

    /** Something replied, but not as an agent would. */
    record Stranger() implements Echo {}

    record Silent() implements Echo {}

    private record Attempt(InetSocketAddress target, DatagramChannel channel, HandshakeProbe handshakeProbe) {}

    private final InetAddress source;
    private final Function<Address, HandshakeProbe> knocks;

    public ReachabilityProbe(InetAddress source, Function<Address, HandshakeProbe> knocks) {
        this.source = source;
        this.knocks = knocks;
    }

    Map<InetSocketAddress, Echo> knockAt(Set<InetSocketAddress> targets) {
        Map<InetSocketAddress, Echo> echoes = new HashMap<>();
        List<Attempt> attempts = new ArrayList<>();
        try (Selector selector = Selector.open()) {
            try {
                for (InetSocketAddress target : targets) {
                    echoes.put(target, new Silent());
                    Attempt attempt = new Attempt(target, DatagramChannel.open(), knocks.apply(Address.of(target)));
                    attempts.add(attempt);
                    step(
                            attempt,
                            echoes,
                            () -> attempt.channel()
                                    .bind(new InetSocketAddress(source, 0))
                                    .connect(target)
                                    .configureBlocking(false)
                                    .register(selector, SelectionKey.OP_READ, attempt));
                }
                converse(attempts, selector, echoes);
            } finally {
                for (Attempt attempt : attempts) {
                    attempt.channel().close();
                }
            }
        } catch (IOException e) {
            throw new OrreryException(UNAVAILABLE, "cannot open a socket: " + e.getMessage());
        }
        return echoes;
    }

    private static void converse(List<Attempt> attempts, Selector selector, Map<InetSocketAddress, Echo> echoes)
            throws IOException {

        // Counted in rounds, so that a slow start or a pause of this process is not taken for a peer's silence.
        for (long elapsed = 0; elapsed < PATIENCE_MILLIS; elapsed += RETRY_MILLIS) {
            for (Attempt attempt : attempts) {
                long now = elapsed;
                step(attempt, echoes, () -> {
                    for (byte[] packet : attempt.handshakeProbe().poll(now)) {
                        attempt.channel().write(ByteBuffer.wrap(packet));
                    }
                });
            }
            long until = EventLoop.nowMillis() + RETRY_MILLIS;
            for (long left = RETRY_MILLIS; left > 0; left = until - EventLoop.nowMillis()) {
                if (attempts.stream().noneMatch(attempt -> attempt.channel().isOpen())) {
                    return;
                }
                selector.select(left);
                for (SelectionKey ready : selector.selectedKeys()) {
                    Attempt attempt = (Attempt) ready.attachment();
                    step(attempt, echoes, () -> receive(attempt, echoes));
                }
                selector.selectedKeys().clear();
            }
        }
    }

    private static void receive(Attempt attempt, Map<InetSocketAddress, Echo> echoes) throws IOException {
        HandshakeProbe handshakeProbe = attempt.handshakeProbe();
        byte[] buffer = new byte[PACKET_BYTES];
        int length = attempt.channel().read(ByteBuffer.wrap(buffer));
        if (length > 0 && !handshakeProbe.receive(Arrays.copyOf(buffer, length))) {
            echoes.put(attempt.target(), new Stranger());
        }
        if (handshakeProbe.isOver()) {
            echoes.put(
                    attempt.target(),
                    handshakeProbe
                            .refusal()
                            .<Echo>map(Refused::new)
                            .orElseGet(() -> new Answered(handshakeProbe.peer().orElseThrow())));
            attempt.channel().close();
        }
    }

    private interface Step {
        void run() throws IOException;
    }

    /** An error ends the attempt, and is its echo. */
    private static void step(Attempt attempt, Map<InetSocketAddress, Echo> echoes, Step step) throws IOException {
        try {
            if (attempt.channel().isOpen()) {
                step.run();
            }
        } catch (IOException | UnsupportedAddressTypeException e) {
            echoes.put(
                    attempt.target(),
                    e instanceof PortUnreachableException
                            ? new Closed()
                            : new Unroutable(String.valueOf(e.getMessage())));
            attempt.channel().close();
        }
    }
}
