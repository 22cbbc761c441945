package dev.orrery.protocol.host;

import dev.orrery.api.MeshConfig;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Signal;
import dev.orrery.base.Time;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.AgentId;
import dev.orrery.protocol.transport.Crypto;
import dev.orrery.protocol.transport.Transport;
import dev.orrery.protocol.trust.Signer;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** This host, as every part of the protocol sees it: who it is, its clocks, and its way to the network.  */
public final class NodeContext {

    public final NodeConfig config;
    /** Only {@link #changeAddress} writes it. */
    public Contact self;

    /** Fires when this host has taken another address. */
    public final Signal moved = new Signal();
    /** A random number that tells this run of the host from its others. */
    public final long instance;

    public final Scheduler scheduler = new Scheduler();
    public final Time time = scheduler.time();
    public final LamportClock clock = new LamportClock();
    public final SplittableRandom random;
    public final NodeLog log;
    public final Transport transport;
    public final Dispatcher dispatcher;
    public final Environment environment;
    public final Signer signer;

    public NodeContext(NodeConfig config, Crypto crypto, long seed, Environment environment) {
        this.config = config;
        this.environment = environment;
        this.signer = Signer.of(config.identity());
        this.self = Contact.signed(config.name(), config.address(), signer);
        this.random = new SplittableRandom(seed);
        this.instance = random.nextLong();
        this.log = new NodeLog(scheduler, environment::log);
        this.dispatcher = new Dispatcher(environment, clock, log);
        this.transport = new Transport(
                new AgentId(config.name(), instance),
                mode(config.mesh()),
                config.failureTimeoutMillis(),
                scheduler,
                crypto,
                signer,
                config.memory(),
                dispatcher);
    }

    /** Hosts shake hands only if theirs is the same. */
    public static int mode(@Nullable MeshConfig mesh) {
        return mesh == null
                ? Transport.ZONES
                : switch (mesh.election()) {
                    case PULSE -> 1;
                    case WAVE -> 2;
                    case FEEDBACK -> 3;
                };
    }

    public long now() {
        return time.now();
    }

    /** Peers reply to the address that a session was agreed from, so every session is agreed again. */
    public void changeAddress(Address address) {
        self = Contact.signed(config.name(), address, signer);
        transport.dropSessions();
        moved.fire();
    }

    /** Begins a message. */
    public ByteWriter message(MessageType type) {
        return MessageType.CODES.write(type, new ByteWriter()).varint(clock.stamp());
    }

    /** A time from half to one and a half periods from now, so that hosts do not act in step. */
    public long aboutIn(long periodMillis) {
        return now() + periodMillis / 2 + random.nextLong(periodMillis + 1);
    }

    public <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
