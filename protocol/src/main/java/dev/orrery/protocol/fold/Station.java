package dev.orrery.protocol.fold;

import dev.orrery.protocol.Effects;
import dev.orrery.protocol.NodeConfig;
import dev.orrery.protocol.link.Crypto;
import dev.orrery.protocol.link.Transport;
import dev.orrery.protocol.mesh.MeshConfig;
import dev.orrery.protocol.support.Log;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** This host, as every part of the protocol sees it: who it is, its clocks, and its way to the network. */
public final class Station {
    private static final long MAX_STAMP = 1L << 61;

    public final NodeConfig config;
    public final Contact self;
    public final long instance;
    public final Time time = new Time();
    public final SplittableRandom random;
    public final Log log;
    public final Transport transport;
    public final Effects effects;
    private long lamport;

    public Station(NodeConfig config, Crypto crypto, long seed, Effects effects, Transport.Listener listener) {
        this.config = config;
        this.effects = effects;
        this.self = new Contact(config.name(), config.address());
        this.random = new SplittableRandom(seed);
        this.instance = random.nextLong();
        this.log = new Log(time, effects::log);
        this.transport = new Transport(config.name(), instance, mode(config.mesh()), time, crypto, listener);
    }

    private static int mode(@Nullable MeshConfig mesh) {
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
        if (stamp < 0 || stamp > MAX_STAMP) {
            throw new MalformedException("a Lamport stamp is out of range");
        }
        lamport = Math.max(lamport, stamp);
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
