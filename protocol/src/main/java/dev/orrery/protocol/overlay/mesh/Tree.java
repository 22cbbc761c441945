package dev.orrery.protocol.overlay.mesh;

import java.util.List;
import java.util.NavigableSet;
import org.jspecify.annotations.Nullable;

/**
 * This host's part of one epoch's tree, which is fixed once its whole subtree has joined.
 *
 * @param parent null at the leader
 * @param hosts the names in this host's subtree, its own included
 */
record Tree(long epoch, String leader, @Nullable Link parent, List<Branch> children, NavigableSet<String> hosts) {
    Tree {
        assert hosts.size()
                        == 1
                                + children.stream()
                                        .mapToInt(child -> child.hosts.size())
                                        .sum()
                : "no host is in a tree twice";
    }

    /** A child, and the names in its subtree. */
    record Branch(Link link, NavigableSet<String> hosts) {}

    boolean has(Link link) {
        return link.equals(parent) || children.stream().anyMatch(child -> child.link.equals(link));
    }
}
