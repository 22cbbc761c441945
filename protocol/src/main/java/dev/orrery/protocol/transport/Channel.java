package dev.orrery.protocol.transport;

import dev.orrery.base.Time;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All that is known about one address. */
final class Channel {
    private static final int DEFAULT_ROUND_TRIP_MILLIS = 100;

    /** A handshake that this host began, and the packets that wait for it. */
    static final class Dial {
        final int slot;
        final ClusterKey key;
        final Crypto.Initiation initiation;
        final long startedAt;
        final List<byte[]> waiting = new ArrayList<>(2);
        long sentAt = Time.LONG_AGO;

        Dial(int slot, ClusterKey key, Crypto.Initiation initiation, long startedAt) {
            this.key = key;
            this.slot = slot;
            this.initiation = initiation;
            this.startedAt = startedAt;
        }
    }

    @Nullable
    Session current;

    /** Kept for receiving: when two hosts dial each other at once, each may settle on a different session. */
    @Nullable
    Session previous;

    @Nullable
    Dial dial;

    /** When the first packet that still awaits a reply was sent. */
    long awaitingSince = Time.NEVER;

    /** Which of the cluster keys to dial with: the first, unless the peer has refused it. */
    int keyIndex;

    private int roundTripMillis = -1;

    int roundTripMillis() {
        return roundTripMillis < 0 ? DEFAULT_ROUND_TRIP_MILLIS : roundTripMillis;
    }

    void measured(long millis) {
        int sample = (int) Math.min(millis, 2_000);
        roundTripMillis = roundTripMillis < 0 ? sample : (roundTripMillis * 3 + sample) / 4;
    }
}
