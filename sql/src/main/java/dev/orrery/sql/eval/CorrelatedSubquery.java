package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import java.util.BitSet;
import java.util.List;
import java.util.Set;

/** A subquery that reads no hosts and depends on the outer row. It is small, so it is simply run for each such row. */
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
