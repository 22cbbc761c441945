package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.Signal;
import dev.orrery.base.Time;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.mesh.TreePosition.Role;
import org.jspecify.annotations.Nullable;

/** Folds the standing queries over each epoch's tree, and holds on to the last complete one while the next grows. */
final class Folding {
    /** A complete tree, and this host's view of the answers over it. */
    record Whole(Tree tree, SubtreeStates sides, TreeSize census) {}

    private final NodeContext context;
    private final CatalogReplica replica;
    private final Signal changes;
    private final Neighborhood neighborhood;
    private final Epochs epochs;
    private final FailedHosts failedHosts;
    private Cells own = Cells.NONE;
    private @Nullable Tree tree;
    private @Nullable SubtreeStates sides;
    private @Nullable Whole whole;
    private long currentAsOf = Time.LONG_AGO;

    Folding(
            NodeContext context,
            CatalogReplica replica,
            Signal changes,
            Neighborhood neighborhood,
            Epochs epochs,
            FailedHosts failedHosts) {
        this.context = context;
        this.replica = replica;
        this.changes = changes;
        this.neighborhood = neighborhood;
        this.epochs = epochs;
        this.failedHosts = failedHosts;
    }

    Cells own() {
        return own;
    }

    void publish(Cells cells) {
        own = cells;
    }

    /** Null until this host has been in a complete tree. */
    @Nullable
    Whole whole() {
        return whole;
    }

    void discard() {
        whole = null;
        changes.fire();
    }

    /** Whether {@link #whole} is of the latest epoch, and so follows the other hosts. */
    @SuppressWarnings("ReferenceEquality")
    boolean isCurrent() {
        return whole != null && whole.tree == epochs.tree();
    }

    /** A current answer is as old as the longest silence on a link that it came over. */
    long currentAsOf() {
        if (whole != null && isCurrent()) {
            Link parent = whole.tree.parent();
            long heardAt = parent == null ? context.now() : parent.adjacency.heardAt;
            for (Tree.Branch child : whole.tree.children()) {
                heardAt = Math.min(heardAt, child.link().adjacency.heardAt);
            }
            currentAsOf = Math.max(currentAsOf, heardAt);
        }
        return currentAsOf;
    }

    /** Works out this host's answers, and what it has to say to each neighbour. */
    @SuppressWarnings("ReferenceEquality")
    void refold() {
        Tree latest = epochs.tree();
        if (latest != tree) {
            tree = latest;
            sides = latest == null ? null : new SubtreeStates(context, replica, latest);
        }
        boolean complete = epochs.isComplete();
        for (Link link : neighborhood.links()) {
            // What a link last carried is left there until the tree is complete: the next is mostly the same.
            boolean idle = complete && latest != null && !latest.has(link);
            link.said = (idle ? LinkState.NONE : link.said).at(epochs.position(link));
        }
        if (latest != null && sides != null) {
            sides.listen(complete);
            sides.fold(own);
            report(latest, sides, complete);
        }
    }

    private void report(Tree fixed, SubtreeStates folded, boolean complete) {

        Link parent = fixed.parent();
        if (parent != null) {
            TreePosition position = epochs.position(Role.REPORTED, TreeSize.NONE);
            parent.said = new LinkState(position, fixed.hosts(), folded.up(), Cells.NONE);
        }
        if (!complete) {
            return;
        }
        TreeSize census = parent == null
                ? failedHosts.count(fixed)
                : parent.heard.position().census();

        for (int i = 0; i < fixed.children().size(); i++) {
            fixed.children().get(i).link().said = new LinkState(
                    epochs.position(Role.PARENT, census), LinkState.NONE.hosts(), folded.down(i), folded.totals(i));
        }
        if (whole == null || !whole.tree.leader().equals(fixed.leader())) {
            context.log.info("leader", "the leader is " + fixed.leader());
        }
        whole = new Whole(fixed, folded, census);
        changes.fire();
    }
}
