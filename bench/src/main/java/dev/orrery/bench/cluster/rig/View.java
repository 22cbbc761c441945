package dev.orrery.bench.cluster.rig;

/** What one agent believes: how many hosts are alive, and the sum of their numbers. */
public record View(int hosts, long sum, double seenAtMillis) {}
