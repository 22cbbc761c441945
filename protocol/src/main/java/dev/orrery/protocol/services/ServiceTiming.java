package dev.orrery.protocol.services;

import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Overlay;

/**
 * Every wait of the services and of coordination, from the failure timeout and one measured round trip. They are listed
 * from the shortest to the longest, each with its value on a quick network at the default failure timeout.
 *
 * <p>Only the waits for an eviction or for gossip grow with the failure timeout. Leases and callers' deadlines do not, so
 * retries and Raft's elections must keep their pace. And no deadline shrinks with it, since disks do not get faster.
 *
 * @param roundTripMillis to the farthest of the hosts that are waited for; 0 if it is not known
 */
public record ServiceTiming(long failureTimeoutMillis, long roundTripMillis) {
    /** How often a host shows that it is still there. Both ends must agree on it, so it depends on nothing. */
    public static final long KEEP_ALIVE_MILLIS = 1_000;

    /** How long to rely on what was learnt from the whole fleet, while nothing shows that it has changed. */
    public static final long MEMORY_MILLIS = 60_000;

    private static final long MAX_BEAT_MILLIS = 250;

    private static final int SILENCE_PER_PAUSE = 5;
    private static final int MAX_BACK_OFF = 8;

    public ServiceTiming {
        if (failureTimeoutMillis < 1 || roundTripMillis < 0) {
            throw new IllegalArgumentException("a failure timeout must be positive, and a round trip not negative");
        }
    }

    /** For work that may involve any host. In zones, the farthest peer stands for them all. */
    public static ServiceTiming toPeers(NodeContext context, Overlay overlay) {
        long farthest = overlay.relayedRoundTripMillis();
        for (Contact peer : overlay.peers()) {
            farthest = Math.max(farthest, context.transport.roundTripMillis(peer.address()));
        }
        return new ServiceTiming(context.config.failureTimeoutMillis(), farthest);
    }

    /** The pause before the next attempt: the first pause, or a fifth of the silence so far, up to eight first pauses. */
    public static long backOffMillis(long firstMillis, long silenceMillis) {
        return Math.min(Math.max(firstMillis, silenceMillis / SILENCE_PER_PAUSE), MAX_BACK_OFF * firstMillis);
    }

    /** 25 ms. The first pause in waiting for something that is about to happen. */
    public long stepMillis() {
        return Math.max(1, pollMillis() / 10);
    }

    /** 250 ms. The pause before a datagram that got no answer is sent again, or the next host is tried. */
    public long pollMillis() {
        return Math.max(beatMillis(), roundTripMillis * 3 / 2);
    }

    /** 250 ms. The period of Raft's heartbeats, such that two periods outlast an exchange that waits for these syncs. */
    public long heartbeatMillis(long syncMillis) {
        long exchange = roundTripMillis + syncMillis;
        return Math.min(Math.max(beatMillis(), exchange * 3 / 4), quorumMillis());
    }

    /** 400 ms. How long a way to a host may be silent before another is tried too. */
    public long detourMillis() {
        return pollMillis() * 8 / 5;
    }

    /** 1 s. The pause before a request that was delivered, but got no reply, is made again. */
    public long repeatMillis() {
        return KEEP_ALIVE_MILLIS + 2 * roundTripMillis;
    }

    /** 2 s. How long a live host may take to answer, if some packets are lost. */
    public long replyMillis() {
        return 2 * repeatMillis();
    }

    /** 3 s. How long until a change of hosts, or of what they have stored, has reached them all. */
    public long spreadMillis() {
        return 3 * repeatMillis();
    }

    /** 5 s. Several times what it takes to elect a leader and to commit an entry. */
    public long quorumMillis() {
        return 5 * repeatMillis();
    }

    /** 8 s. How long to try one peer after another, for one that will store a change. */
    public long storeMillis() {
        return 8 * repeatMillis();
    }

    /** 10 s. How long news takes by gossip alone, and so how long what a host last said can be taken to hold. */
    public long gossipMillis() {
        return 10 * patientRepeatMillis();
    }

    /** 15 s. Long enough for a dead host to be evicted, and for another to take over its work. */
    public long failoverMillis() {
        return 15 * patientRepeatMillis();
    }

    /** 250 ms. The least pause between datagrams that repeat each other. */
    private long beatMillis() {
        return Math.max(1, Math.min(failureTimeoutMillis / 12, MAX_BEAT_MILLIS));
    }

    /** 1 s. Like {@link #repeatMillis}, but a long failure timeout lengthens it. */
    private long patientRepeatMillis() {
        return Math.max(KEEP_ALIVE_MILLIS, failureTimeoutMillis / 3) + 2 * roundTripMillis;
    }
}
