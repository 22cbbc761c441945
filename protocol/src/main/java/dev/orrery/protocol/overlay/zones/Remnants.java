package dev.orrery.protocol.overlay.zones;

import static java.util.Objects.requireNonNull;

import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.NameSketch;
import dev.orrery.protocol.overlay.PeerCache;

/**
 * Keeps count of failed hosts that no table has a row for. When a whole zone dies, only its row in the table above, and
 * the disks of its hosts, remember whom it had. A host that then starts in the zone puts them in the zone's own table as
 * one tombstone, the remnant. Each stops counting when a host of its name is seen, so a new host hides none of them.
 *
 * <p>A remnant's head has the number lost as {@code members}. If that is more than its sketch lists, {@code width} is
 * how many hosts the table should have, and the number also falls as the table fills up.
 */
final class Remnants {
    /** By then every host of the table has seen those that came back. */
    private static final long STEADY_MILLIS = 5_000;

    private final NodeContext context;
    private final View view;
    private final Dissemination dissemination;

    Remnants(NodeContext context, View view, Dissemination dissemination) {
        this.context = context;
        this.view = view;
        this.dissemination = dissemination;
    }

    /** Records the hosts of an earlier row for this host's own branch that the table below does not know. */
    void inherit(Table table, Row earlier, long expiresAt) {
        Table inner = view.below(table);
        if (inner != null) {
            record(inner, earlier.head().names(), earlier.hosts(), expiresAt);
        }
    }

    /**
     * Records the hosts that this one knew before it restarted, and that its tables do not. Each zone gets its own, the
     * deepest first.
     *
     * @param alone whether it has reached nobody. If it has, a smaller count may only mean that hosts have left
     */
    void recall(PeerCache known, boolean alone) {
        long expiresAt = context.now() + context.config.forgetAfterMillis();
        for (int i = view.tables().size() - 1; i >= 0; i--) {
            Table table = view.tables().get(i);
            if (table.scope.isNamed()) {
                NameSketch names = known.namesIn(table.scope.path).unknownTo(NameSketch.of(known.name(), 0));
                for (Table upper : view.tables().subList(0, i)) {
                    names = names.unknownTo(view.summary(upper).names().onlyDeparted());
                }
                long hosts = known.hostsIn(table.scope.path);
                boolean sampled = hosts > known.namesIn(table.scope.path).listed();
                record(
                        table,
                        names,
                        sampled && (alone || unknown(view, table, names).listed() > 0) ? hosts : 0,
                        expiresAt);
            }
        }
    }

    /** Records the hosts of a range's row for which no rows came when it was dissolved. */
    void keepAfterDissolving(Tombstone range) {
        Table table = view.tableFor(range.row().key());
        if (table != null) {
            record(table, range.row().head().names(), 0, range.expiresAt());
        }
    }

    /** Records that a table's scope had these hosts, of which the sketch may be only a sample. */
    private void record(Table table, NameSketch names, long hosts, long expiresAt) {
        Tombstone grave = table.remnant();
        Head own = Head.ofHost(context.self);
        Head before = grave == null
                ? own.counting(0, 0, 0, NameSketch.EMPTY)
                : remainder(view, table, grave.row()).head();
        NameSketch held = before.names();
        NameSketch unknown = unknown(view, table, names);
        NameSketch kept = held.unknownTo(unknown.onlyDeparted());
        NameSketch added = unknown.unknownTo(kept);
        NameSketch all = kept.plus(added);
        long known = accountedFor(view, table);
        long width = Math.max(before.width(), hosts > names.listed() ? hosts : 0);
        long shortfall = hosts > names.listed() ? hosts - known : 0;
        long lost = Math.max(all.listed(), Math.max(shortfall, before.members()));
        if (!all.equals(held) || shortfall > before.members()) {
            Head head = own.counting(lost, 0, width, all);
            write(table, head, grave == null ? expiresAt : Math.max(expiresAt, grave.expiresAt()));
        }
    }

    /** Keeps the hosts of a remnant that another has just replaced. Its writer may have known of others. */
    void merge(Table table, Row replaced, long expiresAt) {
        Head rest = remainder(view, table, replaced).head();
        Row current = requireNonNull(table.find(replaced.key()));
        boolean forgotten = current.isGone() && current.head().names().hasDeparted();
        long hosts = rest.width() == 0 || forgotten ? 0 : accountedFor(view, table) + rest.members();
        record(table, rest.names().unknownTo(current.head().names().onlyDeparted()), hosts, expiresAt);
    }

    /** A remnant less the hosts that have been seen since it was written. */
    static Row remainder(View view, Table table, Row remnant) {
        Head head = remnant.head();
        NameSketch names = unknown(view, table, head.names());
        if (remnant.isGone()) {
            return remnant.buried(Row.Status.GONE, head.counting(0, 0, 0, names), remnant.stamp);
        }
        long shortfall = head.width() == 0 ? 0 : Math.min(head.members(), head.width() - accountedFor(view, table));
        Head rest = head.counting(Math.max(names.listed(), shortfall), 0, head.width(), names);
        return remnant.buried(status(rest), rest, remnant.stamp);
    }

    /**
     * Writes the remainder down where this host is the hub, so that it stays low when the tombstones of hosts that came
     * back and left have expired. Returns when to call again.
     */
    long settle() {
        long due = Time.NEVER;
        for (Table table : view.tables()) {
            Tombstone grave = table.remnant();
            if (grave == null || grave.row().isGone() || !view.isHub(table)) {
                continue;
            }
            Head rest = remainder(view, table, grave.row()).head();
            if (context.time.since(table.recountedAt) < STEADY_MILLIS) {
                due = Math.min(due, table.recountedAt + STEADY_MILLIS);
            } else if (!rest.equals(grave.row().head())) {
                write(table, rest, grave.expiresAt());
            }
        }
        return due;
    }

    private void write(Table table, Head head, long expiresAt) {
        Key key = table.scope.remnant();
        Row row = Row.first(key, table.find(key), status(head), head, Cells.NONE, context);
        view.bury(table, new Tombstone(row, expiresAt, true));
        dissemination.originate(table, row, 0);
    }

    private static Row.Status status(Head head) {
        if (head.members() > 0) {
            return Row.Status.FAILED;
        }
        return head.names().hasDeparted() ? Row.Status.LEFT : Row.Status.GONE;
    }

    /** Row by row, since each lists all of its hosts where a sketch of the whole table would only sample them. */
    private static NameSketch unknown(View view, Table table, NameSketch names) {
        NameSketch rest = names;
        for (Branch branch : view.branches(table)) {
            rest = rest.unknownTo(branch.head().names());
        }
        for (Row row : table.tombstones()) {
            rest = row.key().kind == Key.Kind.REMNANT
                    ? rest
                    : rest.unknownTo(row.head().names());
        }
        return rest;
    }

    private static long accountedFor(View view, Table table) {
        long live = view.branches(table).stream()
                .mapToLong(branch -> branch.head().hosts())
                .sum();
        return live
                + table.failed().stream()
                        .filter(row -> row.key().kind != Key.Kind.REMNANT)
                        .mapToLong(Row::casualties)
                        .sum();
    }
}
