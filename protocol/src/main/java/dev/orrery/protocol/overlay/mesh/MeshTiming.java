package dev.orrery.protocol.overlay.mesh;

import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.transport.Transport;

/**
 * The mesh's timeouts and periods, in milliseconds. Each follows from the two components.
 *
 * @param roundTripMillis what a typical link is expected to take; several timeouts add the link's measured time
 * @param failureTimeoutMillis how long a neighbour may be silent before its link is dropped
 */
record MeshTiming(long roundTripMillis, long failureTimeoutMillis) {
    static final MeshTiming DEFAULT = new MeshTiming(100, 2_500);

    /** Beacons are not acknowledged, so one with news is repeated: its loss would cost the election a period. */
    static final int BEACON_REPEATS = 2;

    MeshTiming(long roundTripMillis, long failureTimeoutMillis) {
        this.roundTripMillis = roundTripMillis;
        this.failureTimeoutMillis = failureTimeoutMillis;
        require(roundTripMillis > 0, "a round trip takes time");
        require(electionPeriodMillis() < heartbeatMillis(), "the election's pulses serve as heartbeats");
        require(pulseGapMillis() < electionPeriodMillis(), "every pulse is passed on");
        require(BEACON_REPEATS * repeatMillis() < pulseGapMillis(), "news is repeated before the next pulse");
        require(heartbeatMillis() + roundTripMillis < suspectMillis(), "a healthy link is not probed");
        require(suspectMillis() + roundTripMillis < failureTimeoutMillis, "a link is probed before it is dropped");
        require(stallMillis() < longStallMillis(), "a long stall is also a stall");
        require(maxLinkRequestMillis() < reconnectMillis(), "neighbours can reconnect after a long stall");
        require(Transport.GIVE_UP_MILLIS < updateTimeoutMillis(), "an update outlasts the transport's retries");
        require(failureTimeoutMillis < requestPatienceMillis(), "a request outlasts a dead link");
        require(requestPatienceMillis() < Overlay.ASK_MILLIS, "a request has time for its last attempt");
        require(maxRoundTripMillis() <= Beacon.CLOCK_MASK, "a beacon's clock can measure any round trip");
    }

    /** Between rounds of the election. */
    long electionPeriodMillis() {
        return failureTimeoutMillis / 5;
    }

    /** A route to the leader that has not changed for this long is taken to be right. */
    long stableRouteMillis() {
        return 2 * electionPeriodMillis();
    }

    /** The longest gap between beacons. */
    long heartbeatMillis() {
        return electionPeriodMillis() * 6 / 5;
    }

    /** The least gap between beacons that carry only a pulse, so that one that comes by two paths is sent on once. */
    long pulseGapMillis() {
        return electionPeriodMillis() * 9 / 10;
    }

    /** Between the repeats of a beacon with news. */
    long repeatMillis() {
        return roundTripMillis * 3 / 5;
    }

    /** A neighbour that has been silent for this long is probed. */
    long suspectMillis() {
        return failureTimeoutMillis * 2 / 5;
    }

    /** Between probes. */
    long probeMillis() {
        return failureTimeoutMillis / 20;
    }

    /** Longer measurements are ignored. */
    long maxRoundTripMillis() {
        return 4 * failureTimeoutMillis;
    }

    /** The longest gap between link requests to an address that does not answer. */
    long maxLinkRequestMillis() {
        return suspectMillis();
    }

    /** How long a tree waits for a link that was restarted. */
    long linkRestartMillis() {
        return 10 * roundTripMillis;
    }

    /** A turn that is this late means that this host was the silent one, and not its neighbours. */
    long stallMillis() {
        return electionPeriodMillis();
    }

    /** After a stall this long, the neighbours may have dropped this host. */
    long longStallMillis() {
        return failureTimeoutMillis - heartbeatMillis() - roundTripMillis;
    }

    /** How long they are then given to come back. */
    long reconnectMillis() {
        return maxLinkRequestMillis() + 5 * roundTripMillis;
    }

    /** How long a host waits to join a tree by its shortest route, while that route is still changing. */
    long detourMillis() {
        return roundTripMillis * 3 / 10;
    }

    /** A link is restarted if an update is not acknowledged in this time. */
    long updateTimeoutMillis() {
        return 2 * failureTimeoutMillis;
    }

    /** Tables that differ, and stay unchanged for this long, are not merely waiting for an update. */
    long mismatchMillis() {
        return 4 * electionPeriodMillis();
    }

    /** How long a new host that has one link waits for all the neighbours that it names. */
    long allNeighborsMillis() {
        return 5 * roundTripMillis;
    }

    /** How long a restarted host waits for its first link, before it counts the rest of its mesh as failed. */
    long firstNeighborMillis() {
        return failureTimeoutMillis + electionPeriodMillis();
    }

    /** How long a host whose name is taken stays out before it tries again. */
    long nameRetryMillis() {
        return 2 * failureTimeoutMillis;
    }

    /** How long a leaving host waits for its neighbours to acknowledge that. */
    long leaveMillis() {
        return 10 * roundTripMillis;
    }

    /** After this long, a request settles for a partial reply, or for the last complete tree. */
    long requestPatienceMillis() {
        return 2 * failureTimeoutMillis + stableRouteMillis();
    }

    /** How long after a partial reply the news that the tree broke may still come. */
    long brokenTreeNewsMillis() {
        return 3 * roundTripMillis;
    }

    /** How much sooner each hop of a request gives up than the hop before it. */
    long hopMarginMillis() {
        return roundTripMillis / 5;
    }

    private static void require(boolean holds, String rule) {
        if (!holds) {
            throw new IllegalArgumentException("this timing breaks the rule that " + rule);
        }
    }
}
