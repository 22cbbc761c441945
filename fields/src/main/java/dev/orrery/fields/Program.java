package dev.orrery.fields;

/**
 * What every node does in a round. A program keeps no state of its own: one object serves many nodes and threads, and
 * what it must remember goes through the {@link Round}.
 *
 * @param <R> a node's result
 */
@FunctionalInterface
public interface Program<R> {
    R run(Round round);
}
