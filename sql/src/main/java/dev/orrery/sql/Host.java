package dev.orrery.sql;

import dev.orrery.api.Value;
import java.util.Collection;

/** One row of the table that a query reads: a host, or in {@code FROM children} a child of the zone. */
public interface Host {
    /** The column's value, or {@link Value#NULL} if this row lacks it. {@code name} and {@code zone} are columns too. */
    Value get(String lowerCaseColumn);

    /** The columns that this row has, in lower case and in any order. Only {@code SELECT *} asks. */
    Collection<String> columns();
}
