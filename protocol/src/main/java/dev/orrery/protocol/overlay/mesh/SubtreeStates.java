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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The standing queries' states at one host of a tree. Each link of the tree splits the hosts into two sides, and each
 * end sends the other the merged state of its own side. So a change reaches every host by the shortest path in the
 * tree, and a host's answer always shows its own writes.
 *
 * <p>A sum of doubles depends on the order of merging. Where a child would round differently from its parent, the
 * parent also sends its total, keyed by the hashes of the two sides. All hosts then end with the leader's total.
 */
final class SubtreeStates {
    /** The state of no hosts. Null instead means a state that has not arrived, and any merge with it is null. */
    private static final Cell EMPTY = new Cell(0, List.of(), new byte[0]);

    private static final String SOME_HOSTS = Scope.EVERYONE.label();

    /** One query's results, and a hash of their inputs. The arrays have an element for each child. */
    private record Outcome(
            long inputs,
            @Nullable Cell up,
            @Nullable Cell total,
            @Nullable Cell[] down,
            boolean[] needsTotal) {}

    final Tree tree;

    private final NodeContext context;
    private final CatalogReplica replica;
    private List<Cells> below = List.of();
    private LinkState above = LinkState.NONE;
    private Map<Long, Outcome> outcomes = Map.of();

    SubtreeStates(NodeContext context, CatalogReplica replica, Tree tree) {
        this.context = context;
        this.replica = replica;
        this.tree = tree;
    }

    /** Takes the tree's latest states, and recomputes the queries whose inputs have changed. */
    void fold(Cells own, Function<Link, LinkState> received, boolean isComplete) {
        below = tree.children().stream()
                .map(child -> received.apply(child.link()).cells())
                .toList();
        Link parent = tree.parent();
        above = isComplete && parent != null ? received.apply(parent) : LinkState.NONE;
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
        return collect(Outcome::up);
    }

    Cells down(int child) {
        return collect(outcome -> outcome.down[child]);
    }

    Cells totals(int child) {
        NavigableMap<Long, Cell> cells = new TreeMap<>();
        outcomes.forEach((id, outcome) -> {
            if (outcome.needsTotal[child]) {
                cells.put(key(id, outcome.down[child], side(below.get(child), id)), outcome.total);
            }
        });
        return withoutEmpty(cells);
    }

    /** A query's state over the whole tree or, while it is new, over the sides that have sent theirs. */
    Folded.Part total(long queryId, Cells own) {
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
        Cell outside = tree.parent() == null ? EMPTY : side(above.cells(), id);
        long inputs = key(id, outside, own.get(id));
        for (Cells cells : below) {
            inputs = Hashes.of(inputs, hash(cells.get(id)));
        }
        Outcome last = outcomes.get(id);
        try {
            if (last != null && last.inputs == Hashes.of(inputs, hash(parentTotal(id, outside, last.up)))) {
                return last;
            }
            Query query = definition.query();
            return query.source() == Query.Source.HOSTS
                    ? compute(query, id, ownCell(context, query, side(own, id)), outside, inputs)
                    : null;
        } catch (MalformedException | SqlException e) {
            context.log.warn("fold", "cannot fold " + definition.name() + ": " + e.getMessage());
            return null;
        }
    }

    /** Merges prefixes and suffixes, so that the states for all children take time linear in their number. */
    private Outcome compute(Query query, long id, Cell own, @Nullable Cell outside, long inputs) {
        int children = below.size();
        @Nullable Cell[] from = new Cell[children + 1];
        from[children] = EMPTY;
        for (int i = children - 1; i >= 0; i--) {
            from[i] = merge(query, side(below.get(i), id), from[i + 1]);
        }
        Cell up = merge(query, own, from[0]);
        Cell parentTotal = parentTotal(id, outside, up);
        Cell total = parentTotal == null ? merge(query, outside, up) : parentTotal;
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
        return new Outcome(Hashes.of(inputs, hash(parentTotal)), up, total, down, needsTotal);
    }

    /** A system query has no cell where no host has posted a notice. */
    private static @Nullable Cell side(Cells cells, long id) {
        Cell cell = cells.get(id);
        return cell == null && SystemQuery.isSystem(id) ? EMPTY : cell;
    }

    private @Nullable Cell parentTotal(long id, @Nullable Cell outside, @Nullable Cell up) {
        return above.totals().get(key(id, outside, up));
    }

    /** A host that could not compute its state is named as missing, so that nobody waits for it. */
    static Cell ownCell(NodeContext context, Query query, @Nullable Cell computed) {
        return computed != null
                ? computed
                : new Cell(0, List.of(context.self.name()), query.encode(query.merge(List.of())));
    }

    private static @Nullable Cell merge(Query query, @Nullable Cell first, @Nullable Cell second) {
        if (first == null || second == null) {
            return null;
        }
        if (first.equals(EMPTY) || second.equals(EMPTY)) {
            return first.equals(EMPTY) ? second : first;
        }
        return new Folded().add(first, "").add(second, "").build().toCell(query, SOME_HOSTS);
    }

    private static long key(long id, @Nullable Cell outside, @Nullable Cell inside) {
        return Hashes.of(id, Hashes.of(hash(outside), hash(inside)));
    }

    private static long hash(@Nullable Cell cell) {
        return cell == null ? 0 : cell.hash();
    }

    private Cells collect(Function<Outcome, @Nullable Cell> pick) {
        NavigableMap<Long, Cell> cells = new TreeMap<>();
        outcomes.forEach((id, outcome) -> cells.compute(id, (key, none) -> pick.apply(outcome)));
        return withoutEmpty(cells);
    }

    private static Cells withoutEmpty(NavigableMap<Long, Cell> cells) {
        cells.values().removeIf(EMPTY::equals);
        return Cells.of(cells);
    }
}
