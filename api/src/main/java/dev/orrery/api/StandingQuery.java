package dev.orrery.api;

/** A query that every host keeps an answer to. */
public record StandingQuery(String name, String sql) {}
