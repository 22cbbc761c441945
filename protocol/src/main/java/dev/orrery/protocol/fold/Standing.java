package dev.orrery.protocol.fold;

import dev.orrery.protocol.support.Hashes;

/** A standing query's states over one zone, and how many of the zone's hosts have failed. */
public record Standing(Folded.Part states, long failed) {
    public long fingerprint() {
        return Hashes.of(states.hash(), failed);
    }
}
