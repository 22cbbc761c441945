package dev.orrery.api;

/**
 * Something that should be true of the fleet.
 *
 * @param sql a condition that must be true on every host, or a SELECT that must give no rows
 */
public record Invariant(String name, String sql) {}
