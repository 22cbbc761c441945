package dev.orrery.protocol.overlay.zones;

import static java.util.Objects.requireNonNull;

import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.NameSketch;
import dev.orrery.protocol.overlay.PeerCache;
import dev.orrery.protocol.transport.Address;
import java.util.List;
import java.util.function.BinaryOperator;

/**
 * Keeps count of failed hosts that have no row of their own. When a whole zone dies, only its row in the table above,
 * and the disks of its hosts, remember who was in it. A host that then starts in the zone lists them in one tombstone in
 * the zone's own table, the <i>lost row</i>. Each stops counting when a host of its name is seen, so a new host hides
 * none of them.
 *
 * <p>A lost row's head has the number of lost hosts as {@code members}. If that is more than its sketch lists, {@code
 * width} is how many hosts the table should have, and the number also falls as the table fills up.
 */
record LostHosts(NodeContext context, ZoneTiming timing, View view, Dissemination dissemination) {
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

        for (int i = view.tables().size() - 1; i >= 0; i--) {
            Table table = view.tables().get(i);
            if (table.scope.isNamed()) {
                NameSketch names = known.namesIn(table.scope.path).unknownTo(NameSketch.of(known.name(), 0));
                for (Table upper : view.above(table)) {
                    names = names.unknownTo(view.summary(upper).names().onlyDeparted());
                }
                long hosts = known.hostsIn(table.scope.path);
                boolean sampled = hosts > known.namesIn(table.scope.path).listed();
                int absent = unknown(view, table, names).listed();
                boolean byCount = alone ? hosts > accountedFor(view, table) + absent : sampled && absent > 0;
                record(table, names, byCount ? hosts : 0, view.newExpiry());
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
        Tombstone tombstone = table.lost();
        Head own = Head.ofHost(context.self, context.config.failureTimeoutMillis());
        Head before = tombstone == null
                ? own.counting(0, 0, 0, NameSketch.EMPTY)
                : remainder(view, table, tombstone.row()).head();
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
            long latest = tombstone == null ? expiresAt : Math.max(expiresAt, tombstone.expiresAt());
            write(table, table.scope.lost(), status(head), head, latest);
        }
    }

    /** Keeps the hosts of a lost row that another has just replaced. Its writer may have known of others. */
    void merge(Table table, Row replaced, long expiresAt) {
        Head rest = remainder(view, table, replaced).head();
        Row current = requireNonNull(table.find(replaced.key()));
        boolean forgotten = current.isGone() && current.head().names().hasDeparted();
        long hosts = rest.width() == 0 || forgotten ? 0 : accountedFor(view, table) + rest.members();
        record(table, rest.names().unknownTo(current.head().names().onlyDeparted()), hosts, expiresAt);
    }

    /** A lost row less the hosts that have been seen since it was written. */
    static Row remainder(View view, Table table, Row lost) {
        Head head = lost.head();
        // Its hosts were certainly absent once, so each needs proof that it has come back or left.
        NameSketch names = filtered(view, table, head.names(), NameSketch::unseenBy);
        if (lost.isGone()) {
            return lost.toTombstone(Row.Status.GONE, head.counting(0, 0, 0, names), lost.stamp);
        }
        long shortfall = head.width() == 0 ? 0 : Math.min(head.members(), head.width() - accountedFor(view, table));
        Head rest = head.counting(Math.max(names.listed(), shortfall), 0, head.width(), names);
        return lost.toTombstone(status(rest), rest, lost.stamp);
    }

    /**
     * Where this host is the hub, rewrites the lost row without the hosts that have come back. Otherwise they would count
     * as lost again if they left and their tombstones expired. It waits until the table's other hosts have seen them too.
     */
    long dropReturned() {
        long dueAt = Time.NEVER;
        for (Table table : view.tables()) {
            Tombstone lost = table.lost();
            if (lost == null || lost.row().isGone() || !view.isHub(table)) {
                continue;
            }
            Head rest = remainder(view, table, lost.row()).head();
            long settledAt = view.activity(table).headsChangedAt()
                    + timing.toward(view.summary(table), context).settleMillis();
            if (context.now() < settledAt) {
                dueAt = Math.min(dueAt, settledAt);
            } else if (!rest.equals(lost.row().head())) {
                write(table, table.scope.lost(), status(rest), rest, lost.expiresAt());
            }
        }
        return dueAt;
    }

    /** Adds to a tombstone the hosts that it lacks of the rows that it has just replaced. */
    void addToTombstone(Table table, Row tombstone, List<Row> replaced, long expiresAt) {
        Head head = tombstone.head();
        NameSketch held = NameSketch.union(
                replaced.stream().map(old -> old.head().names()).toList());
        NameSketch names = head.names().plus(held.unknownTo(head.names()));
        long hosts = Math.max(
                tombstone.hosts(), replaced.stream().mapToLong(Row::hosts).sum());
        long failed = Math.max(names.listed(), names.listed() < NameSketch.SIZE ? 0 : hosts);
        long latest = Math.max(expiresAt, view.expiryOf(table, tombstone));
        write(table, tombstone.key(), Row.Status.FAILED, head.counting(0, failed, head.width(), names), latest);
    }

    /** A host that left from this address is back, but cannot be talked to. It now counts as failed. */
    void returnedUnreachable(Address address) {
        for (Table table : view.tables()) {
            for (Row row : table.dead()) {
                Head head = row.head();
                String name = head.issuer().name();
                boolean left =
                        head.issuer().address().equals(address) && head.names().hasDeparted(name);
                if (left && !row.isGone() && row.key().kind != Key.Kind.LOST) {
                    NameSketch names =
                            head.names().plus(NameSketch.of(name, head.names().nextRun(name)));
                    Head failed = head.counting(0, row.failedHosts() + 1, head.width(), names);
                    write(table, row.key(), Row.Status.FAILED, failed, view.newExpiry());
                }
            }
        }
    }

    private void write(Table table, Key key, Row.Status status, Head head, long expiresAt) {
        dissemination.publishTombstone(table, Row.tombstone(key, table.find(key), status, head, context), expiresAt);
    }

    private static Row.Status status(Head head) {
        if (head.members() > 0) {
            return Row.Status.FAILED;
        }
        return head.names().hasDeparted() ? Row.Status.LEFT : Row.Status.GONE;
    }

    /** The names that a table lacks. It goes row by row, since the whole table's sketch may be only a sample. */
    private static NameSketch unknown(View view, Table table, NameSketch names) {
        return filtered(view, table, names, NameSketch::unknownTo);
    }

    private static NameSketch filtered(View view, Table table, NameSketch names, BinaryOperator<NameSketch> byRow) {
        NameSketch rest = names;
        for (Branch branch : view.branches(table)) {
            rest = byRow.apply(rest, branch.head().names());
        }
        for (Row row : table.dead()) {
            if (row.key().kind != Key.Kind.LOST) {
                rest = byRow.apply(rest, row.head().names());
            }
        }
        return rest;
    }

    /** How many hosts the table has rows for, alive or failed. */
    private static long accountedFor(View view, Table table) {
        long live = view.branches(table).stream()
                .mapToLong(branch -> branch.head().hosts())
                .sum();
        return live
                + table.failed().stream()
                        .filter(row -> row.key().kind != Key.Kind.LOST)
                        .mapToLong(Row::failedHosts)
                        .sum();
    }
}
