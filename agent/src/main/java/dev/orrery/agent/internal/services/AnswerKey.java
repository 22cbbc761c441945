package dev.orrery.agent.internal.services;

/** A standing query's answer for one zone. */
public record AnswerKey(String name, String zone) {}
