package dev.orrery.protocol.overlay.zones;

import static java.util.Objects.requireNonNull;

import dev.orrery.base.Time;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.NameSketch;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Keeps tables narrow whatever the names: the children of a wide one gather into ranges, by the next digit of their
 * hashes, and the ranges dissolve again once it has shrunk. Each range is decided by one of its own hosts, and swapped
 * for its children in a single message, so answers stay exact meanwhile.
 */
record Splitter(NodeContext context, View view, CatalogReplica replica, Dissemination dissemination) {
    static final int SPLIT_ABOVE = 64;
    private static final int DISSOLVE_AT = 32;

    /** A dissolved range's rows must fit one message. */
    private static final long MAX_DISSOLVE_BYTES = 16 << 20;

    /** Starts again from the root after each change, since that alters the chain of tables. */
    long reshape() {
        int level = 0;
        while (level < view.tables().size()) {
            Table table = view.tables().get(level);
            long width = view.summary(table).width();
            boolean changed =
                    table.own.isNamed() ? width > SPLIT_ABOVE && split(table) : width <= DISSOLVE_AT && dissolve(table);
            level = changed ? 0 : level + 1;
        }
        return Time.NEVER;
    }

    private boolean split(Table table) {
        if (table.scope.digits == Key.MAX_DIGITS) {
            return false;
        }
        Key range = table.scope.rangeOf(table.own);
        List<Branch> inside = view.branches(table).stream()
                .filter(branch -> range.covers(branch.key()))
                .toList();
        if (inside.size() < 2 || !inside.get(0).head().issuer().equals(context.self)) {
            return false;
        }
        List<Row> dead = table.dead().stream()
                .filter(row -> row.key().isNamed() && range.covers(row.key()))
                .toList();
        Head head = Head.summarize(inside, dead);
        Cells cells = new CellMerger(context, replica).fold(inside, range);
        dissemination.publish(table, Row.first(range, table.find(range), Row.Status.ALIVE, head, cells, context), 0);
        return true;
    }

    private boolean dissolve(Table table) {
        Table inner = requireNonNull(view.below(table));
        Row held = table.find(table.own);
        boolean onlyChildren = inner.own.isNamed()
                && Stream.concat(Arrays.stream(inner.live()), inner.failed().stream())
                        .allMatch(row -> row.key().isNamed());
        long bytes = Arrays.stream(inner.live())
                .mapToLong(row -> row.cells.sizeBytes())
                .sum();
        if (held == null || !view.isHub(inner) || !onlyChildren || bytes > MAX_DISSOLVE_BYTES) {
            return false;
        }
        Head head = view.summary(inner).naming(NameSketch.EMPTY);
        dissemination.publishTombstone(
                table, Row.tombstone(table.own, held, Row.Status.GONE, head, context), view.newExpiry());
        return true;
    }
}
