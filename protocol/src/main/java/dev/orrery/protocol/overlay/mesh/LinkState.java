package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.HeldStates;
import dev.orrery.protocol.overlay.StateAllowance;
import dev.orrery.protocol.transport.Address;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;

/**
 * What a host tells one neighbour about the tree. Only the differences from the last one are sent.
 *
 * @param hosts to a parent, the names in the sender's subtree; never changed once it is here
 * @param cells the standing queries' states over the hosts on the sender's side of the link
 * @param totals only to a child
 */
record LinkState(TreePosition position, NavigableSet<String> hosts, Cells cells, Totals totals) {
    static final LinkState NONE =
            new LinkState(TreePosition.NONE, Collections.emptyNavigableSet(), Cells.NONE, Totals.NONE);

    /** Without the states that this host has no room for. */
    LinkState kept(HeldStates held) {
        return new LinkState(position, hosts, held.kept(cells), totals.map(held::kept));
    }

    /** As one message to that neighbour can carry it. */
    LinkState toward(Address neighbor, NodeContext context) {
        StateAllowance allowance = StateAllowance.of(context, neighbor, cells::stream);
        if (allowance == null) {
            return this;
        }
        StateAllowance forTotals = Objects.requireNonNull(StateAllowance.of(context, neighbor, totals::cells));
        return new LinkState(
                position,
                hosts,
                cells.map((id, cell) -> allowance.fit(cell)),
                totals.map((id, cell) -> forTotals.fit(cell)));
    }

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
        CellChanges.writeAll(before.cells, cells, out);
        totals.writeChanges(before.totals, cells, out);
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
        Cells side = CellChanges.readAll(cells, in);
        return new LinkState(moved, names, side, totals.readChanges(side, in));
    }
}
