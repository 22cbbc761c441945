package dev.orrery.sql;

/**
 * A query's partial answer over some hosts. A host makes its own state ("lifts" its row), states merge, and the merged
 * state is finished into rows. A state is immutable, and is meaningful only to the query that made it.
 */
public interface State {
    /** The evaluation steps that lifting spent on this state; 0 if it was merged or decoded. */
    long work();
}
