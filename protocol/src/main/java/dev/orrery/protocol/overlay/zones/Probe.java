package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Time;

/** The pinging of one row by the {@link FailureDetector}: since when it has been silent, and when to try again. */
final class Probe {

    final long lineage;
    final Key key;
    boolean isNextInRing = true;

    private long pingAt = Time.LONG_AGO;
    private long silentSince = Time.NEVER;

    /** When the first of the rows fell silent that may have failed together with this one. */
    private long troubleSince;

    private long extraMillis;

    /** The longest estimate in this silence. If it could fall, a row could be evicted before its other hosts were tried. */
    private long roundTripMillis;

    private int rounds;

    /** The rounds of pings in this silence, counting those that were left out to back off. */
    private int tries;

    private boolean suspected;
    private boolean hasAnswered;

    Probe(Row row, long troubleSince) {

        this.lineage = row.lineage;
        this.key = row.key();
        this.troubleSince = troubleSince;
    }

    long pingAt() {
        return pingAt;
    }

    /** {@link Time#NEVER} if the last ping has been answered. */
    long silentSince() {
        return silentSince;
    }

    long troubleSince() {
        return troubleSince;
    }

    /** How often it has been pinged in this silence. */
    int rounds() {
        return rounds;
    }

    boolean isSuspected() {
        return suspected;
    }

    /** Whether it has shown life, and is not suspected now. */
    boolean isAlive() {
        return hasAnswered && !suspected;
    }

    /** A row that is pinged because those before it are suspected is in doubt as soon as it misses one ping. */
    boolean isInDoubt() {
        return suspected || (!hasAnswered && !isNextInRing && rounds > 1);
    }

    /**
     * If this host stalls for 1 s, it waits 3 s longer before evicting anyone, since whatever slows it may slow them.
     * The extra time has a limit, so that a host that is always slow still finds a dead one.
     */
    void stalled(long lateMillis, ZoneTiming timing) {
        if (silentSince != Time.NEVER) {
            silentSince += lateMillis;
            troubleSince += lateMillis;
            extraMillis = Math.min(timing.cautionMillis(), extraMillis + 2 * lateMillis);
        }
    }

    /** Gives it at least this much extra time in this silence. */
    void allow(long millis) {
        extraMillis = Math.max(extraMillis, millis);
    }

    void answered(long now, ZoneTiming own) {
        pingAt = Math.max(silentSince + own.heartbeatMillis(), now + own.pingRetryMillis());
        silentSince = Time.NEVER;
        troubleSince = Time.NEVER;
        extraMillis = 0;
        roundTripMillis = 0;
        rounds = 0;
        tries = 0;
        suspected = false;
        hasAnswered = true;
    }

    /**
     * Counts a round of pings and picks the time of the next, or returns false if the row's time is up. The next row in
     * the ring is pinged at a steady pace, so that loss cannot evict it. There can be many others, so their pings back off.
     */
    boolean beginRound(long now, Head head, ZoneTiming towardRow, ZoneTiming own) {
        roundTripMillis = Math.max(roundTripMillis, towardRow.roundTripMillis());
        ZoneTiming timing = towardRow.over(roundTripMillis);
        silentSince = Math.min(silentSince, now);
        troubleSince = Math.min(troubleSince, now);
        long evictAt = evictAt(head, timing);
        if (now >= evictAt && tries >= ZoneTiming.MIN_PINGS) {
            return false;
        }
        suspected = now - silentSince >= timing.suspectMillis();
        int backOff = isNextInRing ? 1 : 1 + rounds / 2;
        long pauseMillis = Math.max(backOff * timing.pingRetryMillis(), rounds == 0 ? timing.roundTripMillis() : 0);
        pingAt = Math.min(now + Math.min(pauseMillis, own.heartbeatMillis()), now < evictAt ? evictAt : Time.NEVER);
        tries += backOff;
        rounds++;
        return true;
    }

    /** A zone with more hosts than its row names gets time to name others. They have had since the trouble began. */
    private long evictAt(Head head, ZoneTiming timing) {
        boolean hasUnnamed = head.members() > head.contacts().size();
        long since = hasUnnamed ? Math.max(silentSince, troubleSince + timing.successionMillis()) : silentSince;
        return since + timing.evictMillis() + extraMillis;
    }
}
