package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.NeighborStatus;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.AgentId;
import dev.orrery.protocol.transport.Peer;
import org.jspecify.annotations.Nullable;

/** An agent that this one hears, and the exchange of beacons with it. It has a link while each hears the other. */
final class Adjacency {
    final AgentId agent;

    private final NodeContext context;
    private final MeshTiming timing;
    private final Task sending;
    private final Patch.Base sentBase = new Patch.Base();
    private Patch.Base receivedBase = new Patch.Base();
    private Peer peer;
    private @Nullable Link link;
    private long generation;
    private long sequence;
    private long theirGeneration;
    private long theirSequence = -1;
    private long theirClockOffset;
    private double theirCost = Mesh.NO_COST;
    private long acknowledgedBase;
    private long theirFailureTimeoutMillis;
    private boolean namesThisHost;
    private long heardAt;
    private long stalledAt = Time.LONG_AGO;
    private long awaitedUntil = Time.LONG_AGO;
    private long sentAt = Time.LONG_AGO;
    private long sendAt = Time.LONG_AGO;
    private int repeats;
    private int roundTripMillis;

    /** @param sending the task that calls {@link #send} */
    Adjacency(NodeContext context, MeshTiming timing, Task sending, Peer peer, long generation) {
        this.context = context;
        this.timing = timing;
        this.sending = sending;
        this.agent = AgentId.of(peer);
        this.peer = peer;
        this.generation = generation;
        this.heardAt = context.now();
        sendNow();
    }

    Peer peer() {
        return peer;
    }

    @Nullable
    Link link() {
        return link;
    }

    long generation() {
        return generation;
    }

    long theirGeneration() {
        return theirGeneration;
    }

    double theirCost() {
        return theirCost;
    }

    boolean namesThisHost() {
        return namesThisHost;
    }

    long heardAt() {
        return heardAt;
    }

    int roundTripMillis() {
        return roundTripMillis;
    }

    /** Until when a link that was restarted is expected back. */
    long awaitedUntil() {
        return link == null ? awaitedUntil : Time.LONG_AGO;
    }

    NeighborStatus status(Address address, boolean named) {
        return new NeighborStatus(
                address.toString(),
                peer.name(),
                named,
                namesThisHost,
                link == null ? 0 : link.length(),
                roundTripMillis,
                link == null ? "the link works one way only: that agent does not hear this one" : "");
    }

    Link openLink() {
        link = new Link(this);
        sendNow();
        return link;
    }

    void closeLink() {
        link = null;
    }

    void restart(long newGeneration) {
        generation = newGeneration;
        awaitedUntil = context.now() + linkTiming().linkRestartMillis();
        sendNow();
    }

    void receiveLinkRequest() {
        namesThisHost |= link == null;
        sendNow();
    }

    /** Whether an update belongs to the current generations. If so, it is a sign of life like a beacon. */
    boolean acceptUpdate(long senderGeneration, long echo) {
        boolean current = senderGeneration == theirGeneration && echo == generation;
        heardAt = current ? context.now() : heardAt;
        return current;
    }

    /** Whether the beacon is later than any so far. */
    boolean isNew(Beacon beacon) {
        return beacon.generation() == theirGeneration
                ? beacon.sequence() > theirSequence
                : beacon.generation() > theirGeneration;
    }

    /** Takes a new beacon. Returns the sender's export for the election, or no bytes if its base is missing. */
    byte[] receive(Peer from, Beacon beacon) {
        if (beacon.generation() != theirGeneration) {
            theirGeneration = beacon.generation();
            receivedBase = new Patch.Base();
            sendNow();
        }
        peer = from;
        theirSequence = beacon.sequence();
        theirClockOffset = beacon.clock() - context.now();
        theirCost = beacon.cost();
        theirFailureTimeoutMillis = beacon.failureTimeoutMillis();
        namesThisHost = beacon.names();
        heardAt = context.now();
        boolean echoed = beacon.echo() == generation;
        acknowledgedBase = echoed ? beacon.baseHeld() : 0;
        int sample = (int) (context.now() - beacon.clockEcho()) & Beacon.CLOCK_MASK;
        if (echoed && sample < Beacon.MAX_ROUND_TRIP_MILLIS) {
            context.transport.measured(peer.address(), sample);
            roundTripMillis = context.transport.roundTripMillis(peer.address());
        }
        if (beacon.urgent()) {
            sendNow();
        }
        return receivedBase.apply(beacon.export());
    }

    void sendNow() {
        sendAt = Time.LONG_AGO;
        sending.wake();
    }

    void sendNews() {
        repeats = MeshTiming.BEACON_REPEATS;
        sendNow();
    }

    void sendPulse() {
        sendAt = Math.min(sendAt, sentAt + timing.pulseGapMillis());
        sending.wake();
    }

    /** Restarts the failure timeout: silence during this host's own stall says nothing about the neighbour. */
    void excuseSilence() {
        stalledAt = context.now();
    }

    long timeoutAt() {
        return Math.max(aliveAt(), stalledAt) + linkTiming().dropMillis();
    }

    /** By the longer of the two ends' failure timeouts, since each end sends beacons at the pace of its own. */
    MeshTiming linkTiming() {
        return new MeshTiming(
                context.transport.roundTrips.toPeer(peer.address()),
                Math.max(timing.failureTimeoutMillis(), theirFailureTimeoutMillis));
    }

    /** Beacons can be lost in a full queue while the neighbour acknowledges what it is sent. */
    private long aliveAt() {
        Peer there = context.transport.peerAt(peer.address());
        boolean same = link != null && there != null && agent.equals(AgentId.of(there));
        return same ? Math.max(heardAt, context.transport.acknowledgedAt(peer.address())) : heardAt;
    }

    long sendAt() {
        MeshTiming toward = linkTiming();
        long suspectAt = link == null ? Time.LONG_AGO : aliveAt() + toward.suspectMillis();
        return Math.min(sendAt, Math.max(sentAt + toward.probeMillis(), suspectAt));
    }

    void send(boolean names, double cost, Beacon.Checksums checksums, byte[] export) {
        long now = context.now();
        boolean probe =
                now < sendAt || context.time.since(aliveAt()) >= linkTiming().suspectMillis();
        int clock = (int) now & Beacon.CLOCK_MASK;
        int clockEcho = (int) (now + theirClockOffset) & Beacon.CLOCK_MASK;
        Patch patch = sentBase.diff(export, acknowledgedBase);
        long baseHeld = receivedBase.number();
        Beacon beacon = new Beacon(
                generation,
                theirGeneration,
                sequence++,
                names,
                probe,
                cost,
                timing.failureTimeoutMillis(),
                clock,
                clockEcho,
                checksums,
                baseHeld,
                patch);
        ByteWriter out = context.message(MessageType.BEACON);
        beacon.write(out);
        sentAt = now;
        sendAt = now + (repeats > 0 ? timing.repeatMillis() : timing.heartbeatMillis());
        repeats = Math.max(0, repeats - 1);
        if (probe) {
            context.transport.request(peer.address(), out.toByteArray());
        } else {
            context.transport.send(peer.address(), out.toByteArray());
        }
    }
}
