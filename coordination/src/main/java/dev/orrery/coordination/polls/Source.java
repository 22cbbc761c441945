package dev.orrery.coordination.polls;

import dev.orrery.protocol.services.Platform;

/** The run of a host that some ballots came from, and that therefore needs no copy of them. */
record Source(String host, long run) {
    static Source self(Platform platform) {
        return new Source(platform.name(), platform.run());
    }
}
