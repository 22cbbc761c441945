package dev.orrery.protocol.overlay.mesh;

import static dev.orrery.protocol.overlay.mesh.SideMerges.EMPTY;
import static dev.orrery.protocol.overlay.mesh.SideMerges.SOME_HOSTS;

import dev.orrery.api.OrreryException;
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
import dev.orrery.protocol.overlay.HeldStates;
import dev.orrery.protocol.overlay.Reasons;
import dev.orrery.protocol.overlay.mesh.SideMerges.Role;
import dev.orrery.protocol.overlay.mesh.Totals.Total;
import dev.orrery.sql.plan.Query;
import java.util.Arrays;
import java.util.HashMap;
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
    /** Above this size, a child that once needed the total keeps being sent it, as patches. */
    private static final int PATCHED_TOTAL_BYTES = 1024;

    /** One query's results, and a hash of their inputs. The arrays have an element for each child. */
    private record Outcome(
            long inputs,
            boolean refused,
            @Nullable Cell up,
            @Nullable Cell total,
            @Nullable Cell[] down,
            @Nullable Total[] totals) {}

    final Tree tree;

    private final NodeContext context;
    private final CatalogReplica replica;
    private final HeldStates held;
    private final Map<Long, SideMerges> merges;
    private List<Cells> below = List.of();
    private LinkState above = LinkState.NONE;
    private Map<Long, Outcome> outcomes = Map.of();

    /** @param previous for the tree before this one */
    SubtreeStates(
            NodeContext context, CatalogReplica replica, HeldStates held, Tree tree, @Nullable SubtreeStates previous) {
        this.merges = previous == null ? new HashMap<>(2) : previous.merges;
        this.context = context;
        this.replica = replica;
        this.held = held;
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
        merges.keySet().retainAll(latest.keySet());
    }

    /** Has the next fold try the queries that this host could not merge. */
    void retryRefused() {
        outcomes = new LinkedHashMap<>(outcomes);
        outcomes.values().removeIf(Outcome::refused);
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

    /** A child does without a total that there is no room for. */
    Totals totals(int child) {
        NavigableMap<Long, Total> totals = new TreeMap<>();
        long room = Cells.MAX_BYTES;
        for (Map.Entry<Long, Outcome> entry : outcomes.entrySet()) {
            Total total = entry.getValue().totals[child];
            if (total != null && !total.cell().equals(EMPTY) && total.cell().sizeBytes() <= room) {
                room -= total.cell().sizeBytes();
                totals.put(entry.getKey(), total);
            }
        }
        return new Totals(totals);
    }

    /** A query's state over the whole tree or, while it is new, over the sides that have sent theirs. */
    Folded.Part total(long queryId, Cells own) {
        Definition definition = replica.catalog().active(queryId);
        Outcome outcome = definition == null ? null : outcome(definition, own);
        if (outcome != null && outcome.total != null) {
            return outcome.total;
        }
        Folded folded = new Folded().add(own.get(queryId), context.self.name());
        below.forEach(cells -> folded.add(usable(cells.get(queryId)), SOME_HOSTS));
        if (tree.parent() != null) {
            folded.add(usable(above.cells().get(queryId)), SOME_HOSTS);
        }
        return folded.build();
    }

    private @Nullable Outcome outcome(Definition definition, Cells own) {
        long id = definition.queryId();
        Cell outside = tree.parent() == null ? EMPTY : side(above.cells(), id);
        Total offered = above.totals().get(id);
        long inputs = Hashes.of(offered == null ? 0 : offered.hash(), sides(outside, own.get(id)));
        for (Cells cells : below) {
            inputs = Hashes.of(inputs, hash(cells.get(id)));
        }
        String noRoom = held.refusal(id);
        if (noRoom != null) {
            merges.remove(id);
            return refused(noRoom, 0);
        }
        Outcome last = outcomes.get(id);
        try {
            if (last != null && last.inputs == inputs) {
                return last;
            }
            Query query = replica.compiled.get(definition);
            if (query.source() != Query.Source.HOSTS) {
                return null;
            }
            SideMerges merger = merges.computeIfAbsent(id, unused -> new SideMerges(query));
            merger.retain(tree);
            long hash = inputs;
            return replica.memory.compute(
                    () -> compute(merger, id, ownCell(context, query, side(own, id)), outside, hash));
        } catch (MalformedException | SqlException | OrreryException e) {
            merges.remove(id);
            context.log.warn("fold", "cannot fold " + definition.name() + ": " + e.getMessage());
            return e instanceof MalformedException ? null : refused(Reasons.of(context.self.name(), e), inputs);
        }
    }

    /** Each neighbour is told why this host is missing, along with any others on this side of their link. */
    private Outcome refused(String reason, long inputs) {
        int links = below.size() + (tree.parent() == null ? 0 : 1);
        String self = context.self.name();
        Cell refusal = Cell.refusal(links > 1 ? List.of(self, SOME_HOSTS) : List.of(self), List.of(reason));
        @Nullable Cell[] down = new Cell[below.size()];
        Arrays.fill(down, refusal);
        return new Outcome(inputs, true, refusal, null, down, new Total[below.size()]);
    }

    /** Merges prefixes and suffixes, so that the states for all children take time linear in their number. */
    private Outcome compute(SideMerges merger, long id, Cell own, @Nullable Cell outside, long inputs) {
        int children = below.size();
        @Nullable Cell[] from = new Cell[children + 1];
        from[children] = EMPTY;
        for (int i = children - 1; i >= 0; i--) {
            from[i] = merger.merge(Role.SUFFIX, i, side(below.get(i), id), from[i + 1]);
        }
        Cell subtree = merger.merge(Role.UP, 0, own, from[0]);
        Link parent = tree.parent();
        Cell up = parent == null ? subtree : merger.toSend(parent, subtree, outside);
        Total offered = above.totals().get(id);
        boolean fits = offered != null && !offered.cell().isDropped() && offered.sides() == sides(outside, up);
        Cell total = offered != null && fits ? offered.cell() : merger.merge(Role.TOTAL, 0, outside, subtree);
        @Nullable Cell[] down = new Cell[children];
        @Nullable Total[] totals = new Total[children];
        Cell before = outside;
        Cell previous = own;
        for (int i = 0; i < children; i++) {
            before = merger.merge(Role.PREFIX, i, before, previous);
            previous = side(below.get(i), id);
            Link link = tree.children().get(i).link();
            down[i] = merger.toSend(link, merger.merge(Role.DOWN, i, before, from[i + 1]), previous);
            Total sent = patchedTotal(id, i);
            if (sent != null && offered != null && !fits) {
                // The parent's next total is on its way. This host's own may differ from both in many rows.
                totals[i] = sent;
            } else if (total != null && (sent != null || !merger.childAgrees(i, down[i], previous, total))) {
                totals[i] = new Total(sides(down[i], previous), total);
            }
        }
        return new Outcome(inputs, false, up, total, down, totals);
    }

    /** The total that a child was last given, if the next should be a patch to it. */
    private @Nullable Total patchedTotal(long id, int child) {
        Outcome last = outcomes.get(id);
        Total sent = last == null ? null : last.totals[child];
        return sent != null && sent.cell().sizeBytes() > PATCHED_TOTAL_BYTES ? sent : null;
    }

    /** A system query has no cell where no host has posted a notice. */
    private static @Nullable Cell side(Cells cells, long id) {
        Cell cell = cells.get(id);
        return cell == null && SystemQuery.isSystem(id) ? EMPTY : usable(cell);
    }

    private static @Nullable Cell usable(@Nullable Cell cell) {
        return cell == null ? null : cell.orRefusal(() -> SOME_HOSTS);
    }

    /** A host that could not compute its state is named as missing, so that nobody waits for it. */
    static Cell ownCell(NodeContext context, Query query, @Nullable Cell computed) {
        return computed != null
                ? computed
                : new Cell(0, List.of(context.self.name()), query.encode(query.merge(List.of())));
    }

    private static long sides(@Nullable Cell outside, @Nullable Cell inside) {
        return Hashes.of(hash(outside), hash(inside));
    }

    private static long hash(@Nullable Cell cell) {
        return cell == null ? 0 : cell.hash();
    }

    private Cells collect(Function<Outcome, @Nullable Cell> pick) {
        NavigableMap<Long, Cell> cells = new TreeMap<>();
        outcomes.forEach((id, outcome) -> cells.compute(id, (key, none) -> pick.apply(outcome)));

        cells.values().removeIf(EMPTY::equals);
        return Cells.of(cells).fitting(context.log);
    }
}
