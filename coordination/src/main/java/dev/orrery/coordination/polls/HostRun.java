package dev.orrery.coordination.polls;

import dev.orrery.protocol.services.Membership;

/** The run of a host that some ballots came from, and that therefore needs no copy of them. */
record HostRun(String host, long run) {
    static HostRun self(Membership membership) {
        return new HostRun(membership.self(), membership.run());
    }
}
