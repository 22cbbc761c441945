package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.SqlException;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.catalog.SystemQuery;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Folded;
import dev.orrery.protocol.overlay.Scope;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The standing queries' states at one host of a tree. Each link of the tree parts the hosts in two, and each end sends the
 * other the state of its own side: up the tree that is the C block, and down it G, less the part that the child has
 * itself. So a change reaches every host by the tree's shortest way, and a host's answer always shows its own writes.
 *
 * <p>Doubles depend on the order of merging. Where a child would come to other bits than its parent has, the parent sends
 * its total too, under a key made of the two sides that it stands for. All hosts then end with the leader's.
 */
final class SubtreeStates {
    /** The state of no hosts. Null, by contrast, is a state that has not arrived, and makes null whatever includes it. */
    private static final Cell NOBODY = new Cell(0, List.of(), new byte[0]);

    private static final String SOME_HOSTS = Scope.EVERYONE.label();

    /** One query's results. The arrays go by child. */
    private record Outcome(
            long inputs,
            @Nullable Cell up,
            @Nullable Cell total,
            @Nullable Cell[] down,
            boolean[] needsTotal) {}

    private final NodeContext context;
    private final CatalogReplica replica;
    private final Tree tree;
    private final List<Cells> below = new ArrayList<>();
    private LinkState above = LinkState.NONE;
    private Map<Long, Outcome> outcomes = Map.of();

    SubtreeStates(NodeContext context, CatalogReplica replica, Tree tree) {
        this.context = context;
        this.replica = replica;
        this.tree = tree;
    }

    /** Takes what the tree's links now say. Until it is next called, the other hosts' states stay as they are. */
    void listen(boolean toParent) {
        below.clear();
        tree.children().forEach(child -> below.add(child.link().heard.cells()));
        Link parent = tree.parent();
        above = toParent && parent != null ? parent.heard : LinkState.NONE;
    }

    /** Works out again the queries whose inputs have changed. */
    void fold(Cells own) {
        Map<Long, Outcome> latest = new LinkedHashMap<>();
        for (Definition definition : replica.catalog().active()) {
            Outcome outcome = outcome(definition, own);
            if (outcome != null) {
                latest.put(definition.queryId(), outcome);
            }
        }
        outcomes = latest;
    }

    /** What a child last said of its subtree. */
    Cells below(int child) {
        return below.get(child);
    }

    Cells up() {
        return collect((id, outcome, cells) -> cells.compute(id, (key, none) -> outcome.up));
    }

    Cells down(int child) {
        return collect((id, outcome, cells) -> cells.compute(id, (key, none) -> outcome.down[child]));
    }

    Cells totals(int child) {
        return collect((id, outcome, cells) -> {
            if (outcome.needsTotal[child]) {
                cells.put(key(id, outcome.down[child], side(below.get(child), id)), outcome.total);
            }
        });
    }

    /** A query's state over the whole tree or, while it is new, over the sides that have sent theirs. */
    Folded.Part whole(long queryId, Cells own) {
        Definition definition = replica.catalog().active(queryId);
        Outcome outcome = definition == null ? null : outcome(definition, own);
        if (outcome != null && outcome.total != null) {
            return outcome.total;
        }
        Folded folded = new Folded().add(own.get(queryId), context.self.name());
        below.forEach(cells -> folded.add(cells.get(queryId), SOME_HOSTS));
        if (tree.parent() != null) {
            folded.add(above.cells().get(queryId), SOME_HOSTS);
        }
        return folded.build();
    }

    private @Nullable Outcome outcome(Definition definition, Cells own) {
        long id = definition.queryId();
        Cell outside = tree.parent() == null ? NOBODY : side(above.cells(), id);
        long inputs = key(id, outside, own.get(id));
        for (Cells cells : below) {
            inputs = Hashes.of(inputs, hash(cells.get(id)));
        }
        Outcome last = outcomes.get(id);
        try {
            if (last != null && last.inputs == Hashes.of(inputs, hash(given(id, outside, last.up)))) {
                return last;
            }
            Query query = definition.query();
            return query.source() == Query.Source.HOSTS
                    ? work(query, id, ownCell(context, query, side(own, id)), outside, inputs)
                    : null;
        } catch (MalformedException | SqlException e) {
            context.log.warn("fold", "cannot fold " + definition.name() + ": " + e.getMessage());
            return null;
        }
    }

    /** Running merges from both ends give every child the rest in time linear in their number. */
    private Outcome work(Query query, long id, Cell own, @Nullable Cell outside, long inputs) {
        int children = below.size();
        @Nullable Cell[] from = new Cell[children + 1];
        from[children] = NOBODY;
        for (int i = children - 1; i >= 0; i--) {
            from[i] = merge(query, side(below.get(i), id), from[i + 1]);
        }
        Cell up = merge(query, own, from[0]);
        Cell given = given(id, outside, up);
        Cell total = given == null ? merge(query, outside, up) : given;
        @Nullable Cell[] down = new Cell[children];
        boolean[] needsTotal = new boolean[children];
        Cell before = outside;
        Cell previous = own;
        for (int i = 0; i < children; i++) {
            before = merge(query, before, previous);
            previous = side(below.get(i), id);
            down[i] = merge(query, before, from[i + 1]);
            needsTotal[i] = total != null && hash(merge(query, down[i], previous)) != total.hash();
        }
        return new Outcome(Hashes.of(inputs, hash(given)), up, total, down, needsTotal);
    }

    /** A board has no cell where nobody has posted. */
    private static @Nullable Cell side(Cells cells, long id) {
        Cell cell = cells.get(id);
        return cell == null && SystemQuery.isBoard(id) ? NOBODY : cell;
    }

    private @Nullable Cell given(long id, @Nullable Cell outside, @Nullable Cell up) {
        return above.totals().get(key(id, outside, up));
    }

    /** A host that could not lift its state says so, and holds nobody up. */
    static Cell ownCell(NodeContext context, Query query, @Nullable Cell lifted) {
        return lifted != null
                ? lifted
                : new Cell(0, List.of(context.self.name()), query.encode(query.merge(List.of())));
    }

    private static @Nullable Cell merge(Query query, @Nullable Cell first, @Nullable Cell second) {
        if (first == null || second == null) {
            return null;
        }
        if (first.equals(NOBODY) || second.equals(NOBODY)) {
            return first.equals(NOBODY) ? second : first;
        }
        return new Folded().add(first, "").add(second, "").build().toCell(query, SOME_HOSTS);
    }

    private static long key(long id, @Nullable Cell outside, @Nullable Cell inside) {
        return Hashes.of(id, Hashes.of(hash(outside), hash(inside)));
    }

    private static long hash(@Nullable Cell cell) {
        return cell == null ? 0 : cell.hash();
    }

    private interface Picker {
        void pick(long id, Outcome outcome, NavigableMap<Long, Cell> into);
    }

    private Cells collect(Picker picker) {
        NavigableMap<Long, Cell> cells = new TreeMap<>();
        outcomes.forEach((id, outcome) -> picker.pick(id, outcome, cells));
        cells.values().removeIf(NOBODY::equals);
        return Cells.of(cells);
    }
}
