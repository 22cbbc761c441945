package dev.orrery.protocol.overlay;

import dev.orrery.api.SqlException;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.plan.Query;

/** A standing query's states over one zone, and how many of the zone's hosts have failed. */
public record StandingState(Folded.Part states, long failed) {
    /** Whether it has every live host, and all of them lifted their states with the subqueries' final results. */
    public boolean isSettled(Query query) {
        try {
            return states.missing().isEmpty()
                    && !(query.passes() > 1 && query.finish(states.state(query)).settling());
        } catch (SqlException | MalformedException noAnswer) {
            return true;
        }
    }

    public long fingerprint() {
        return Hashes.of(states.hash(), failed);
    }
}
