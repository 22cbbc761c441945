package dev.orrery.protocol.overlay.mesh;

import java.util.List;
import java.util.NavigableSet;
import org.jspecify.annotations.Nullable;

/**
 * This host's part of one epoch's tree, fixed once all the hosts beyond it have joined.
 *
 * @param parent null at the leader
 * @param hosts the names in this host's subtree, its own included
 */
record Tree(long epoch, String leader, @Nullable Link parent, List<Branch> children, NavigableSet<String> hosts) {
    /** A child, and the names in its subtree. */
    record Branch(Link link, NavigableSet<String> hosts) {}

    boolean has(Link link) {
        return link.equals(parent) || children.stream().anyMatch(child -> child.link.equals(link));
    }
}
