package dev.orrery.sql.plan;

import java.util.BitSet;

/** A planned SELECT: what it reads, and the parts that {@link States} drives. */
final class Plan {
    final Layout layout;
    final Lifter lifter;
    final Groups groups;
    final Finisher finisher;

    /** The numbers of the tables that lifting reads, and that finishing does. */
    final BitSet liftTables;

    final BitSet finishTables;

    /** What its state holds, in words. */
    final String holds;

    Plan(
            Layout layout,
            Lifter lifter,
            Groups groups,
            Finisher finisher,
            BitSet liftTables,
            BitSet finishTables,
            String holds) {
        this.layout = layout;
        this.lifter = lifter;
        this.groups = groups;
        this.finisher = finisher;
        this.liftTables = liftTables;
        this.finishTables = finishTables;
        this.holds = holds;
    }

    /** The numbers of all the tables that it reads. */
    BitSet tables() {
        BitSet all = (BitSet) liftTables.clone();
        all.or(finishTables);
        return all;
    }
}
