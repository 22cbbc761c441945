package dev.orrery.sql.plan;

import dev.orrery.sql.eval.Eval;
import java.util.BitSet;
import java.util.List;

/** A planned SELECT: what it reads, and the parts that {@link States} drives. */
final class Plan {
    /** The numbers of the tables that are read: by lifting, as they are or through thresholds, and by finishing. */
    record Reads(BitSet pinned, BitSet compared, BitSet finishing) {
        BitSet lifting() {
            return union(pinned, compared);
        }

        BitSet all() {
            return union(lifting(), finishing);
        }

        private static BitSet union(BitSet one, BitSet other) {
            BitSet both = (BitSet) one.clone();
            both.or(other);
            return both;
        }
    }

    final Layout layout;
    final Lifter lifter;
    final Groups groups;
    final Finisher finisher;
    final Reads reads;
    final List<Eval> thresholds;

    /** What its state holds, in words. */
    final String holds;

    Plan(
            Layout layout,
            Lifter lifter,
            Groups groups,
            Finisher finisher,
            Reads reads,
            List<Eval> thresholds,
            String holds) {
        this.layout = layout;
        this.lifter = lifter;
        this.groups = groups;
        this.finisher = finisher;
        this.reads = reads;
        this.thresholds = thresholds;
        this.holds = holds;
    }
}
