package dev.orrery.protocol.overlay.zones;

import static java.util.Objects.requireNonNull;

import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.NameSketch;
import java.util.Arrays;
import java.util.List;

/**
 * Keeps tables narrow whatever the names: the children of a wide one gather into ranges, by the next digit of their
 * hashes, and the ranges dissolve again once it has shrunk. Each range is decided by one of its own hosts, and swapped
 * for its children in a single message, so answers stay exact meanwhile.
 */
final class Splitter {
    static final int SPLIT_ABOVE = 64;
    private static final int DISSOLVE_AT = 32;

    /** A dissolved range's rows must fit one message. */
    private static final long MAX_DISSOLVE_BYTES = 16 << 20;

    private final NodeContext context;
    private final View view;
    private final CatalogReplica replica;
    private final Dissemination dissemination;

    Splitter(NodeContext context, View view, CatalogReplica replica, Dissemination dissemination) {
        this.context = context;
        this.view = view;
        this.replica = replica;
        this.dissemination = dissemination;
    }

    void poll() {
        for (long seenShape = -1; view.shape() != seenShape; ) {
            seenShape = view.shape();
            for (int i = 0; i < view.tables().size(); i++) {
                Table table = view.tables().get(i);
                long width = view.summary(table).width();
                if (table.own.isNamed() && width > SPLIT_ABOVE && table.scope.digits < Key.MAX_DIGITS) {
                    split(table);
                } else if (!table.own.isNamed() && width <= DISSOLVE_AT) {
                    dissolve(table, requireNonNull(view.below(table)));
                }
            }
        }
    }

    private void split(Table table) {
        Key range = table.scope.rangeOf(table.own);
        List<Branch> inside = view.branches(table).stream()
                .filter(branch -> range.covers(branch.key()))
                .toList();
        if (inside.size() < 2 || !inside.get(0).head().issuer().equals(context.self)) {
            return;
        }
        List<Row> buried = table.tombstones().stream()
                .filter(row -> row.key().isNamed() && range.covers(row.key()))
                .toList();
        Row row = Row.first(
                range,
                table.find(range),
                Row.Status.ALIVE,
                Head.summarize(inside, buried),
                Issuer.fold(inside, range, replica.catalog(), context.log),
                context);
        view.put(table, row);
        dissemination.originate(table, row, 0);
    }

    private void dissolve(Table table, Table inner) {
        Row held = table.find(table.own);
        boolean onlyChildren = inner.own.isNamed()
                && Arrays.stream(inner.live()).allMatch(row -> row.key().isNamed())
                && inner.failed().stream().allMatch(row -> row.key().isNamed());
        long bytes = Arrays.stream(inner.live())
                .mapToLong(row -> row.cells.sizeBytes())
                .sum();
        if (held != null && view.isHub(inner) && onlyChildren && bytes <= MAX_DISSOLVE_BYTES) {
            Row row = Row.first(
                    table.own,
                    held,
                    Row.Status.GONE,
                    view.summary(inner).naming(NameSketch.EMPTY),
                    Cells.NONE,
                    context);
            view.bury(table, new Tombstone(row, context.now() + context.config.forgetAfterMillis(), true));
            dissemination.originate(table, row, 0);
        }
    }
}
