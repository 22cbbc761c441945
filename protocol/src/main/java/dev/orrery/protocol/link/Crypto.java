package dev.orrery.protocol.link;

import dev.orrery.sql.bytes.MalformedException;
import org.jspecify.annotations.Nullable;

/**
 * A two-message handshake and the cipher that it yields. Agents use {@link NoiseCrypto}; a large simulation may count
 * the same bytes without computing them.
 */
public interface Crypto {
    /** The bytes that sealing adds. */
    int TAG_BYTES = 16;

    /** Starts a handshake whose first message carries the payload, encrypted. */
    Initiation initiate(byte[] payload);

    /** Answers a first message. Throws {@link MalformedException} if it is not one. */
    Response respond(byte[] hello, byte[] payload);

    interface Initiation {
        byte[] hello();

        /** Null if the message is not the authentic answer to this hello, which may still come. */
        @Nullable
        Agreement finish(byte[] welcome);
    }

    /** The keys of one session. The caller never seals twice with one counter. */
    interface Keys {
        /** Writes {@code plain.length + TAG_BYTES} bytes into the packet at the offset. */
        void seal(long counter, byte[] plain, byte[] packet, int offset);

        /** Opens the packet from the offset to its end; null if it is not authentic. */
        byte @Nullable [] open(long counter, byte[] packet, int offset);
    }

    record Agreement(Keys keys, byte[] peerPayload) {}

    sealed interface Response {}

    record Accepted(Agreement agreement, byte[] welcome) implements Response {}

    record Refused(Refusal reason) implements Response {}
}
