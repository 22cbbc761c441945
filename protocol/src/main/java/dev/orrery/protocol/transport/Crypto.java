package dev.orrery.protocol.transport;

import dev.orrery.base.MalformedException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A two-message handshake (a hello and a welcome) and the cipher that it yields. Agents use {@link NoiseCrypto}. A
 * large simulation uses a cheaper one with messages of the same sizes.
 */
public interface Crypto {
    /** The bytes that sealing adds. */
    int TAG_BYTES = 16;

    /** The keys that the operator gave. This host starts handshakes with the first. */
    List<ClusterKey> givenKeys();

    /** The ids of keys that the operator gave to earlier runs of this host, in the same cluster. */
    default List<Long> formerKeyIds() {
        return List.of();
    }

    /** Starts a handshake whose first message carries the payload, encrypted. */
    Initiation initiate(ClusterKey key, Payload payload);

    /** Reads a first message under one of the keys. Throws {@link MalformedException} if it is not one. */
    Response respond(byte[] hello, List<ClusterKey> ring);

    interface Payload {
        /** @param binding a hash of this handshake so far, so that a signature over it is worthless in any other */
        byte[] write(byte[] binding);
    }

    /** A peer's payload, and the binding that it was written for. */
    record PeerPayload(byte[] payload, byte[] binding) {}

    interface Initiation {
        byte[] hello();

        /** Null if the message is not the authentic answer to this hello. */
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

    record Agreement(Keys keys, PeerPayload peerPayload) {}

    sealed interface Response {}

    /** A hello from a holder of the key. The costly curve arithmetic is done only if it is accepted. */
    record AuthenticHello(ClusterKey key, PeerPayload peerPayload, Function<Payload, Accepted> accept)
            implements Response {}

    record Refused(Refusal reason) implements Response {}

    record Accepted(Keys keys, byte[] welcome) {}
}
