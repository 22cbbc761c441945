package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Cells;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * What a host tells one neighbour about the tree. Only the differences from the last one are sent.
 *
 * @param hosts to a parent, the names in the sender's subtree; never changed once it is here
 * @param cells the standing queries' states over the hosts on the sender's side of the link
 * @param totals to a child, the totals that it would compute with different rounding: see {@link SubtreeStates}
 */
record LinkState(TreePosition position, NavigableSet<String> hosts, Cells cells, Cells totals) {
    static final LinkState NONE =
            new LinkState(TreePosition.NONE, Collections.emptyNavigableSet(), Cells.NONE, Cells.NONE);

    LinkState at(TreePosition other) {
        return new LinkState(other, hosts, cells, totals);
    }

    @SuppressWarnings("ReferenceEquality") // A subtree's names are one object for a whole epoch.
    boolean sameAs(LinkState other) {
        return position.equals(other.position)
                && cells.hash() == other.cells.hash()
                && totals.hash() == other.totals.hash()
                && (hosts == other.hosts || hosts.equals(other.hosts));
    }

    int hash() {
        ByteWriter out = new ByteWriter();
        position.write(out);
        out.fixed64(cells.hash()).fixed64(totals.hash()).fixed32(hosts.hashCode());
        return (int) Hashes.of(out.toByteArray());
    }

    @SuppressWarnings("ReferenceEquality")
    void writeChanges(LinkState before, ByteWriter out) {
        out.bool(!position.equals(before.position));
        if (!position.equals(before.position)) {
            position.write(out);
        }
        List<String> toggled = new ArrayList<>();
        if (hosts != before.hosts) {
            hosts.stream().filter(name -> !before.hosts.contains(name)).forEach(toggled::add);
            before.hosts.stream().filter(name -> !hosts.contains(name)).forEach(toggled::add);
        }
        out.list(toggled, (name, to) -> to.text(name));
        writeChanges(before.cells, cells, out);
        writeChanges(before.totals, totals, out);
    }

    LinkState readChanges(ByteReader in) {
        TreePosition moved = in.bool() ? TreePosition.read(in) : position;
        List<String> toggled = in.list(Names::readHost);
        NavigableSet<String> names = toggled.isEmpty() ? hosts : new TreeSet<>(hosts);
        for (String name : toggled) {
            if (!names.remove(name)) {
                names.add(name);
            }
        }
        if (names.size() > MemberList.MAX_ENTRIES) {
            throw new MalformedException("a subtree has more than " + MemberList.MAX_ENTRIES + " hosts");
        }
        return new LinkState(moved, names, readChanges(cells, in), readChanges(totals, in));
    }

    private static void writeChanges(Cells before, Cells after, ByteWriter out) {
        List<Long> changed = new ArrayList<>();
        after.forEachDifference(before, changed::add);
        out.list(changed, (id, to) -> {
            Cell cell = after.get(id);
            to.fixed64(id).bool(cell != null);
            if (cell != null) {
                cell.write(to);
            }
        });
    }

    private static Cells readChanges(Cells before, ByteReader in) {
        int changes = in.count();
        if (changes == 0) {
            return before;
        }
        NavigableMap<Long, Cell> cells = before.toMap();
        for (int i = 0; i < changes; i++) {
            long id = in.fixed64();
            if (in.bool()) {
                cells.put(id, Cell.read(in));
            } else {
                cells.remove(id);
            }
        }
        if (cells.size() > Catalog.MAX_CELLS) {
            throw new MalformedException("a link has more states than there can be queries");
        }
        return Cells.of(cells);
    }
}
