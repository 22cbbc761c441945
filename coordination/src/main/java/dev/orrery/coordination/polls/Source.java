package dev.orrery.coordination.polls;

import dev.orrery.protocol.services.Membership;

/** The run of a host that some ballots came from, and that therefore needs no copy of them. */
record Source(String host, long run) {
    static Source self(Membership membership) {
        return new Source(membership.self(), membership.run());
    }
}
