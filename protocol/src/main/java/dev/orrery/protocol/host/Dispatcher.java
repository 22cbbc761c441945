package dev.orrery.protocol.host;

import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.HandshakeProbe;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Refusal;
import dev.orrery.protocol.transport.Transport;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Hands each message that arrives to the part of the node that has registered for its {@link MessageType}. */
public final class Dispatcher implements Transport.Listener {
    /** May throw {@link MalformedException}. */
    public interface Handler {
        void receive(Peer from, ByteReader in);
    }

    /** Takes the messages of the overlay's own protocol, and news of handshakes. */
    public interface Default {
        /** May throw {@link MalformedException}. */
        void receive(MessageType type, Peer from, ByteReader in);

        /** An address turned out to be this host's own. */
        void reachedSelf(Address address);

        /** A peer would not shake hands. */
        void refused(Address by, Refusal reason);
    }

    private final Environment environment;
    private final LamportClock clock;
    private final NodeLog log;
    private final Map<MessageType, Handler> handlers = new EnumMap<>(MessageType.class);
    private Consumer<Peer> onAnyMessage = peer -> {};
    private Supplier<Transport.@Nullable Status> status = () -> null;

    private @Nullable Default overlay;

    Dispatcher(Environment environment, LamportClock clock, NodeLog log) {
        this.environment = environment;
        this.clock = clock;
        this.log = log;
    }

    public void on(MessageType type, Handler handler) {
        handlers.put(type, handler);
    }

    public void otherwise(Default handler) {
        overlay = handler;
    }

    /** Tells the listener who sent each message, before it is handled. */
    public void onAnyMessage(Consumer<Peer> listener) {
        onAnyMessage = onAnyMessage.andThen(listener);
    }

    /** Sets what a {@link HandshakeProbe} is told of this host. */
    public void reportStatus(Supplier<Transport.@Nullable Status> source) {
        status = source;
    }

    @Override
    public void transmit(Address to, byte[] packet) {
        environment.send(to, packet);
    }

    @Override
    public void message(Peer from, ByteReader in) {
        try {
            MessageType type = MessageType.CODES.find(in.upTo(Integer.MAX_VALUE));
            clock.observe(in.varint());
            onAnyMessage.accept(from);
            if (type == null) {
                return;
            }
            Handler handler = handlers.get(type);
            if (handler != null) {
                handler.receive(from, in);
            } else {
                overlay().receive(type, from, in);
            }
        } catch (MalformedException e) {
            log.warn("malformed", "ignored a message from " + from.name() + ": " + e.getMessage());
        }
    }

    @Override
    public void refused(Address by, Refusal reason) {
        if (reason.isFromKeyHolder() || reason == Refusal.OTHER_VERSION) {
            log.warn("refused", reason.explain(by));
        }
        overlay().refused(by, reason);
    }

    @Override
    public void helloOfOtherVersion(Address from) {
        log.warn("version", Refusal.OTHER_VERSION.explain(from));
    }

    @Override
    public void reachedSelf(Address address) {
        overlay().reachedSelf(address);
        environment.reachedSelf(address);
    }

    @Override
    public void overflowed(Address to) {
        log.warn("overflow", "dropped a message for " + to + ": it is too large, or too many are waiting to be sent");
    }

    @Override
    public Transport.@Nullable Status status() {
        return status.get();
    }

    private Default overlay() {
        return Objects.requireNonNull(overlay);
    }
}
