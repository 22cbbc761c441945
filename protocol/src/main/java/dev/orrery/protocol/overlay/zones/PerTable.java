package dev.orrery.protocol.overlay.zones;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One class's state for each of a {@link View}'s tables. A value is made at its first use, and goes with its table. */
final class PerTable<T> {
    private final List<Table> tables;
    private final Function<Table, T> initial;
    private final boolean followsOwnRow;
    private final List<@Nullable T> values;

    /** @param followsOwnRow whether a value moves with this host's own row when a split moves that row to a new table */
    PerTable(View view, boolean followsOwnRow, Function<Table, T> initial) {
        this.tables = view.tables();
        this.initial = initial;
        this.followsOwnRow = followsOwnRow;
        this.values = new ArrayList<>(Collections.nCopies(tables.size(), null));
        view.attach(this);
    }

    T get(Table table) {
        T value = values.get(tables.indexOf(table));
        if (value == null) {
            value = initial.apply(table);
            set(table, value);
        }
        return value;
    }

    /** Null has the value made again. */
    void set(Table table, @Nullable T value) {
        values.set(tables.indexOf(table), value);
    }

    void tableAdded(int level) {
        values.add(followsOwnRow ? level - 1 : level, null);
    }

    void tableRemoved(int level) {
        values.remove(followsOwnRow ? level - 1 : level);
    }

    void tablesReplaced() {
        values.clear();
        tables.forEach(table -> values.add(null));
    }
}
