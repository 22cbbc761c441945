package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.Signal;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.HeldStates;
import dev.orrery.protocol.overlay.mesh.TreePosition.Role;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Merges the standing queries' states over each epoch's tree, and keeps the last complete tree while the next grows.
 */
final class TreeAggregation {
    /** A complete tree, and this host's view of the answers over it. */
    record CompleteTree(Tree tree, SubtreeStates states, Headcount headcount, int farthestMillis) {}

    /** Fires when the complete tree or its answers may have changed, or it has been discarded. */
    final Signal changes = new Signal();

    private final NodeContext context;
    private final CatalogReplica replica;
    private final Neighborhood neighborhood;
    private final Updates updates;
    private final Epochs epochs;
    private final FailedHosts failedHosts;
    private final HeldStates held;
    private final Task task;
    private Cells own = Cells.NONE;
    private @Nullable SubtreeStates states;
    private @Nullable CompleteTree complete;
    private long currentAsOf = Time.LONG_AGO;

    TreeAggregation(
            NodeContext context,
            CatalogReplica replica,
            Neighborhood neighborhood,
            Updates updates,
            Epochs epochs,
            FailedHosts failedHosts) {
        this.context = context;
        this.replica = replica;
        this.neighborhood = neighborhood;
        this.updates = updates;
        this.epochs = epochs;
        this.failedHosts = failedHosts;
        this.held = new HeldStates(replica.memory, context.log);
        this.task = neighborhood
                .task(TurnStep.FOLD, this::fold)
                .wokenBy(
                        epochs.changes,
                        updates.arrivals,
                        replica.changes(),
                        failedHosts.changes,
                        replica.memory.retries);
        replica.memory.retries.listen(() -> {
            if (states != null) {
                states.retryRefused();
            }
        });
    }

    Cells own() {
        return own;
    }

    void publish(Cells cells) {
        own = cells;
        task.wake();
    }

    /** The last complete tree; null until this host has been in one. */
    @Nullable
    CompleteTree complete() {
        return complete;
    }

    void discard() {
        complete = null;
        changes.fire();
    }

    /** Whether the last complete tree is of the latest epoch, so that its answers still follow the other hosts. */
    @SuppressWarnings("ReferenceEquality")
    boolean isCurrent() {
        return complete != null && complete.tree == epochs.tree();
    }

    /** A current answer is as old as the longest silence on a link that it came over, or as any news that is stuck. */
    long currentAsOf() {
        if (complete != null && isCurrent()) {
            Link parent = complete.tree.parent();
            long heardAt = parent == null ? context.now() : parent.adjacency.heardAt();
            for (Tree.Branch child : complete.tree.children()) {
                heardAt = Math.min(heardAt, child.link().adjacency.heardAt());
            }
            currentAsOf = Math.min(Math.max(currentAsOf, heardAt), lagSince(complete.tree, null));
        }
        return currentAsOf;
    }

    /** Since when news has been stuck that this host would pass on over a link. */
    long lagSinceToward(Link link) {
        Tree tree = epochs.tree();
        return tree != null && tree.has(link) ? lagSince(tree, link) : Time.NEVER;
    }

    private long lagSince(Tree tree, @Nullable Link except) {
        long since = Time.NEVER;
        for (Link link : neighborhood.links()) {
            long lagSince = updates.lagSince(link);
            since = lagSince < since && !link.equals(except) && tree.has(link) ? lagSince : since;
        }
        return since;
    }

    /** Works out this host's answers, and what each neighbour is to be told. */
    @SuppressWarnings("ReferenceEquality")
    private long fold() {
        fitInMemory();
        Tree tree = epochs.tree();
        for (Link link : neighborhood.links()) {
            // A link keeps its last states until the tree is complete, since the next ones are mostly the same.
            boolean unused = tree != null && epochs.isComplete() && !tree.has(link);
            updates.offer(link, last -> (unused ? LinkState.NONE : last).at(epochs.position(link)));
        }
        if (tree != null) {
            if (states == null || states.tree != tree) {
                states = new SubtreeStates(context, replica, held, tree, states);
            }
            states.fold(own, updates::received, epochs.isComplete());
            report(tree, states);
        }
        return Time.NEVER;
    }

    private void fitInMemory() {
        List<Link> links = List.copyOf(neighborhood.links());
        List<Cells> all = new ArrayList<>(List.of(own));
        links.forEach(link -> all.add(updates.received(link).cells()));
        Tree tree = epochs.tree();
        // What came in, the side sent up and the total; and for each child, its side and the merges that lead to that.
        int copies = 3 + (tree == null ? 0 : 2 * tree.children().size());
        if (all.stream().anyMatch(Cells::hasDropped)
                || !held.tryHoldAll(
                        copies * all.stream().mapToLong(Cells::sizeBytes).sum())) {
            boolean tookBack = held.review(all, copies);
            links.forEach(link -> updates.keep(link, held, tookBack));
        }
    }

    private void report(Tree tree, SubtreeStates folded) {
        Eccentricity reach =
                new Eccentricity(tree, link -> updates.received(link).position().farthestMillis());
        Link parent = tree.parent();
        if (parent != null) {
            TreePosition asChild = epochs.position(Role.REPORTED, TreePosition.UNCOUNTED, reach.millisAwayFrom(parent));
            updates.offer(parent, last -> new LinkState(asChild, tree.hosts(), folded.up(), Totals.NONE));
        }
        if (!epochs.isComplete()) {
            return;
        }
        Headcount headcount = parent == null
                ? failedHosts.count(tree)
                : updates.received(parent).position().headcount();
        for (int i = 0; i < tree.children().size(); i++) {
            Link child = tree.children().get(i).link();
            TreePosition asParent = epochs.position(Role.PARENT, headcount, reach.millisAwayFrom(child));
            LinkState down = new LinkState(asParent, LinkState.NONE.hosts(), folded.down(i), folded.totals(i));
            updates.offer(child, last -> down);
        }
        if (complete == null || !complete.tree.leader().equals(tree.leader())) {
            context.log.info("leader", "the leader is " + tree.leader());
        }
        complete = new CompleteTree(tree, folded, headcount, reach.millis());
        changes.fire();
    }
}
