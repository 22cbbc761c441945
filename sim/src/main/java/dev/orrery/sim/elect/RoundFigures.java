package dev.orrery.sim.elect;

/**
 * The figures of one round.
 *
 * @param up the nodes that are running
 * @param leaders those that name themselves
 * @param wrong those that do not name the best node of their component
 */
public record RoundFigures(int up, int leaders, int wrong) {}
