package dev.orrery.sql;

/** A query's partial answer over some hosts. It is immutable, and means something only to the query that made it. */
public interface State {
    /** The evaluation steps that lifting spent on this state; 0 if it was merged or decoded. */
    long work();
}
