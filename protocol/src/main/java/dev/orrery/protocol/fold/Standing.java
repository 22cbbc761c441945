package dev.orrery.protocol.fold;

/** A standing query's states over one zone, and how many of the zone's hosts have failed. */
public record Standing(Folded.Part states, long failed) {}
