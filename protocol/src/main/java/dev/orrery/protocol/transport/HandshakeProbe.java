package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;
import dev.orrery.protocol.trust.Signer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One handshake with one address, made only to learn who is there and whether they would accept this host. It is never
 * confirmed, so the peer sees no member and keeps no channel.
 */
public final class HandshakeProbe {
    /** Which of its packets have the largest size, so that the probe fails on a path that drops those. */
    public enum LargePackets {
        NONE,
        HELLO,
        HELLO_AND_REPLY
    }

    private static final byte[] NOTHING = {};

    private final Address target;
    private final Time time = new Time();

    private final Channels channels;
    private final List<byte[]> outgoing = new ArrayList<>();
    private LargePackets large = LargePackets.NONE;
    private @Nullable String peer;
    private @Nullable Refusal refusal;
    private @Nullable PeerProfile profile;

    public HandshakeProbe(Address target, String name, long instance, int mode, Crypto crypto, Signer signer) {
        this.target = target;
        HandshakePayloads payloads = new HandshakePayloads(name, instance, mode, signer);
        channels = new Channels(payloads, time, crypto, new Outcomes(), (session, number, frames) -> {});
        channels.onWelcome(identity -> {
            byte[] note = identity.note();
            profile = note == null ? null : PeerProfile.decode(note);
            peer = identity.name();
        });
    }

    /** Whether the packet is a hello from a holder of one of the given keys. It costs no curve arithmetic. */
    public static boolean isHello(byte[] packet, Crypto crypto) {
        try {
            return packet.length > 2
                    && packet[0] == Packets.HELLO
                    && crypto.respond(Arrays.copyOfRange(packet, 2, packet.length), crypto.givenKeys())
                            instanceof Crypto.AuthenticHello;
        } catch (MalformedException garbage) {
            return false;
        }
    }

    /**
     * Before the first poll, asks for the peer's {@link #profile}, and whether it knows the first few of these ids.
     */
    public HandshakeProbe askingAbout(Collection<Long> ids) {
        channels.ask(PeerProfile.question(ids));
        return this;
    }

    /** Call it before the first poll. */
    public HandshakeProbe with(LargePackets packets) {
        large = packets;
        return this;
    }

    public Optional<PeerProfile> profile() {
        return Optional.ofNullable(profile);
    }

    /** The packets to send now. Call it every so often until the probe is over. */
    public List<byte[]> poll(long nowMillis) {
        time.advanceTo(nowMillis);
        if (!isOver()) {
            channels.send(target, NOTHING, false);
        }
        List<byte[]> packets = List.copyOf(outgoing);
        outgoing.clear();
        return packets;
    }

    /** Returns whether the packet could be an agent's reply. A probe answers no hello. */
    public boolean receive(byte[] packet) {

        try {
            boolean padded = packet.length > 0 && packet[0] == Packets.PADDED;
            byte[] reply = padded ? Padding.read(packet).packet() : packet;
            if (reply.length > 0 && (reply[0] == Packets.HELLO || reply[0] == Packets.PADDED)) {
                return false;
            }
            channels.receive(target, reply);
            return isOver() || !outgoing.isEmpty();
        } catch (MalformedException garbage) {
            return false;
        }
    }

    public boolean isOver() {
        return peer != null || refusal != null;
    }

    /** The name of the agent that answered, which may yet have refused. */
    public Optional<String> peer() {
        return Optional.ofNullable(peer);
    }

    public Optional<Refusal> refusal() {
        return Optional.ofNullable(refusal);
    }

    private final class Outcomes implements Transport.Listener {
        @Override
        public void transmit(Address to, byte[] packet) {
            if (!isOver()) {
                outgoing.add(
                        large == LargePackets.NONE
                                ? packet
                                : Padding.add(packet, large == LargePackets.HELLO_AND_REPLY));
            }
        }

        @Override
        public void message(Peer from, ByteReader message) {}

        @Override
        public void refused(Address by, Refusal reason) {
            refusal = reason;
        }

        @Override
        public void reachedSelf(Address address) {}
    }
}
