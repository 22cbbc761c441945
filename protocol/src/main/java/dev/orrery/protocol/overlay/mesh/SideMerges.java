package dev.orrery.protocol.overlay.mesh;

import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Folded;
import dev.orrery.protocol.overlay.MergeCache;
import dev.orrery.protocol.overlay.Scope;
import dev.orrery.sql.plan.Query;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The merges that {@link SubtreeStates} makes for one query, with what makes repeating them cheap. It outlasts a tree,
 * since the next one mostly has the same links and states.
 */
final class SideMerges {
    /** The state of no hosts. Null instead means a state that has not arrived, and any merge with it is null. */
    static final Cell EMPTY = new Cell(0, List.of(), new byte[0]);

    static final String SOME_HOSTS = Scope.EVERYONE.label();

    /** Which merge it is. All but the first two are made once for each child. */
    enum Role {
        UP,
        TOTAL,
        SUFFIX,
        PREFIX,
        DOWN,
        CHILD_TOTAL
    }

    private record Place(Role role, int child) {}

    private final Query query;
    private final Map<Place, MergeCache> caches = new HashMap<>(2);

    /** For each link on which this host withholds its side, the other side that was the reason. */
    private final Map<Link, Cell> withheld = new HashMap<>(2);

    SideMerges(Query query) {
        this.query = query;
    }

    /** Forgets the children and links that a tree lacks. */
    void retain(Tree tree) {
        caches.keySet()
                .removeIf(place -> place.child >= Math.max(1, tree.children().size())
                        || (tree.children().isEmpty() && place.role != Role.TOTAL));
        withheld.keySet().removeIf(link -> !tree.has(link));
    }

    @Nullable
    Cell merge(Role role, int child, @Nullable Cell first, @Nullable Cell second) {
        if (first == null || second == null) {
            return null;
        }
        Place place = new Place(role, child);
        MergeCache cache = caches.remove(place);
        if (first.equals(EMPTY) || second.equals(EMPTY)) {
            return first.equals(EMPTY) ? second : first;
        }
        cache = cache == null ? new MergeCache(query) : cache;
        Cell merged = new Folded().add(first, "").add(second, "").build().toCell(cache, SOME_HOSTS);
        if (cache.isWorthKeeping()) {
            caches.put(place, cache);
        }
        return merged;
    }

    /** Whether a child that merges the two sides of its link gets this host's total. */
    boolean childAgrees(int child, @Nullable Cell down, @Nullable Cell up, Cell total) {
        Cell theirs = merge(Role.CHILD_TOTAL, child, down, up);
        boolean agrees = theirs != null && theirs.hash() == total.hash();
        caches.computeIfPresent(new Place(Role.CHILD_TOTAL, child), (place, cache) -> {
            cache.share(total);
            return agrees || theirs == null ? cache : null;
        });
        return agrees;
    }

    /** What to send over a link for this host's side of it. While the other side is awaited, the last decision stands. */
    @Nullable
    Cell toSend(Link link, @Nullable Cell side, @Nullable Cell otherSide) {
        Cell other = otherSide == null ? withheld.get(link) : otherSide;
        if (side == null || other == null || other.equals(EMPTY)) {
            return side;
        }
        Cell standIn = side.standIn(query, List.of(other), withheld.containsKey(link));
        withheld.compute(link, (key, old) -> standIn == null ? null : other);
        return standIn == null ? side : standIn;
    }
}
