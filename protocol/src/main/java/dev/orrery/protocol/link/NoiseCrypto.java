package dev.orrery.protocol.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The handshake that agents use. A hello names its cluster and its key by four-byte fingerprints, so that the responder
 * can choose from its ring, and say which of the two is wrong. One instance serves one node.
 */
public final class NoiseCrypto implements Crypto {
    private record NamedKey(int name, ClusterKey key) {}

    private final Primitives primitives = new Primitives();
    private final List<NamedKey> ring;
    private final byte[] prologue;
    private final int cluster;
    private final RandomGenerator random;

    /** The ring's first key starts handshakes, and any of its keys is accepted. The generator must be secure. */
    public NoiseCrypto(List<ClusterKey> ring, String clusterName, RandomGenerator random) {
        if (ring.isEmpty()) {
            throw new IllegalArgumentException("a key ring needs a key");
        }
        this.prologue = ("orrery/" + Channels.VERSION + "/" + clusterName).getBytes(UTF_8);
        this.cluster = new ByteReader(primitives.hash(prologue, new byte[0])).fixed32();
        this.random = random;
        this.ring = ring.stream().map(this::name).toList();
    }

    @Override
    public Initiation initiate(byte[] payload) {
        NoiseHandshake handshake = begin(ring.get(0));
        byte[] hello = new ByteWriter()
                .fixed32(cluster)
                .fixed32(ring.get(0).name)
                .raw(handshake.writeFirst(payload))
                .toByteArray();
        return new Initiation() {
            @Override
            public byte[] hello() {
                return hello;
            }

            @Override
            public @Nullable Agreement finish(byte[] welcome) {
                byte[] theirs = handshake.readSecond(welcome);
                return theirs == null ? null : new Agreement(handshake.split(true), theirs);
            }
        };
    }

    @Override
    public Response respond(byte[] hello, byte[] payload) {
        ByteReader in = new ByteReader(hello);
        if (in.fixed32() != cluster) {
            return new Refused(Refusal.OTHER_CLUSTER);
        }
        int keyName = in.fixed32();
        for (NamedKey candidate : ring) {
            if (candidate.name == keyName) {
                NoiseHandshake handshake = begin(candidate);
                byte[] theirs = handshake.readFirst(in.rest());
                if (theirs == null) {
                    throw new MalformedException("a hello is not authentic");
                }
                byte[] welcome = handshake.writeSecond(payload);
                return new Accepted(new Agreement(handshake.split(false), theirs), welcome);
            }
        }
        return new Refused(Refusal.OTHER_KEY);
    }

    private NamedKey name(ClusterKey key) {
        byte[] fingerprint = primitives.hmac(key.secret(), "orrery key name".getBytes(UTF_8));
        return new NamedKey(new ByteReader(fingerprint).fixed32(), key);
    }

    private NoiseHandshake begin(NamedKey named) {
        byte[] privateKey = new byte[Primitives.KEY_BYTES];
        random.nextBytes(privateKey);
        return new NoiseHandshake(primitives, prologue, named.key.secret(), privateKey);
    }
}
