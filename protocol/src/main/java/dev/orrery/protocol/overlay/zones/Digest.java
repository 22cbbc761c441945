package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The versions that a host holds in some of its tables.
 *
 * @param depths the depths of those tables' scopes
 * @param entries by lineage
 */
record Digest(List<Integer> depths, Map<Long, Entry> entries) {
    record Entry(long counter, int check) {}

    /** A request for a row, with the counter that is held of it, or 0 for none. */
    record Want(long lineage, long counter) {
        void write(ByteWriter out) {
            out.fixed64(lineage).varint(counter);
        }

        static Want read(ByteReader in) {
            return new Want(in.fixed64(), Row.number(in));
        }
    }

    /** @param complete false if some were left out */
    record Lacking(List<Update> updates, boolean complete) {
        Lacking without(Predicate<Update> withheld) {
            List<Update> rest = updates.stream().filter(withheld.negate()).toList();
            return new Lacking(rest, complete && rest.size() == updates.size());
        }
    }

    static Digest of(List<Table> tables) {
        Map<Long, Entry> entries = new LinkedHashMap<>();
        for (Table table : tables) {
            table.sharedRows().forEach(row -> entries.put(row.lineage, new Entry(row.version.counter(), row.check())));
        }
        return new Digest(tables.stream().map(table -> table.scope.depth).toList(), entries);
    }

    /** The first updates, up to and including the one that passes the size. */
    static List<Update> fitting(List<Update> updates, long maxBytes) {
        long bytes = 0;
        int count = 0;
        while (count < updates.size() && bytes <= maxBytes) {
            bytes += updates.get(count++).sizeBytes();
        }
        return updates.subList(0, count);
    }

    /** What the host that sent this digest lacks of the given tables. */
    Lacking lacking(View view, List<Table> tables) {
        List<Update> updates = new ArrayList<>();
        for (Table table : tables) {
            for (Row row : table.sharedRows()) {
                Entry theirs = entries.get(row.lineage);
                if (theirs == null || theirs.counter < row.version.counter()) {
                    updates.add(view.update(table, row, theirs == null ? 0 : theirs.counter));
                } else if (theirs.counter == row.version.counter() && theirs.check != row.check()) {
                    updates.add(view.update(table, row, 0));
                }
            }
        }
        List<Update> fitting = fitting(updates, GossipSender.REPLY_BYTES);
        return new Lacking(fitting, fitting.size() == updates.size());
    }

    /** What this host lacks of the digest. */
    List<Want> wants(View view) {
        Map<Long, Row> held = new HashMap<>();
        view.tables().forEach(table -> table.sharedRows().forEach(row -> held.put(row.lineage, row)));
        List<Want> wants = new ArrayList<>();
        entries.forEach((lineage, theirs) -> {
            Row row = held.get(lineage);
            long counter = row == null ? 0 : row.version.counter();
            if (counter < theirs.counter) {
                wants.add(new Want(lineage, counter));
            } else if (row != null && counter == theirs.counter && row.check() != theirs.check) {
                wants.add(new Want(lineage, 0));
            }
        });
        return wants;
    }

    void write(ByteWriter out) {
        out.list(depths, (depth, to) -> to.varint(depth)).varint(entries.size());
        entries.forEach(
                (lineage, entry) -> out.fixed64(lineage).varint(entry.counter).varint(entry.check));
    }

    static Digest read(ByteReader in) {
        List<Integer> depths = in.list(from -> from.upTo(Short.MAX_VALUE));
        Map<Long, Entry> entries = new LinkedHashMap<>();
        for (int left = in.count(); left > 0; left--) {
            entries.put(in.fixed64(), new Entry(Row.number(in), in.upTo(Short.MAX_VALUE)));
        }
        return new Digest(depths, entries);
    }
}
