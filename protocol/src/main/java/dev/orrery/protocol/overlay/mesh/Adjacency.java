package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.NeighborStatus;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import org.jspecify.annotations.Nullable;

/** Another agent that this one hears, and the exchange of beacons with it. It has a link while each hears the other. */
final class Adjacency {
    /** A little over the election's period, so that its beats serve as heartbeats. */
    private static final long HEARTBEAT_MILLIS = LeaderElection.PERIOD_MILLIS * 6 / 5;

    /** A little under, so that a beat that reaches a host by two ways is passed on once. */
    private static final long BEAT_GAP_MILLIS = LeaderElection.PERIOD_MILLIS * 9 / 10;

    /** Nothing acknowledges a beacon, so one with news is repeated, lest its loss cost the election a whole period. */
    private static final int REPEATS = 2;

    private static final long REPEAT_MILLIS = 60;
    private static final long SUSPECT_MILLIS = 1_000;
    private static final long PROBE_MILLIS = 125;
    private static final long SILENCE_MILLIS = 2_500;
    private static final int MAX_ROUND_TRIP_MILLIS = 10_000;

    final AgentId agent;
    Peer peer;
    long generation;
    long theirGeneration;
    boolean namesThisHost;
    double theirCost = Mesh.NO_COST;
    long heardAt;

    /** Until when a link that was started afresh is expected back. */
    long awaitedUntil = Time.LONG_AGO;

    @Nullable
    Link link;

    private final NodeContext context;
    private final Patch.Base sentBase = new Patch.Base();
    private Patch.Base heardBase = new Patch.Base();
    private long baseHeldThere;
    private long sequence;
    private long theirSequence = -1;
    private long theirClockOffset;
    private long sentAt = Time.LONG_AGO;
    private long sendAt = Time.LONG_AGO;
    private long forgivenAt = Time.LONG_AGO;
    private int repeats;
    private int roundTripMillis;

    Adjacency(NodeContext context, Peer peer, long generation) {
        this.context = context;
        this.agent = AgentId.of(peer);
        this.peer = peer;
        this.generation = generation;
        this.heardAt = context.now();
    }

    int roundTripMillis() {
        return roundTripMillis;
    }

    NeighborStatus status(Address address, boolean named) {
        return new NeighborStatus(
                address.toString(),
                peer.name(),
                named,
                namesThisHost,
                link == null ? 0 : link.length,
                roundTripMillis,
                link == null ? "the link works one way only: that agent does not hear this one" : "");
    }

    /** Whether the beacon is later than any so far. */
    boolean isNews(Beacon beacon) {
        return beacon.generation() == theirGeneration
                ? beacon.sequence() > theirSequence
                : beacon.generation() > theirGeneration;
    }

    /** Takes in a beacon that is news, and returns the sender's export, or nothing if that cannot be rebuilt. */
    byte[] hear(Beacon beacon) {
        if (beacon.generation() != theirGeneration) {
            theirGeneration = beacon.generation();
            heardBase = new Patch.Base();
            hurry();
        }
        theirSequence = beacon.sequence();
        theirClockOffset = beacon.clock() - context.now();
        theirCost = beacon.cost();
        namesThisHost = beacon.names();
        heardAt = context.now();
        boolean echoed = beacon.echo() == generation;
        baseHeldThere = echoed ? beacon.baseHeld() : 0;
        int sample = (int) (context.now() - beacon.clockEcho()) & Beacon.CLOCK_MASK;
        if (echoed && sample < MAX_ROUND_TRIP_MILLIS) {
            context.transport.measured(peer.address(), sample);
            roundTripMillis = context.transport.roundTripMillis(peer.address());
        }
        if (beacon.urgent()) {
            hurry();
        }
        return heardBase.apply(beacon.export());
    }

    void hurry() {
        sendAt = Time.LONG_AGO;
    }

    void passNewsOn() {
        repeats = REPEATS;
        hurry();
    }

    void passBeatOn() {
        sendAt = Math.min(sendAt, sentAt + BEAT_GAP_MILLIS);
    }

    void forgive() {
        forgivenAt = context.now();
    }

    long lostAt() {
        return Math.max(heardAt, forgivenAt) + SILENCE_MILLIS + 2L * roundTripMillis;
    }

    long sendAt() {
        long probeAt = Math.max(sentAt + PROBE_MILLIS, link == null ? Time.LONG_AGO : heardAt + SUSPECT_MILLIS);
        return Math.min(sendAt, probeAt);
    }

    void send(boolean names, double cost, Beacon.Audit audit, byte[] export) {
        long now = context.now();
        boolean probe = now < sendAt || context.time.since(heardAt) >= SUSPECT_MILLIS;
        ByteWriter out = context.message(MessageType.BEACON);
        new Beacon(
                        generation,
                        theirGeneration,
                        sequence++,
                        names,
                        probe,
                        cost,
                        (int) now & Beacon.CLOCK_MASK,
                        (int) (now + theirClockOffset) & Beacon.CLOCK_MASK,
                        audit,
                        heardBase.number(),
                        sentBase.describe(export, baseHeldThere))
                .write(out);
        sentAt = now;
        sendAt = now + (repeats > 0 ? REPEAT_MILLIS : HEARTBEAT_MILLIS);
        repeats = Math.max(0, repeats - 1);
        if (probe) {
            context.transport.request(peer.address(), out.toByteArray());
        } else {
            context.transport.send(peer.address(), out.toByteArray());
        }
    }
}
