package dev.orrery.protocol.services;

import dev.orrery.api.SqlException;
import dev.orrery.base.Names;
import dev.orrery.sql.plan.Query;

/**
 * The hosts that a {@link Broadcast} is for.
 *
 * @param place a zone, or one host
 * @param predicate an SQL condition on each host; empty holds everywhere
 * @param group unless empty, branches in which no host has {@linkplain Broadcast#joinGroup joined} it may be skipped
 */
public record Audience(String place, boolean isHost, String predicate, String group) {
    public static final Audience EVERYONE = zone(Names.ROOT, "");

    public static Audience host(String name) {
        return new Audience(name, true, "", "");
    }

    /** Throws {@link OrreryException} or {@link SqlException} if the zone or the condition is not valid. */
    public static Audience zone(String zone, String predicate) {
        if (!predicate.isEmpty()) {
            Query.filter(predicate);
        }
        return new Audience(Names.zone(zone), false, predicate, "");
    }

    public Audience inGroup(String wanted) {
        return new Audience(place, isHost, predicate, wanted);
    }
}
