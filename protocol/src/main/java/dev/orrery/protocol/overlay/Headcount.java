package dev.orrery.protocol.overlay;

/** How many hosts a cluster has, and how many have vanished from it without leaving. */
public record Headcount(long alive, long failed) {}
