package dev.orrery.sim.cluster;

import dev.orrery.protocol.link.Crypto;
import dev.orrery.protocol.link.NoiseCrypto;
import dev.orrery.protocol.link.Refusal;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for {@link NoiseCrypto} with packets of the same sizes and none of the arithmetic. It keeps nothing secret,
 * but it still refuses another key, and a packet of another session.
 */
final class CountingCrypto implements Crypto {
    private static final int EPHEMERAL_BYTES = 32;

    private final int key;
    private final RandomGenerator random;

    CountingCrypto(int key, RandomGenerator random) {
        this.key = key;
        this.random = random;
    }

    @Override
    public Initiation initiate(byte[] payload) {
        long mine = random.nextLong();
        byte[] hello = handshake(new ByteWriter().fixed64(key), mine, 0, payload);
        return new Initiation() {
            @Override
            public byte[] hello() {
                return hello;
            }

            @Override
            public @Nullable Agreement finish(byte[] welcome) {
                ByteReader in = new ByteReader(welcome);
                long session = in.fixed64();
                return in.fixed64() == mine ? new Agreement(new Tagging(session), payload(in)) : null;
            }
        };
    }

    @Override
    public Response respond(byte[] hello, byte[] payload) {
        ByteReader in = new ByteReader(hello);
        if (in.fixed64() != key) {
            return new Refused(Refusal.OTHER_KEY);
        }
        long theirs = in.fixed64();
        in.fixed64();
        long session = random.nextLong();
        return new Accepted(
                new Agreement(new Tagging(session), payload(in)),
                handshake(new ByteWriter(), session, theirs, payload));
    }

    private static byte[] handshake(ByteWriter out, long first, long second, byte[] payload) {
        return out.fixed64(first)
                .fixed64(second)
                .raw(new byte[EPHEMERAL_BYTES - 2 * Long.BYTES + TAG_BYTES])
                .raw(payload)
                .toByteArray();
    }

    private static byte[] payload(ByteReader in) {
        in.raw(EPHEMERAL_BYTES - 2 * Long.BYTES + TAG_BYTES);
        return in.rest();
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
