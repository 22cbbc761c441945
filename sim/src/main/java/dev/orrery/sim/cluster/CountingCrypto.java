package dev.orrery.sim.cluster;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.Crypto;
import dev.orrery.protocol.transport.NoiseCrypto;
import dev.orrery.protocol.transport.Refusal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for {@link NoiseCrypto} with packets of the same sizes and none of the arithmetic. It keeps nothing secret,
 * but it still refuses another key, and a packet of another session.
 */
final class CountingCrypto implements Crypto {
    private static final int EPHEMERAL_BYTES = 32;

    private final List<ClusterKey> givenKeys;
    private final RandomGenerator random;

    CountingCrypto(List<ClusterKey> givenKeys, RandomGenerator random) {
        this.givenKeys = givenKeys;
        this.random = random;
    }

    @Override
    public List<ClusterKey> givenKeys() {
        return givenKeys;
    }

    @Override
    public Initiation initiate(ClusterKey key, Payload payload) {
        long mine = random.nextLong();
        byte[] hello = handshake(new ByteWriter().fixed64(key.id()), mine, 0, payload);
        return new Initiation() {
            @Override
            public byte[] hello() {
                return hello;
            }

            @Override
            public @Nullable Agreement finish(byte[] welcome) {
                ByteReader in = new ByteReader(welcome);
                long session = in.fixed64();
                return in.fixed64() == mine ? new Agreement(new Tagging(session), peerPayload(session, in)) : null;
            }
        };
    }

    @Override
    public Response respond(byte[] hello, List<ClusterKey> ring) {
        ByteReader in = new ByteReader(hello);
        long keyId = in.fixed64();
        long theirs = in.fixed64();
        in.fixed64();
        for (ClusterKey key : ring) {
            if (key.id() == keyId) {
                return new AuthenticHello(key, peerPayload(theirs, in), payload -> {
                    long session = random.nextLong();
                    return new Accepted(new Tagging(session), handshake(new ByteWriter(), session, theirs, payload));
                });
            }
        }
        return new Refused(Refusal.OTHER_KEY);
    }

    private static byte[] handshake(ByteWriter out, long first, long second, Payload payload) {
        return out.fixed64(first)
                .fixed64(second)
                .raw(new byte[EPHEMERAL_BYTES - 2 * Long.BYTES + TAG_BYTES])
                .raw(payload.write(binding(first)))
                .toByteArray();
    }

    private static PeerPayload peerPayload(long first, ByteReader in) {
        in.raw(EPHEMERAL_BYTES - 2 * Long.BYTES + TAG_BYTES);
        return new PeerPayload(in.rest(), binding(first));
    }

    private static byte[] binding(long first) {
        return new ByteWriter().fixed64(first).toByteArray();
    }

    private record Tagging(long session) implements Keys {
        @Override
        public void seal(long counter, byte[] plain, byte[] packet, int offset) {
            ByteBuffer.wrap(packet, offset, plain.length + TAG_BYTES)
                    .putLong(session)
                    .putLong(counter)
                    .put(plain);
        }

        @Override
        public byte @Nullable [] open(long counter, byte[] packet, int offset) {
            ByteBuffer in = ByteBuffer.wrap(packet, offset, packet.length - offset);
            boolean authentic = in.remaining() >= TAG_BYTES && in.getLong() == session && in.getLong() == counter;
            return authentic ? Arrays.copyOfRange(packet, in.position(), packet.length) : null;
        }
    }
}
