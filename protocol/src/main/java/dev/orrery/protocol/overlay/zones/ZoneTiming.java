package dev.orrery.protocol.overlay.zones;

/**
 * How long the zone protocol waits for each thing. The figures in the comments are those of {@link #DEFAULT}.
 *
 * @param roundTripMillis a round trip that most pairs of hosts beat
 * @param failureTimeoutMillis the mean time from a host's crash to its eviction
 */
record ZoneTiming(long roundTripMillis, long failureTimeoutMillis) {
    static final ZoneTiming DEFAULT = new ZoneTiming(100, 3_000);

    /** A host that was too slow to send this many pings evicts nobody. */
    static final int MIN_PINGS = 9;

    ZoneTiming(long roundTripMillis, long failureTimeoutMillis) {
        this.roundTripMillis = roundTripMillis;
        this.failureTimeoutMillis = failureTimeoutMillis;
        require(leaveRetryMillis() > 0, "a retry must take some time");
        require(heartbeatMillis() + suspectMillis() < cutOffMillis(), "a late heartbeat must not look like isolation");
        require(cutOffMillis() + suspectMillis() <= evictMillis(), "a host must know it is cut off before it evicts");
        require(MIN_PINGS * pingRetryMillis() <= evictMillis(), "enough pings must fit before an eviction");
        require(maxRivalMillis() < graceMillis(), "an issuer must be able to refute a row before it is believed");
        require(heartbeatMillis() + evictMillis() < settleMillis(), "tables cannot settle before failures are found");
    }

    private static void require(boolean holds, String rule) {
        if (!holds) {
            throw new IllegalArgumentException("the round trip and the failure timeout do not fit: " + rule);
        }
    }

    /** 900: between pings to a row that answers. */
    long heartbeatMillis() {
        return failureTimeoutMillis * 3 / 10;
    }

    /** 140: between pings to a row that does not. */
    long pingRetryMillis() {
        return roundTripMillis * 7 / 5;
    }

    /** 400: from the first unanswered ping until other hosts are asked to try. */
    long suspectMillis() {
        return 4 * roundTripMillis;
    }

    /** 2,550: from the first unanswered ping until eviction. */
    long evictMillis() {
        return failureTimeoutMillis - heartbeatMillis() / 2;
    }

    /** 2,000: a host that has heard nothing for this long may be cut off. A shorter pause evicts nobody. */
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
        return failureTimeoutMillis * 10 / 3;
    }

    /** 300: for one message to be acted on and answered. */
    long replyMillis() {
        return 3 * roundTripMillis;
    }

    /** 1,000: for an exchange that may need several tries: an indirect ping, or leaving. */
    long exchangeMillis() {
        return 10 * roundTripMillis;
    }

    /** 1,200: the longest that an issuer waits for a rival's hosts to appear in its own tables. */
    long maxRivalMillis() {
        return 4 * replyMillis();
    }

    /** 1,500: for a row's live hosts to speak up: to refute bad news, replace their issuer, or answer a joiner. */
    long graceMillis() {
        return failureTimeoutMillis / 2;
    }

    /** 5,000: for all the hosts of a table to learn who is alive. */
    long settleMillis() {
        return failureTimeoutMillis * 5 / 3;
    }

    /** 12,000: between a representative's pings to random peers. */
    long gossipMillis() {
        return 4 * failureTimeoutMillis;
    }

    /** 250: the same, after tables were found to differ. */
    long fastGossipMillis() {
        return roundTripMillis * 5 / 2;
    }

    /** 40, or 4,000 under churn: the least time between digests of one table. */
    long digestMillis(boolean churning) {
        return churning ? gossipMillis() / 3 : roundTripMillis * 2 / 5;
    }

    /** 25 after pushing one row of a busy table; 120 to 300 after several, by the number of rows in the whole push. */
    long pushPauseMillis(int rowsOfTable, int rowsInAll) {
        long perRow = Math.min(replyMillis(), rowsInAll * roundTripMillis / 20);
        return rowsOfTable == 1 ? roundTripMillis / 4 : Math.max(roundTripMillis * 6 / 5, perRow);
    }

    /** 500: for a joiner that has been admitted to issue its row. */
    long admissionMillis() {
        return 5 * roundTripMillis;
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
        return roundTripMillis * 3 / 5;
    }
}
