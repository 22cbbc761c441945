package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.Coverage;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Hop;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.ReplyCollector;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.RequestHandlers;
import dev.orrery.protocol.overlay.ScatterGather;
import dev.orrery.protocol.overlay.ScatterGather.Job;
import dev.orrery.protocol.overlay.Scope;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.AgentId;
import dev.orrery.protocol.transport.Peer;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Splits a request along one epoch's tree, outward from the host that asks. A host knows the names under each of its
 * children, so a request enters only subtrees that have hosts for it, and one for a single host follows the one path
 * there. The leader answers for the failed hosts.
 */
final class MeshRouter implements ScatterGather.Router {

    private static final byte[] NOTHING = {};

    /** In place of an epoch: the request is for the neighbour itself. */
    private static final long DIRECT = -1;

    final ScatterGather scatterGather;

    private final NodeContext context;
    private final MeshTiming timing;
    private final Neighborhood neighborhood;
    private final Epochs epochs;
    private final ReplyPlanner planner;

    MeshRouter(
            NodeContext context,
            MeshTiming timing,
            RequestHandlers handlers,
            Neighborhood neighborhood,
            Epochs epochs,
            ReplyPlanner planner) {
        this.context = context;
        this.timing = timing;
        this.neighborhood = neighborhood;
        this.epochs = epochs;
        this.planner = planner;
        this.scatterGather = new ScatterGather(context, handlers, this);
        neighborhood.changes.listen(scatterGather::reviewHops);
    }

    /** Asks a neighbour directly, which needs no tree. */
    void askNeighbor(Link link, Job job, Consumer<Reply> done) {
        scatterGather.forward(
                job, new LinkHop(timing, link, DIRECT, Scope.host(link.name()), () -> List.of(link.name())), done);
    }

    @Override
    public ScatterGather.@Nullable Part locate(Peer from, ByteReader route) {
        long epoch = route.signed();
        Scope scope = Scope.read(route);
        if (epoch == DIRECT && scope.covers(context.self.name())) {
            return new ScatterGather.Part(
                    NOTHING,
                    (job, done) ->
                            done.accept(planner.plan(job.request(), scope).own().get()));
        }
        Link link = neighborhood.link(from);
        Tree tree = epochs.tree(epoch);
        return link != null && tree != null && tree.has(link)
                ? new ScatterGather.Part(NOTHING, (job, done) -> spread(tree, scope, job, link, done))
                : null;
    }

    /**
     * Throws {@link MalformedException}, before it asks anyone, if this host cannot run the request.
     *
     * @param from the link that the request came over; null if it is this host's own
     */
    void spread(Tree tree, Scope scope, Job job, @Nullable Link from, Consumer<Reply> done) {
        ReplyPlanner.Plan plan = planner.plan(job.request(), scope);
        ReplyCollector collector = new ReplyCollector(context, plan.merge(), scope.label(), done);
        boolean forHosts = !(job.request() instanceof Request.Forget);
        for (Tree.Branch child : tree.children()) {
            NavigableSet<String> wanted = scope.among(child.hosts());
            if (!forHosts || child.link().equals(from) || wanted.isEmpty()) {
                continue;
            }
            if (planner.enters(job.request(), tree, child)) {
                forward(job, new LinkHop(timing, child.link(), tree.epoch(), scope, () -> wanted), collector.expect());
            } else {
                collector.expect().accept(Reply.of(wanted.size(), 0, NOTHING));
            }
        }
        Link parent = tree.parent();
        boolean found = scope.isHost() && tree.hosts().contains(scope.path());
        if (parent == null && !found) {
            collector.expect().accept(plan.ofFailed().apply(tree));
        } else if (parent != null && !found && !parent.equals(from)) {
            forward(
                    job,
                    new LinkHop(
                            timing,
                            parent,
                            tree.epoch(),
                            scope,
                            () -> planner.failedHosts().outside(scope, tree)),
                    collector.expect());
        }
        // The others were asked first, so that they work while this host does.
        if (scope.covers(context.self.name())) {
            collector.expect().accept(plan.own().get());
        }
        collector.close();
    }

    /** A neighbour is not asked if it could not reply in time. So a request that cannot reach every host returns with those it can. */
    private void forward(Job job, LinkHop hop, Consumer<Reply> done) {
        long leftMillis = job.deadline() - context.now();
        if (hop.marginMillis(leftMillis) > leftMillis) {
            done.accept(hop.lacking());
        } else {
            scatterGather.forward(job, hop, done);
        }
    }

    /** @param beyond the names that are missing if the neighbour does not reply */
    private record LinkHop(MeshTiming timing, Link link, long epoch, Scope scope, Supplier<Collection<String>> beyond)
            implements Hop {
        @Override
        public List<Address> candidates() {
            return List.of(link.address());
        }

        @Override
        public byte[] route() {
            ByteWriter out = new ByteWriter().signed(epoch);
            scope.write(out);
            return out.toByteArray();
        }

        @Override
        public long marginMillis(long leftMillis) {
            return link.adjacency.roundTripMillis() * 9L / 8 + Math.min(timing.mergeMillis(), leftMillis / 200);
        }

        @Override
        public boolean failsOver() {
            return false;
        }

        @Override
        public boolean isBroken() {
            return link.isClosed();
        }

        @Override
        public boolean accepts(Peer peer) {
            return link.adjacency.agent.equals(AgentId.of(peer));
        }

        @Override
        public Reply lacking() {
            return new Reply(new Coverage(0, List.copyOf(beyond.get()), 0), NOTHING, "");
        }
    }
}
