package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.util.Arrays;

/**
 * A packet of a handshake, filled with zeros to the largest size, with which a {@link HandshakeProbe} tests a path.
 *
 * <pre>
 * PADDED  type, whether to pad the reply too, the packet with its length, zeros
 * </pre>
 *
 * Only a padded hello can ask for a padded reply, so a reply is never larger than what drew it.
 */
record Padding(byte[] packet, boolean padsReply) {
    /** The type, the flag and the length. */
    private static final int HEADER_BYTES = 4;

    /** A packet with no room for the header is as good as padded already. */
    static byte[] add(byte[] packet, boolean padsReply) {
        if (packet.length + HEADER_BYTES > Packets.MAX_PACKET_BYTES) {
            return packet;
        }
        ByteWriter out = new ByteWriter().u8(Packets.PADDED).bool(padsReply).bytes(packet);
        return Arrays.copyOf(out.toByteArray(), Packets.MAX_PACKET_BYTES);
    }

    /** Throws {@link MalformedException} for garbage. */
    static Padding read(byte[] padded) {
        ByteReader in = new ByteReader(padded);
        if (in.u8() != Packets.PADDED || padded.length != Packets.MAX_PACKET_BYTES) {
            throw new MalformedException("a padded packet must have the largest size");
        }
        boolean padsReply = in.bool();
        return new Padding(in.bytes(), padsReply);
    }
}
