package dev.orrery.protocol.zones;

import dev.orrery.protocol.fold.Cells;
import dev.orrery.protocol.fold.Station;

/**
 * Keeps count of failed hosts whose names are lost. When a whole zone dies, only its row in the table above remembers how
 * many it had. The first host to return puts that number in the zone's own table, and it falls as others come back.
 *
 * <p>A remnant's head has the number as {@code members}, and as {@code width} the most hosts yet accounted for beside it.
 */
final class Remnants {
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

    /** Records that a table's scope had so many hosts. */
    static void record(Station station, View view, Table inner, long hosts, long expiresAt) {
        long known = accountedFor(view, inner);
        long lost = hosts - known;
        Key key = inner.scope.remnant();
        if (lost > 0) {
            Head head = Head.ofHost(station.self).counting(lost, 0, known);
            Row remnant = Row.first(key, inner.find(key), Row.Status.FAILED, head, Cells.NONE, station);
            view.bury(inner, new Grave(remnant, expiresAt, true));
        }
    }

    /** Takes the hosts that have come since off each remnant that this host is the hub for. */
    static void settle(Station station, View view, Spreader spreader) {
        for (Table table : view.tables()) {
            Grave grave = table.graves().isEmpty() ? null : table.grave(table.scope.remnant());
            if (grave == null || !grave.isShared() || !view.isHub(table)) {
                continue;
            }
            Head before = grave.row().head();
            long known = accountedFor(view, table);
            if (known > before.width()) {
                long lost = Math.max(0, before.members() - (known - before.width()));
                Row.Status status = lost > 0 ? Row.Status.FAILED : Row.Status.GONE;
                Row row = Row.first(
                        grave.row().key(), grave.row(), status, before.counting(lost, 0, known), Cells.NONE, station);
                view.bury(table, new Grave(row, grave.expiresAt(), true));
                spreader.originate(table, row, 0);
            }
        }
    }

    private static long accountedFor(View view, Table table) {
        Head summary = view.summary(table);
        Row remnant = table.find(table.scope.remnant());
        return summary.members() + summary.failed() - (remnant == null ? 0 : remnant.casualties());
    }
}
