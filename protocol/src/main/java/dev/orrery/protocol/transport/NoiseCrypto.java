package dev.orrery.protocol.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The handshake that agents use. A hello names its cluster and its key by four-byte fingerprints, so that the responder
 * can choose from its ring, and say which of the two is wrong. One instance serves one node.
 */
public final class NoiseCrypto implements Crypto {
    private final Primitives primitives = new Primitives();
    private final List<ClusterKey> givenKeys;
    private final List<Long> formerKeyIds;
    private final byte[] prologue;
    private final int cluster;
    private final RandomGenerator random;

    /** The generator must be secure. */
    public NoiseCrypto(List<ClusterKey> givenKeys, String clusterName, RandomGenerator random) {
        this(givenKeys, List.of(), clusterName, random);
    }

    public NoiseCrypto(
            List<ClusterKey> givenKeys, List<Long> formerKeyIds, String clusterName, RandomGenerator random) {
        if (givenKeys.isEmpty()) {
            throw new IllegalArgumentException("a key ring needs a key");
        }
        this.prologue = ("orrery/" + Packets.VERSION + "/" + clusterName).getBytes(UTF_8);
        this.cluster = new ByteReader(primitives.hash(prologue, new byte[0])).fixed32();
        this.random = random;
        this.givenKeys = List.copyOf(givenKeys);
        this.formerKeyIds = List.copyOf(formerKeyIds);
    }

    @Override
    public List<Long> formerKeyIds() {
        return formerKeyIds;
    }

    @Override
    public List<ClusterKey> givenKeys() {
        return givenKeys;
    }

    @Override
    public Initiation initiate(ClusterKey key, Payload payload) {
        NoiseHandshake handshake = begin(key);
        byte[] hello = new ByteWriter()
                .fixed32(cluster)
                .fixed32((int) key.id())
                .raw(handshake.writeFirst(payload))
                .toByteArray();
        return new Initiation() {
            @Override
            public byte[] hello() {
                return hello;
            }

            @Override
            public @Nullable Agreement finish(byte[] welcome) {
                PeerPayload theirs = handshake.readSecond(welcome);
                return theirs == null ? null : new Agreement(handshake.split(true), theirs);
            }
        };
    }

    @Override
    public Response respond(byte[] hello, List<ClusterKey> ring) {
        ByteReader in = new ByteReader(hello);
        if (in.fixed32() != cluster) {
            return new Refused(Refusal.OTHER_CLUSTER);
        }
        int keyName = in.fixed32();
        for (ClusterKey key : ring) {
            if ((int) key.id() == keyName) {
                NoiseHandshake handshake = begin(key);
                PeerPayload theirs = handshake.readFirst(in.rest());
                if (theirs == null) {
                    throw new MalformedException("a hello is not authentic");
                }
                return new AuthenticHello(key, theirs, payload -> {
                    byte[] welcome = handshake.writeSecond(payload);
                    return new Accepted(handshake.split(false), welcome);
                });
            }
        }
        return new Refused(Refusal.OTHER_KEY);
    }

    private NoiseHandshake begin(ClusterKey key) {
        byte[] privateKey = new byte[Primitives.KEY_BYTES];
        random.nextBytes(privateKey);
        return new NoiseHandshake(primitives, prologue, key.secret(), privateKey);
    }
}
