package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ExpiringMap;
import dev.orrery.base.SerialNumbers;
import dev.orrery.base.Signal;
import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.mesh.TreePosition.Role;
import dev.orrery.protocol.transport.AgentId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Grows a spanning tree from the leader, and starts again whenever it breaks.
 *
 * <p>Merging along routes that are still changing can miss or repeat hosts. So each tree has a number, its epoch, and
 * states never pass from one tree to another. The highest epoch spreads to every host. The leader roots a tree in it,
 * and each other host joins <em>once</em>, under a neighbour that has joined: so no host is in a tree twice. A host
 * reports to its parent only when all its neighbours have joined and all its children have reported: so when the leader
 * has every report, no link leads out of the tree. A host opens the next epoch if it loses a link of the tree, gains
 * one that leads out of it, or changes its leader.
 *
 * <p>The election and the routes only guide this. While they are wrong a tree may be late or deep, but never partial.
 */
final class Epochs {

    /** A request finishes on the tree that it started on, so a few old trees are kept. */
    private static final int TREES_KEPT = 4;

    /** Fires when the tree, or this host's position in it, may have changed. */
    final Signal changes = new Signal();

    private final NodeContext context;
    private final MeshTiming timing;
    private final Updates updates;
    private final Neighborhood neighborhood;
    private final LeaderElection election;
    private final ExpiringMap<Long, Tree> recent = new ExpiringMap<>(() -> 0, Time.NEVER, TREES_KEPT);
    private final TokenBucket starts = new TokenBucket(5, 10);
    private long epoch;
    private @Nullable AgentId root;
    private @Nullable Link parent;
    private int depth;
    private @Nullable Tree tree;
    private long detourAt = Time.NEVER;

    Epochs(
            NodeContext context,
            MeshTiming timing,
            Neighborhood neighborhood,
            Updates updates,
            LeaderElection election) {
        this.context = context;
        this.timing = timing;
        this.updates = updates;
        this.neighborhood = neighborhood;
        this.election = election;
        neighborhood.onLinkChange(link -> {
            if (link.isClosed() && (link.equals(parent) || isChild(link) || (tree != null && tree.has(link)))) {
                open(SerialNumbers.next(epoch));
            }
        });
    }

    /** This epoch's tree, once this host has all its reports. */
    @Nullable
    Tree tree() {
        return tree;
    }

    @Nullable
    Tree tree(long of) {
        return recent.get(of);
    }

    /** Whether the leader has all its reports too. */
    boolean isComplete() {
        return tree != null && (parent == null || positionOf(parent).role() == Role.PARENT);
    }

    /** This host's position, for a neighbour that gets no report from it. */
    TreePosition position(Link link) {
        return position(link.equals(parent) ? Role.CHILD : Role.UNRELATED, TreePosition.UNCOUNTED, 0);
    }

    TreePosition position(Role role, Headcount headcount, int farthestMillis) {
        return new TreePosition(epoch, root, depth, role, headcount, farthestMillis);
    }

    /**
     * Follows what the neighbours and the election now say. Returns when to run again if nothing changes.
     *
     * @param reportAt see {@link JoinGate#reportAt}
     */
    long advance(long reportAt) {
        for (Link link : neighborhood.links()) {
            if (updates.hasReceived(link)
                    && SerialNumbers.compare(positionOf(link).epoch(), epoch) > 0) {
                open(positionOf(link).epoch());
            }
        }
        if (root != null && (isBroken(root) || isDetour())) {
            open(SerialNumbers.next(epoch));
        }
        long dueAt = root == null ? join() : Time.NEVER;
        long now = context.now();
        if (root != null && tree == null) {
            long readyAt = Math.max(reportAt, neighborhood.awaitedUntil());
            if (now < readyAt) {
                dueAt = readyAt;
            } else if (!collectReports(root)) {
                open(SerialNumbers.next(epoch));
                dueAt = now + 1;
            }
        }
        changes.fire();
        return now < election.stableAt() ? Math.min(dueAt, election.stableAt()) : dueAt;
    }

    private void open(long next) {
        epoch = next;
        root = null;
        parent = null;
        depth = 0;
        tree = null;
        detourAt = Time.NEVER;
    }

    private boolean isBroken(AgentId joined) {
        boolean attached = parent == null
                ? joined.instance() == context.instance
                : hasJoined(parent) && positionOf(parent).depth() == depth - 1;
        return !attached
                || !joined.name().equals(election.leader())
                || neighborhood.links().stream().anyMatch(link -> contradicts(link, joined));
    }

    private boolean contradicts(Link link, AgentId joined) {
        TreePosition theirs = positionOf(link);
        AgentId other = theirs.root();
        if (theirs.epoch() == epoch && other != null && other.name().equals(joined.name()) && !other.equals(joined)) {
            return true;
        }
        if (tree == null || !updates.hasReceived(link) || link.equals(parent)) {
            return false;
        }
        for (Tree.Branch child : tree.children()) {
            if (child.link().equals(link)) {
                return !isChild(link);
            }
        }
        return !hasJoined(link) || isChild(link);
    }

    /** Whether the stable shortest route to the leader goes through another neighbour than the parent. */
    private boolean isDetour() {
        if (parent == null || !isComplete() || context.now() < election.stableAt()) {
            return false;
        }
        return !parent.name().equals(election.nextHop()) && neighborhood.link(election.nextHop()) != null;
    }

    private long join() {
        long now = context.now();
        if (election.leader().equals(context.self.name())) {
            if (starts.solventAt(now) > now) {
                return starts.solventAt(now);
            }
            starts.spend(1, now);
            root = new AgentId(context.self.name(), context.instance);
            return Time.NEVER;
        }
        List<Link> offers =
                neighborhood.links().stream().filter(this::offersPlace).toList();
        if (offers.isEmpty()) {
            return Time.NEVER;
        }
        Link next = neighborhood.link(election.nextHop());
        if (next != null && !offers.contains(next)) {
            detourAt = Math.min(detourAt, now + timing.detourMillis() + next.adjacency.roundTripMillis());
            if (now >= election.stableAt()) {
                return Time.NEVER;
            }
            if (now < detourAt) {
                return detourAt;
            }
        }
        Link chosen = next != null && offers.contains(next)
                ? next
                : Collections.min(
                        offers, Comparator.comparingInt(link -> positionOf(link).depth()));
        parent = chosen;
        root = positionOf(chosen).root();
        depth = positionOf(chosen).depth() + 1;
        return Time.NEVER;
    }

    private boolean offersPlace(Link link) {
        TreePosition theirs = positionOf(link);
        AgentId offered = theirs.root();
        return theirs.epoch() == epoch
                && offered != null
                && offered.name().equals(election.leader())
                && theirs.depth() < MemberList.MAX_ENTRIES;
    }

    /** Fixes the tree if every report is in. Returns false if a name is in it twice, as after a quick restart. */
    private boolean collectReports(AgentId joined) {
        List<Tree.Branch> children = new ArrayList<>();
        for (Link link : neighborhood.links()) {
            if (!hasJoined(link) || positionOf(link).role() == Role.CHILD) {
                return true;
            }
            if (isChild(link)) {
                children.add(new Tree.Branch(link, updates.received(link).hosts()));
            }
        }
        NavigableSet<String> hosts = new TreeSet<>(Set.of(context.self.name()));
        if (!children.stream().flatMap(child -> child.hosts().stream()).allMatch(hosts::add)) {
            return false;
        }
        tree = new Tree(epoch, joined.name(), parent, children, hosts);
        recent.put(epoch, tree);
        return true;
    }

    private TreePosition positionOf(Link link) {
        return updates.received(link).position();
    }

    private boolean hasJoined(Link link) {
        return positionOf(link).isIn(epoch, root);
    }

    private boolean isChild(Link link) {
        Role role = positionOf(link).role();
        return hasJoined(link) && (role == Role.CHILD || role == Role.REPORTED);
    }
}
