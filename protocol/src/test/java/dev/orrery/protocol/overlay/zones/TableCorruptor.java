package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.base.Time;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.transport.Address;
import java.util.List;
import java.util.NavigableMap;
import java.util.random.RandomGenerator;

/** Damages a running node's tables, as a flipped bit or a bug might. It is in this package to reach them. */
public final class TableCorruptor {
    private TableCorruptor() {}

    public static void corrupt(Node node, Address someAddress, RandomGenerator random) {
        if (!(field(node, "overlay") instanceof ZoneOverlay overlay)) {
            return;
        }
        View view = (View) field(overlay, "view");
        Table table = view.tables().get(random.nextInt(view.tables().size()));
        if (table.live().length == 0) {
            return;
        }
        Row victim = table.live()[random.nextInt(table.live().length)];
        Row.Version version = victim.version;
        Head head = victim.head();
        long later = random.nextLong(1L << 40);
        switch (random.nextInt(6)) {
            case 0 -> overwrite(view, table, row(victim.key(), version, head, scrambled(victim.cells, random)));
            case 1 ->
                overwrite(
                        view,
                        table,
                        row(victim.key(), version.at(later), head.counting(99, 9, 1, head.names()), Cells.NONE));
            case 2 -> {
                Row.Version usurper = new Row.Version(later, random.nextLong(), Row.Status.ALIVE, 1);
                overwrite(view, table, row(victim.key(), usurper, head, scrambled(victim.cells, random)));
            }
            case 3 -> view.put(table, new Tombstone(victim.toTombstone(Row.Status.FAILED, head, 0), Time.NEVER, true));
            case 4 -> view.put(table, new Tombstone(victim.toTombstone(Row.Status.GONE, head, 0), Time.NEVER, true));
            default -> {
                String ghost = Names.child(table.scope.path, "ghost" + random.nextInt(100));
                Key key = random.nextBoolean() ? Key.host(ghost) : Key.zone(ghost);
                if (table.equals(view.tableFor(key)) && table.rangeOver(key) == null) {
                    overwrite(
                            view,
                            table,
                            row(
                                    key,
                                    version,
                                    Head.ofHost(
                                            new Contact(ghost, someAddress), NodeConfig.DEFAULT_FAILURE_TIMEOUT_MILLIS),
                                    victim.cells));
                }
            }
        }
    }

    /** Damage can lower a version, which the view asserts that the protocol never does. */
    private static void overwrite(View view, Table table, Row row) {
        Row held = table.find(row.key());
        if (held != null && Row.Version.ORDER.compare(row.version, held.version) < 0) {
            table.remove(row.key());
        }
        view.put(table, row);
    }

    public static Cells scrambled(Cells cells, RandomGenerator random) {
        NavigableMap<Long, Cell> map = cells.toMap();
        map.replaceAll((id, cell) -> {
            byte[] state = new byte[random.nextInt(12)];
            random.nextBytes(state);
            return new Cell(random.nextInt(50), List.of(), state);
        });
        return Cells.of(map);
    }

    static Row row(Key key, Row.Version version, Head head, Cells cells) {
        ByteWriter out = new ByteWriter();
        key.write(out);
        out.varint(version.term())
                .fixed64(version.issuer())
                .varint(version.status().number)
                .varint(version.counter())
                .varint(0);
        head.write(out);
        cells.write(out);
        return Row.read(new ByteReader(out.varint(0).toByteArray()));
    }

    public static Object field(Object owner, String name) {
        try {
            var field = owner.getClass().getDeclaredField(name);
            field.setAccessible(true);
            return field.get(owner);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(name, e);
        }
    }
}
