package dev.orrery.protocol.overlay.mesh;

import dev.orrery.protocol.overlay.Overlay;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The round trip from this host to the farthest other, along a tree. Each host tells its neighbours in the tree how far
 * the tree reaches on its own side of their link, so every host knows this as soon as the tree is complete.
 */
final class Eccentricity {
    /** No request waits for longer. */
    static final int MAX_MILLIS = (int) Overlay.ASK_MILLIS;

    private @Nullable Link farthest;
    private int millis;
    private int secondMillis;

    /** @param beyond how far the tree reaches past the neighbour, as that one has said */
    Eccentricity(Tree tree, ToIntFunction<Link> beyond) {
        tree.children().forEach(child -> add(child.link(), beyond));
        if (tree.parent() != null) {
            add(tree.parent(), beyond);
        }
    }

    int millis() {
        return millis;
    }

    /** Without the hosts that are reached over that link. */
    int millisAwayFrom(Link link) {
        return link.equals(farthest) ? secondMillis : millis;
    }

    private void add(Link link, ToIntFunction<Link> beyond) {
        int over = Math.min(link.roundTripMillis() + beyond.applyAsInt(link), MAX_MILLIS);
        secondMillis = Math.max(secondMillis, Math.min(over, millis));
        if (over > millis) {
            farthest = link;
            millis = over;
        }
    }
}
