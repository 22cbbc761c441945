package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import java.util.BitSet;
import java.util.List;
import java.util.Set;

/**
 * A subquery that depends on the outer row and reads no hosts. Its input is small, so it is simply run again for each
 * outer row. The planner calls it a routine.
 */
public interface CorrelatedSubquery {
    /** The numbers of the tables that it reads. */
    BitSet tables();

    /**
     * Its rows, in a context that holds the outer row's values as arguments.
     *
     * @throws SqlException if it passes a limit
     */
    List<Value[]> run(Context context, Set<String> warnings);
}
