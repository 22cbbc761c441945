package dev.orrery.fields;

/**
 * A node's path to the nearest source.
 *
 * @param distance the estimated length of the path; infinite while no source is known
 * @param next the constraining node: the neighbour through which the path goes, or the node itself at a source and
 *     while no source is known
 */
public record Route(double distance, NodeId next) {}
