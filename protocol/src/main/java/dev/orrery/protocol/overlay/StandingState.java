package dev.orrery.protocol.overlay;

import dev.orrery.base.Hashes;

/** A standing query's states over one zone, and how many of the zone's hosts have failed. */
public record StandingState(Folded.Part states, long failed) {
    public long fingerprint() {
        return Hashes.of(states.hash(), failed);
    }
}
