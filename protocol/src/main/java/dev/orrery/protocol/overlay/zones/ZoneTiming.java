package dev.orrery.protocol.overlay.zones;

import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.transport.Address;

/**
 * How long the zone protocol waits for each thing. A host has one timing for a quick network, and derives another
 * {@linkplain #toward toward} each peer that it waits for. The figures in the comments are for a quick network and the
 * default failure timeout.
 *
 * @param roundTripMillis how long an answer from the peer can take; never less than the {@link #quickMillis}
 * @param failureTimeoutMillis the mean time from a host's crash to its eviction, on a quick network
 */
record ZoneTiming(long roundTripMillis, long failureTimeoutMillis) {
    /** A host that was too slow to send this many pings evicts nobody. */
    static final int MIN_PINGS = 9;

    ZoneTiming(long roundTripMillis, long failureTimeoutMillis) {
        this.failureTimeoutMillis = failureTimeoutMillis;
        this.roundTripMillis = Math.max(roundTripMillis, quickMillis());
        long answerMillis = this.roundTripMillis;
        require(leaveRetryMillis() > 0 && stallMillis() > 0, "a retry must take some time");
        require(answerMillis < suspectMillis(), "an answer must be overdue before its host is suspected");
        require(heartbeatMillis() + 2 * pingRetryMillis() < cutOffMillis(), "a lost ping must not look like isolation");
        require(cutOffMillis() + suspectMillis() <= evictMillis(), "a host must know it is cut off before it evicts");
        require(cutOffMillis() + answerMillis < evictMillis(), "a host that pauses must have time to answer");
        require(MIN_PINGS * pingRetryMillis() <= evictMillis(), "enough pings must fit before an eviction");
        require(2 * answerMillis < exchangeMillis(), "an exchange must have time for a handshake");
        require(replyMillis() < maxRivalMillis(), "the wait for a rival must be able to grow");
        require(maxRivalMillis() + answerMillis < graceMillis(), "a row must be refuted before it is believed");
        require(heartbeatMillis() + evictMillis() < settleMillis(), "tables cannot settle before failures are found");
    }

    private static void require(boolean holds, String rule) {
        if (!holds) {
            throw new IllegalArgumentException("the round trip and the failure timeout do not fit: " + rule);
        }
    }

    /** For a quick network. */
    static ZoneTiming of(long failureTimeoutMillis) {
        return new ZoneTiming(0, failureTimeoutMillis);
    }

    ZoneTiming over(long otherRoundTripMillis) {
        return otherRoundTripMillis == roundTripMillis
                ? this
                : new ZoneTiming(otherRoundTripMillis, failureTimeoutMillis);
    }

    ZoneTiming toward(Address peer, NodeContext context) {
        return over(context.transport.roundTrips.toPeer(peer));
    }

    /** For the hosts of a row: by the slowest of its contacts, and by their failure timeout if that is the longer. */
    ZoneTiming toward(Head head, NodeContext context) {
        return new ZoneTiming(
                context.transport.roundTrips.toSlowestOf(
                        head.contacts().stream().map(Contact::address).toList()),
                Math.max(failureTimeoutMillis, head.failureTimeoutMillis()));
    }

    /** For a wait on all of this host's peers. */
    ZoneTiming towardAll(NodeContext context) {
        return over(context.transport.roundTrips.toSlowest());
    }

    /** 100: every wait allows for a round trip this long, since the peer may be busy for a moment. */
    long quickMillis() {
        return Overlay.quickRoundTripMillis(failureTimeoutMillis);
    }

    /** 0: how much longer than that the round trip is. */
    long delayMillis() {
        return roundTripMillis - quickMillis();
    }

    /** 900: between pings to a row that answers. */
    long heartbeatMillis() {
        return failureTimeoutMillis * 3 / 10;
    }

    /** 141: between pings to a row that does not. */
    long pingRetryMillis() {
        return Math.min(evictMillis() / (2 * MIN_PINGS), heartbeatMillis() / 2);
    }

    /** 400: from the first unanswered ping until other hosts are asked to try. */
    long suspectMillis() {
        return failureTimeoutMillis * 2 / 15 + delayMillis();
    }

    /** 2,550: from the first unanswered ping until eviction. */
    long evictMillis() {
        return failureTimeoutMillis - heartbeatMillis() / 2 + delayMillis();
    }

    /** 1,500: how much longer a row gets if it has more hosts than it names, so that they can name others. */
    long successionMillis() {
        return failureTimeoutMillis / 2 + delayMillis();
    }

    /**
     * 2,000: a host that has heard nothing for this long may be cut off. A shorter pause evicts nobody. Delay does not
     * count, since answers to heartbeats come just as often over a long path.
     */
    long cutOffMillis() {
        return failureTimeoutMillis * 2 / 3;
    }

    /** 30: a turn that is later than this counts as a stall. */
    long stallMillis() {
        return failureTimeoutMillis / 100;
    }

    /** 30,000: after a stall this long, a host's rows may be of hosts that all the others have forgotten. */
    long rejoinMillis() {
        return 10 * failureTimeoutMillis;
    }

    /** 10,000: how long a stall, or a rival issuer, goes on making this host more patient. */
    long cautionMillis() {
        return failureTimeoutMillis * 10 / 3 + 4 * delayMillis();
    }

    /** 300: for one message to be acted on and answered. */
    long replyMillis() {
        return 3 * quickMillis() + delayMillis();
    }

    /** 1,000: for an exchange that may need a handshake and several tries: an indirect ping, or leaving. */
    long exchangeMillis() {
        return 10 * quickMillis() + 3 * delayMillis();
    }

    /** 1,200: the longest that an issuer waits for a rival's hosts to appear in its own tables. */
    long maxRivalMillis() {
        return 12 * quickMillis() + 3 * delayMillis();
    }

    /** 1,500: for a row's live hosts to speak up: to refute bad news, or to answer a joiner. */
    long graceMillis() {
        return failureTimeoutMillis / 2 + 4 * delayMillis();
    }

    /** 5,000: for all the hosts of a table to learn who is alive. */
    long settleMillis() {
        return failureTimeoutMillis * 5 / 3 + 2 * delayMillis();
    }

    /** 12,000: between a representative's pings to random peers. */
    long gossipMillis() {
        return 4 * failureTimeoutMillis;
    }

    /** 250: the same, after tables were found to differ. */
    long fastGossipMillis() {
        return quickMillis() * 5 / 2 + delayMillis();
    }

    /** 40, or 4,000 under churn: the least time between digests of one table. */
    long digestMillis(boolean churning) {
        return churning ? gossipMillis() / 3 : roundTripMillis * 2 / 5;
    }

    /** 25 after pushing one row of a busy table; 120 to 300 after several, by the number of rows in the whole push. */
    long pushPauseMillis(int rowsOfTable, int rowsInAll) {
        long perRow = Math.min(3 * quickMillis(), rowsInAll * quickMillis() / 20);
        return rowsOfTable == 1 ? quickMillis() / 4 : Math.max(quickMillis() * 6 / 5, perRow);
    }

    /** 500: for a joiner that has been admitted to issue its row. */
    long admissionMillis() {
        return 5 * quickMillis() + 2 * delayMillis();
    }

    /** 1,000: between tries at an address that has long been silent. */
    long slowRetryMillis() {
        return failureTimeoutMillis / 3;
    }

    /** 400 for each host that shares the work: between one host's attempts to reach lost peers. */
    long reconnectMillis(long hosts) {
        return Math.max(slowRetryMillis(), hosts * slowRetryMillis() * 2 / 5);
    }

    /** 60: between copies of a leaving host's tombstone. */
    long leaveRetryMillis() {
        return quickMillis() * 3 / 5 + delayMillis() / 4;
    }

    /** 1,000: how long a leaving host goes on sending them. */
    long leaveMillis() {
        return Math.min(exchangeMillis(), Overlay.MAX_LEAVE_MILLIS);
    }
}
