package dev.orrery.protocol.zones;

import dev.orrery.protocol.fold.Acquaintance;
import dev.orrery.protocol.fold.Cells;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.support.Time;

/**
 * Keeps count of failed hosts whose names are lost. When a whole zone dies, only its row in the table above remembers how
 * many it had. The first host to return puts that number in the zone's own table, and it falls as others come back.
 *
 * <p>A remnant's head has the number as {@code members}, and as {@code width} the most hosts yet accounted for beside it.
 */
final class Remnants {
    private static final long STEADY_MILLIS = 5_000;

    private Remnants() {}

    /** Records the hosts of the row that this host joins under, when none of them could be reached. */
    static void inherit(Station station, View view, Table table) {
        Row row = table.find(table.own);
        Table inner = view.below(table);
        if (row == null || inner == null || row.version.status() == Row.Status.GONE) {
            return;
        }
        Grave grave = table.grave(table.own);
        long expiresAt = grave == null ? station.now() + station.config.forgetAfterMillis() : grave.expiresAt();
        record(station, view, inner, row.head().members() + row.head().failed(), expiresAt);
    }

    /**
     * Records the hosts that this one knew, when it has reached none. Each zone gets its own, the deepest first, so that
     * no row of this host's making counts fewer hosts than the one that it will replace.
     */
    static void recall(Station station, View view, Acquaintance known) {
        long expiresAt = station.now() + station.config.forgetAfterMillis();
        for (int i = view.tables().size() - 1; i >= 0; i--) {
            Table table = view.tables().get(i);
            if (table.scope.isNamed()) {
                record(station, view, table, known.hostsIn(table.scope.path), expiresAt);
            }
        }
    }

    /** Records that a table's scope had so many hosts. */
    private static void record(Station station, View view, Table inner, long hosts, long expiresAt) {
        long known = accountedFor(view, inner);
        long lost = hosts - known;
        Key key = inner.scope.remnant();
        if (lost > 0) {
            Head head = Head.ofHost(station.self).counting(lost, 0, known);
            Row remnant = Row.first(key, inner.find(key), Row.Status.FAILED, head, Cells.NONE, station);
            view.bury(inner, new Grave(remnant, expiresAt, true));
        }
    }

    /** A remnant less the hosts that have come since it was written. */
    static Row remainder(View view, Table table, Row remnant) {
        Head head = remnant.head();
        long known = Math.max(head.width(), accountedFor(view, table));
        long lost = Math.max(0, head.members() - (known - head.width()));
        return remnant.buried(Row.Status.FAILED, head.counting(lost, 0, known), remnant.stamp);
    }

    /**
     * Writes the remainder down where this host is the hub, so that hosts which later leave do not raise it again. It
     * waits for a steady count, since a row from before the failure may yet be evicted. Returns when to call again.
     */
    static long settle(Station station, View view, Spreader spreader) {
        long due = Time.NEVER;
        for (Table table : view.tables()) {
            Grave grave = table.graves().isEmpty() ? null : table.grave(table.scope.remnant());
            if (grave == null || !grave.isShared() || !view.isHub(table)) {
                continue;
            }
            Head rest = remainder(view, table, grave.row()).head();
            if (station.time.since(table.recountedAt) < STEADY_MILLIS) {
                due = Math.min(due, table.recountedAt + STEADY_MILLIS);
            } else if (!rest.equals(grave.row().head())) {
                Row.Status status = rest.members() > 0 ? Row.Status.FAILED : Row.Status.GONE;
                Row row = Row.first(grave.row().key(), grave.row(), status, rest, Cells.NONE, station);
                view.bury(table, new Grave(row, grave.expiresAt(), true));
                spreader.originate(table, row, 0);
            }
        }
        return due;
    }

    /**
     * How many hosts, live and failed, a row that was read earlier stands for now. If it has shrunk since, they left,
     * unless a remnant shows that hosts were lost track of.
     */
    static long hostsOf(View view, Row earlier) {
        Row held = view.find(earlier.key());
        long before = earlier.head().members() + earlier.head().failed();
        long now = held == null ? before : held.head().members() + held.head().failed();
        boolean lostTrack = now < before
                && view.tables().stream()
                        .flatMap(table -> table.failed().stream())
                        .anyMatch(row -> row.key().kind == Key.Kind.REMNANT);
        return lostTrack ? before : now;
    }

    private static long accountedFor(View view, Table table) {
        long live = view.branches(table).stream()
                .mapToLong(branch -> branch.head().members() + branch.head().failed())
                .sum();
        return live
                + table.failed().stream()
                        .filter(row -> row.key().kind != Key.Kind.REMNANT)
                        .mapToLong(Row::casualties)
                        .sum();
    }
}
