package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.SerialNumbers;
import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.mesh.TreePosition.Role;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Grows a tree from the leader, and starts again whenever it breaks.
 *
 * <p>The C block alone can miss or repeat hosts while routes change, so trees are numbered, and states never pass from one
 * to another. The highest epoch spreads to every host. The leader roots a tree in it, and each other host joins
 * <em>once</em>, under a neighbour that has: no host is in a tree twice. A host reports to its parent only when all its
 * neighbours have joined and all its children have reported: when the leader has every report, no link leads out of the
 * tree. A host that loses a link of the tree, gains one that leads out of it, or changes its leader, opens the next epoch.
 *
 * <p>The election and the routes only guide this. While they are wrong a tree may be late or long, but is never partial.
 */
final class Epochs {
    /** How long to wait for the neighbour on the shortest way, while that way is still changing. */
    private static final long DETOUR_MILLIS = 30;

    /** Questions that set out on a tree finish on it. */
    private static final int TREES_KEPT = 4;

    private final NodeContext context;
    private final Neighborhood neighborhood;
    private final LeaderElection leadership;
    private final Deque<Tree> recent = new ArrayDeque<>(TREES_KEPT);
    private final TokenBucket starts = new TokenBucket(5, 10);
    private long epoch;
    private @Nullable AgentId root;
    private @Nullable Link parent;
    private int depth;
    private @Nullable Tree tree;
    private long detourAt = Time.NEVER;

    Epochs(NodeContext context, Neighborhood neighborhood, LeaderElection leadership) {
        this.context = context;
        this.neighborhood = neighborhood;
        this.leadership = leadership;
    }

    /** This epoch's tree, once this host has all its reports. */
    @Nullable
    Tree tree() {
        return tree;
    }

    @Nullable
    Tree tree(long of) {
        return recent.stream().filter(kept -> kept.epoch() == of).findFirst().orElse(null);
    }

    /** Whether the leader has all its reports too. */
    boolean isComplete() {
        return tree != null && (parent == null || parent.heard.position().role() == Role.PARENT);
    }

    /** Where this host stands toward a neighbour to which it has nothing to report. */
    TreePosition position(Link link) {
        return position(link.equals(parent) ? Role.CHILD : Role.BYSTANDER, TreeSize.NONE);
    }

    TreePosition position(Role role, TreeSize census) {
        return new TreePosition(epoch, root, depth, role, census);
    }

    void linkClosed(Link link) {
        if (link.equals(parent) || isChild(link) || (tree != null && tree.has(link))) {
            open(SerialNumbers.next(epoch));
        }
    }

    /**
     * Follows what the neighbours and the election now say, and returns when to look again if nothing changes.
     *
     * @param reportAt the earliest time at which this host may take its links to be all that it has
     */
    long advance(long reportAt) {
        for (Link link : neighborhood.links()) {
            if (link.updatesHeard > 0
                    && SerialNumbers.compare(link.heard.position().epoch(), epoch) > 0) {
                open(link.heard.position().epoch());
            }
        }
        if (root != null && (isBroken(root) || isDetour())) {
            open(SerialNumbers.next(epoch));
        }
        long due = root == null ? join() : Time.NEVER;
        long now = context.now();
        if (root != null && tree == null) {
            long readyAt = Math.max(reportAt, neighborhood.awaitedUntil());
            if (now < readyAt) {
                due = readyAt;
            } else if (!gather(root)) {
                open(SerialNumbers.next(epoch));
                due = now + 1;
            }
        }
        return now < leadership.steadyAt() ? Math.min(due, leadership.steadyAt()) : due;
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
                : hasJoined(parent) && parent.heard.position().depth() == depth - 1;
        return !attached
                || !joined.name().equals(leadership.leader())
                || neighborhood.links().stream().anyMatch(link -> contradicts(link, joined));
    }

    private boolean contradicts(Link link, AgentId joined) {
        TreePosition theirs = link.heard.position();
        AgentId other = theirs.root();
        if (theirs.epoch() == epoch && other != null && other.name().equals(joined.name()) && !other.equals(joined)) {
            return true;
        }
        if (tree == null || link.updatesHeard == 0 || link.equals(parent)) {
            return false;
        }
        for (Tree.Branch child : tree.children()) {
            if (child.link().equals(link)) {
                return !isChild(link);
            }
        }
        return !hasJoined(link) || isChild(link);
    }

    private boolean isDetour() {
        if (parent == null || !isComplete() || context.now() < leadership.steadyAt()) {
            return false;
        }
        return !parent.name().equals(leadership.next()) && neighborhood.link(leadership.next()) != null;
    }

    private long join() {
        long now = context.now();
        if (leadership.leader().equals(context.self.name())) {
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
        Link next = neighborhood.link(leadership.next());
        if (next != null && !offers.contains(next)) {
            detourAt = Math.min(detourAt, now + DETOUR_MILLIS + next.adjacency.roundTripMillis());
            if (now >= leadership.steadyAt()) {
                return Time.NEVER;
            }
            if (now < detourAt) {
                return detourAt;
            }
        }
        Link chosen = next != null && offers.contains(next)
                ? next
                : Collections.min(
                        offers,
                        Comparator.comparingInt(link -> link.heard.position().depth()));
        parent = chosen;
        root = chosen.heard.position().root();
        depth = chosen.heard.position().depth() + 1;
        return Time.NEVER;
    }

    private boolean offersPlace(Link link) {
        TreePosition theirs = link.heard.position();
        AgentId offered = theirs.root();
        return theirs.epoch() == epoch
                && offered != null
                && offered.name().equals(leadership.leader())
                && theirs.depth() < MemberList.MAX_ENTRIES;
    }

    /** Fixes the tree if every report is in. Returns false if a name is in it twice, as after a quick restart. */
    private boolean gather(AgentId joined) {
        List<Tree.Branch> children = new ArrayList<>();
        for (Link link : neighborhood.links()) {
            if (!hasJoined(link) || link.heard.position().role() == Role.CHILD) {
                return true;
            }
            if (isChild(link)) {
                children.add(new Tree.Branch(link, link.heard.hosts()));
            }
        }
        NavigableSet<String> hosts = new TreeSet<>();
        int count = 1;
        for (Tree.Branch child : children) {
            hosts.addAll(child.hosts());
            count += child.hosts().size();
        }
        hosts.add(context.self.name());
        if (hosts.size() != count) {
            return false;
        }
        tree = new Tree(epoch, joined.name(), parent, children, hosts);
        if (recent.size() == TREES_KEPT) {
            recent.removeLast();
        }
        recent.addFirst(tree);
        return true;
    }

    private boolean hasJoined(Link link) {
        return link.heard.position().isIn(epoch, root);
    }

    private boolean isChild(Link link) {
        Role role = link.heard.position().role();
        return hasJoined(link) && (role == Role.CHILD || role == Role.REPORTED);
    }
}
