package dev.orrery.protocol.transport;

import dev.orrery.base.ByteWriter;
import java.util.Arrays;

/**
 * The layout of packets.
 *
 * <pre>
 * HELLO    type, which copy it is, first handshake message
 * WELCOME  type, initiator's slot, tag, second handshake message, the copy that it answers
 * REFUSE   type, reason, the hello's last eight bytes
 * DATA     type, receiver's slot, the packet's number, encrypted {@link Frames}
 * PADDED   a hello or its reply, within {@link Padding}
 * </pre>
 *
 * The first byte holds the version of the wire and the type. Every version knows a hello of any other, and refuses it in
 * the same way, so that both hosts can name the cause.
 */
final class Packets {
    static final int VERSION = 3;
    static final int MAX_PACKET_BYTES = 1200;

    /** What is left after the type, the slot, the counter and the tag. */
    static final int MAX_PLAIN_BYTES = MAX_PACKET_BYTES - 1 - 2 - 5 - Crypto.TAG_BYTES;

    static final int HELLO = VERSION << 4 | 1;
    static final int WELCOME = VERSION << 4 | 2;
    static final int REFUSE = VERSION << 4 | 3;
    static final int DATA = VERSION << 4 | 4;
    static final int PADDED = VERSION << 4 | 5;

    private static final int MIN_HELLO_BYTES = 58;
    private static final int ECHO_BYTES = 8;

    private Packets() {}

    static boolean isHelloOfAnyVersion(byte[] packet) {
        return packet.length >= MIN_HELLO_BYTES && (packet[0] & 0xF) == (HELLO & 0xF);
    }

    static boolean isRefusalOfAnyVersion(int type) {
        return (type & 0xF) == (REFUSE & 0xF);
    }

    /** It is far smaller than the hello, so it amplifies nothing. */
    static byte[] refusal(byte[] hello, Refusal reason) {
        return new ByteWriter()
                .u8(REFUSE)
                .varint(reason.code())
                .raw(echo(hello))
                .toByteArray();
    }

    static byte[] echo(byte[] hello) {
        return Arrays.copyOfRange(hello, hello.length - ECHO_BYTES, hello.length);
    }
}
