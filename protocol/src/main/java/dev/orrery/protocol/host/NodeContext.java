package dev.orrery.protocol.host;

import dev.orrery.api.MeshConfig;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
import dev.orrery.protocol.Effects;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.Crypto;
import dev.orrery.protocol.transport.Transport;
import dev.orrery.protocol.trust.Signer;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** This host, as every part of the protocol sees it: who it is, its clocks, and its way to the network. */
public final class NodeContext {
    /** Honest hosts never count this far. Past it, a message moves the clock only a step, so none can run it out. */
    private static final long MAX_LEAP_STAMP = 1L << 48;

    private static final long STEP = 1 << 12;

    public final NodeConfig config;
    public final Contact self;
    public final long instance;
    public final Time time = new Time();
    public final SplittableRandom random;
    public final NodeLog log;
    public final Transport transport;
    public final Effects effects;
    public final Signer notary;
    public List<ClusterKey> givenKeys;
    private long lamport;

    public NodeContext(NodeConfig config, Crypto crypto, long seed, Effects effects, Transport.Listener listener) {
        this.config = config;
        this.effects = effects;
        this.notary = Signer.of(config.identity());
        this.givenKeys = crypto.givenKeys();
        this.self = Contact.signed(config.name(), config.address(), notary);
        this.random = new SplittableRandom(seed);
        this.instance = random.nextLong();
        this.log = new NodeLog(time, effects::log);
        this.transport = new Transport(config.name(), instance, mode(config.mesh()), time, crypto, notary, listener);
    }

    /** Hosts shake hands only if theirs is the same. */
    public static int mode(@Nullable MeshConfig mesh) {
        return mesh == null
                ? Transport.ZONES
                : Transport.ZONES + 1 + mesh.election().ordinal();
    }

    public long now() {
        return time.now();
    }

    /** The Lamport time. */
    public long stamp() {
        return lamport;
    }

    /** The Lamport time of a new write. */
    public long nextStamp() {
        return ++lamport;
    }

    public void observe(long stamp) {
        lamport = Math.max(lamport, Math.min(stamp, Math.max(MAX_LEAP_STAMP, lamport + STEP)));
    }

    /** Begins a message. */
    public ByteWriter message(MessageType type) {
        return new ByteWriter().varint(type.ordinal()).varint(lamport);
    }

    /** A time from half to one and a half periods from now, so that hosts do not act in step. */
    public long aboutIn(long periodMillis) {
        return now() + periodMillis / 2 + random.nextLong(periodMillis + 1);
    }

    public <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
