package dev.orrery.protocol.overlay.mesh;

import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.transport.Address;

/**
 * How long the mesh waits for each thing. A host has one timing for a quick network, and derives another {@linkplain
 * #toward toward} each neighbour. The figures in the comments are for a quick network and the default failure timeout.
 *
 * @param roundTripMillis how long an answer from the neighbour can take; never less than the {@link #quickMillis}
 * @param failureTimeoutMillis about how long after a host's crash the others count it as failed, on a quick network
 */
record MeshTiming(long roundTripMillis, long failureTimeoutMillis) {
    /** Beacons are not acknowledged, so one with news is repeated: its loss would cost the election a period. */
    static final int BEACON_REPEATS = 2;

    MeshTiming(long roundTripMillis, long failureTimeoutMillis) {
        this.failureTimeoutMillis = failureTimeoutMillis;
        this.roundTripMillis = Math.max(roundTripMillis, quickMillis());
        long answerMillis = this.roundTripMillis;
        require(repeatMillis() > 0 && probeMillis() > 0, "a retry takes time");
        require(electionPeriodMillis() < heartbeatMillis(), "the election's pulses serve as heartbeats");
        require(pulseGapMillis() < electionPeriodMillis(), "every pulse is passed on");
        require(BEACON_REPEATS * repeatMillis() < pulseGapMillis(), "news is repeated before the next pulse");
        require(heartbeatMillis() + quickMillis() < suspectMillis(), "a healthy link is not probed");
        require(suspectMillis() + answerMillis < dropMillis(), "a probe can be answered before its link is dropped");
        require(stallMillis() < longStallMillis(), "a long stall is also a stall");
        require(
                maxLinkRequestMillis() + 3 * answerMillis < reconnectMillis(),
                "neighbours can reconnect after a stall");
        require(2 * answerMillis < linkRestartMillis(), "both ends of a link can restart it");
        require(requestPatienceMillis() < Overlay.ASK_MILLIS, "a request has time for its last attempt");
    }

    private static void require(boolean holds, String rule) {
        if (!holds) {
            throw new IllegalArgumentException("this timing breaks the rule that " + rule);
        }
    }

    /** For a quick network. */
    static MeshTiming of(long failureTimeoutMillis) {
        return new MeshTiming(0, failureTimeoutMillis);
    }

    MeshTiming toward(Address neighbor, NodeContext context) {
        return new MeshTiming(context.transport.roundTrips.toPeer(neighbor), failureTimeoutMillis);
    }

    /** For a wait on all of this host's neighbours. */
    MeshTiming towardAll(NodeContext context) {
        return new MeshTiming(context.transport.roundTrips.toSlowest(), failureTimeoutMillis);
    }

    /** 100: every wait allows for a round trip this long, since the neighbour may be busy for a moment. */
    long quickMillis() {
        return Overlay.quickRoundTripMillis(failureTimeoutMillis);
    }

    /** 0: how much longer than that the round trip is. */
    long delayMillis() {
        return roundTripMillis - quickMillis();
    }

    /** 2,500: a link is dropped when it has been silent for this long. The rest of the timeout is for the next tree. */
    long dropMillis() {
        return failureTimeoutMillis * 5 / 6 + delayMillis() * 3 / 2;
    }

    /** 500: between rounds of the election. */
    long electionPeriodMillis() {
        return failureTimeoutMillis / 6;
    }

    /** 1,000: a route to the leader that has not changed for this long is taken to be right. */
    long stableRouteMillis() {
        return 2 * electionPeriodMillis() + delayMillis();
    }

    /** 600: the longest gap between beacons. */
    long heartbeatMillis() {
        return failureTimeoutMillis / 5;
    }

    /**
     * 450: the least gap between beacons that carry only a pulse, so that one that comes by two paths is sent on once. A
     * long failure timeout does not lengthen it, since the hosts beyond may be less patient.
     */
    long pulseGapMillis() {
        return quickMillis() * 9 / 2;
    }

    /** 60: between the repeats of a beacon with news. */
    long repeatMillis() {
        return quickMillis() * 3 / 5;
    }

    /** 1,000: a neighbour that has been silent for this long is probed. */
    long suspectMillis() {
        return failureTimeoutMillis / 3 + delayMillis() / 2;
    }

    /** 125: between probes. */
    long probeMillis() {
        return failureTimeoutMillis / 24 + delayMillis() / 4;
    }

    /** 1,000: the longest gap between link requests to an address that does not answer. */
    long maxLinkRequestMillis() {
        return failureTimeoutMillis / 3;
    }

    /** 1,000: how long a tree waits for a link that was restarted. */
    long linkRestartMillis() {
        return 10 * quickMillis() + 2 * delayMillis();
    }

    /** 500: a turn that is this late means that this host was the silent one, and not its neighbours. */
    long stallMillis() {
        return electionPeriodMillis();
    }

    /** 1,800: after a stall this long, the neighbours may have dropped this host. */
    long longStallMillis() {
        return dropMillis() - heartbeatMillis() - roundTripMillis;
    }

    /** 1,500: how long they are then given to come back. */
    long reconnectMillis() {
        return maxLinkRequestMillis() + allNeighborsMillis();
    }

    /** 30, and the link's round trip: how long a host waits to join a tree by a shortest route that is still changing. */
    long detourMillis() {
        return quickMillis() * 3 / 10;
    }

    /** 5,000: a link whose update has failed is restarted this long after the update was sent. */
    long updateTimeoutMillis() {
        return 2 * dropMillis();
    }

    /** 2,000: tables that differ, and stay unchanged for this long, are not merely waiting for an update. */
    long mismatchMillis() {
        return 4 * electionPeriodMillis() + 2 * delayMillis();
    }

    /** 500: how long a new host that has one link waits for all the neighbours that it names. */
    long allNeighborsMillis() {
        return 5 * quickMillis() + 3 * delayMillis();
    }

    /** 3,000: how long a restarted host waits for its first link, before it counts the rest of its mesh as failed. */
    long firstNeighborMillis() {
        return failureTimeoutMillis + 3 * delayMillis();
    }

    /** 5,000: how long a host whose name is taken stays out before it tries again. */
    long nameRetryMillis() {
        return 2 * dropMillis();
    }

    /** 1,000: how long a leaving host waits for its neighbours to acknowledge that. */
    long leaveMillis() {
        return Math.min(10 * quickMillis() + 3 * delayMillis(), Overlay.MAX_LEAVE_MILLIS);
    }

    /** 6,000: after this long, a request settles for a partial reply, or for the last complete tree. */
    long requestPatienceMillis() {
        return Math.min(2 * dropMillis() + stableRouteMillis(), Overlay.ASK_MILLIS * 3 / 5);
    }

    /** 300: how long after a partial reply the news that the tree broke may still come. */
    long brokenTreeNewsMillis() {
        return 3 * quickMillis() + delayMillis();
    }

    /** 20: the most time that each hop of a request keeps, besides its link's round trip, to merge the replies. */
    long mergeMillis() {
        return quickMillis() / 5;
    }
}
