package dev.orrery.fields;

/**
 * What one neighbour last said.
 *
 * @param length the length of the link to it
 * @param lagSeconds how long ago it was heard
 */
public record Neighbor<T>(NodeId id, T value, double length, double lagSeconds) {}
