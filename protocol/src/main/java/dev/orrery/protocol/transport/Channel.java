package dev.orrery.protocol.transport;

import dev.orrery.base.Time;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All that is known about one address. */
final class Channel {
    /** A request that has had no echo for this long is taken for lost. */
    private static final long ECHO_MILLIS = 10_000;

    /** For this long after a handshake, packets that the peer sent before it are still to be expected. */
    private static final long CONFIRM_MILLIS = 2_000;

    /** Less than a NAT keeps an unused port. */
    private static final long SOURCE_MILLIS = 5_000;

    /** A handshake that this host began, and the packets that wait for it. */
    static final class Dial {
        final int slot;
        final ClusterKey key;
        final Crypto.Initiation initiation;
        final long startedAt;
        final List<byte[]> waiting = new ArrayList<>(2);
        final List<Long> copiesSentAt = new ArrayList<>(1);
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

    final RoundTrip roundTrip = new RoundTrip();

    /** When the peer last acknowledged a packet, or echoed a request. */
    long acknowledgedAt = Time.LONG_AGO;

    /** Null until a message is delivered. It is dropped again unless it has learned something. */
    private @Nullable CongestionWindow window;

    /** Where the peer's newest packet came from, unless that is this channel's address. */
    private @Nullable Address source;

    private long sourceHoldsUntil;

    /** The first and the last request that have had no echo. On a slow path many go before the first is answered. */
    private @Nullable TimedRequest firstRequest;

    private @Nullable TimedRequest lastRequest;

    private record TimedRequest(Session session, long number, long sentAt) {
        boolean matches(Session by, int echo) {
            return session.equals(by)
                    && (number & Frames.ECHO_MASK) == echo
                    && by.nextNumber() - number <= Frames.ECHO_MASK;
        }
    }

    /** Notes where the newest packet of a session came from. A NAT may give a peer another port at any time, and answers must go there. */
    void heardFrom(Address from, Session session, long now) {
        if (current != null && current.peer.instance() == session.peer.instance()) {
            source = from.equals(session.peer.address()) ? null : from;
            sourceHoldsUntil = now + SOURCE_MILLIS;
        }
    }

    /** @param address this channel's own */
    Address destination(Address address, long now) {
        return source != null && now < sourceHoldsUntil ? source : address;
    }

    CongestionWindow window() {
        window = window == null ? new CongestionWindow(roundTrip) : window;
        return window;
    }

    void dropUnusedWindow() {
        window = window == null || window.isInitial() ? null : window;
    }

    /** An echo means something only in the session of its request, which is not the current one if both hosts dialled at once. */
    Session answeringIn(Session usual, long now) {
        return previous != null && previous.received.owesEcho(now) && previous.peer.instance() == usual.peer.instance()
                ? previous
                : usual;
    }

    /**
     * Goes back to the previous session if the peer still sends in it, and has never sent in the current one. The packet that would
     * have confirmed the current one may have been lost, and a peer soon forgets a session that is not confirmed.
     */
    void heardIn(Session session, long now) {
        if (session.equals(previous)
                && current != null
                && current.received.isEmpty()
                && now - current.createdAt > CONFIRM_MILLIS
                && session.peer.instance() == current.peer.instance()
                && !session.needsNewKeys()) {
            previous = current;
            current = session;
        }
        // Answers come in the session of their request. A peer that only sends in another may no longer have this one.
        if (session.equals(current)) {
            awaitingSince = Time.NEVER;
        }
    }

    void expectReply(long now) {
        awaitingSince = Math.min(awaitingSince, now);
    }

    /** For a request that is the session's next packet. */
    void expectEcho(Session session, long now) {
        lastRequest = new TimedRequest(session, session.nextNumber(), now);
        if (firstRequest == null || now - firstRequest.sentAt > ECHO_MILLIS) {
            firstRequest = lastRequest;
        }
    }

    void echoed(Session by, int echo, long now) {
        if (lastRequest != null && lastRequest.matches(by, echo)) {
            measured(lastRequest.sentAt, now);
            acknowledgedAt = now;
            firstRequest = null;
            lastRequest = null;
        } else if (firstRequest != null && firstRequest.matches(by, echo)) {
            measured(firstRequest.sentAt, now);
            acknowledgedAt = now;
            firstRequest = lastRequest;
        }
    }

    void measured(long sentAt, long now) {
        roundTrip.add(now - sentAt, now);
    }
}
