package dev.orrery.agent;

/** A standing query's answer for one zone. */
record Topic(String name, String zone) {}
