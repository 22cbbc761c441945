package dev.orrery.sim.faults;

/**
 * The checks that are sometimes excused, or that need a request to succeed, each with the least share of its occasions on
 * which it must be switched on. A checker that excuses everything passes every seed; the floors are what notice that.
 */
enum Check {
    /** Of the one-off answers during faults, those held to account for every host. */
    ONE_OFF_ACCOUNTS(0.5),
    /** The same for standing answers. */
    STANDING_ACCOUNTS(0.5),
    /** Of the groups at rest, those whose count of failed hosts was held to the truth. */
    FAILED_IS_TRUE(0.4),
    /** Of the changes that were asked for, those that had to show at rest: acknowledged, with a copy sure to be left. */
    QUERY_KEPT(0.4),
    INVARIANT_KEPT(0.4),
    KEY_KEPT(0.3),
    REVOCATION_KEPT(0.3),
    BALLOT_KEPT(0.3),
    ARRIVAL_KEPT(0.3),
    /** Of the maps checked at rest in runs that should compact them, those that had been compacted. */
    AFTER_COMPACTION(0.3),
    /** Of the waits at barriers, those that passed, and so could have passed early. */
    BARRIER_NOT_EARLY(0.2),
    /** Of the calls, those that ran somewhere, and so could have run twice. */
    CALL_AT_MOST_ONCE(0.5),
    /** Of the publications, those that reached a subscriber, and so were checked for order and gaps. */
    MESSAGE_IN_ORDER(0.4),
    /** Of the groups at rest, those that had a candidate. */
    ONE_LEADER(0.4),
    /** Of the requests for locks, those that were granted and compared with an earlier holder. */
    ONE_HOLDER(0.1),
    /** Of the groups at rest, those that had to grant a lock. */
    LOCK_AVAILABLE(0.3),
    /** Of the large rows that were sent over a path that drops them, those that some host went without. */
    AGE_SHOWS_STUCK_ROW(0.2),
    /** Of the groups at rest, those that had hosts on both sides of the link that was loaded. */
    LOAD_HARMS_NOTHING(0.4),
    /** Of the loads in runs with locks, those during which a lease was held. */
    LEASE_OUTLASTS_LOAD(0.3);

    final double floor;

    Check(double floor) {
        this.floor = floor;
    }
}
