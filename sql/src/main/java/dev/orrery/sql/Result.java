package dev.orrery.sql;

import dev.orrery.api.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * A finished answer.
 *
 * @param warnings a line for each thing that was left out or looks like a mistake
 * @param settling whether some hosts of a standing query have yet to use the present results of its subqueries, so that
 *     the rows are not exact. A warning then says so too
 */
public record Result(List<String> columns, List<List<Value>> rows, List<String> warnings, boolean settling) {
    public Result {
        columns = List.copyOf(columns);
        List<List<Value>> copies = new ArrayList<>(rows.size());
        for (List<Value> row : rows) {
            copies.add(List.copyOf(row));
        }
        rows = Collections.unmodifiableList(copies);
        warnings = List.copyOf(warnings);
    }
}
