package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.Coverage;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.ReplyCollector;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.transport.Peer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs errands over one epoch's tree, outward from the host that asks, and merges their tallies on the way back. A host
 * knows the names under each of its children, so an errand enters only subtrees that have hosts for it, and one for a
 * single host follows the one path there. The leader speaks for the failed.
 */
final class MeshRouter {
    private static final int MAX_OPEN = 65_536;

    /** Each host gives up this much sooner than the one that asked it, so that what it has still gets back. */
    private static final long HOP_MILLIS = 20;

    /** In place of an epoch: the errand is for the neighbour itself. */
    private static final long DIRECT = -1;

    private record Job(long epoch, Scope scope, Request request, long deadline) {}

    private record Open(Link link, long deadline, Supplier<Reply> lacking, Consumer<Reply> done) {}

    private final NodeContext context;
    private final Epochs epochs;
    private final Replies replies;
    private final Map<Long, Open> open = new LinkedHashMap<>(2);
    private long nextId;
    private long dueAt = Time.NEVER;

    MeshRouter(NodeContext context, Epochs epochs, Replies replies) {
        this.context = context;
        this.epochs = epochs;
        this.replies = replies;
        // A neighbour may still be sending its reply to an earlier run of this host.
        this.nextId = context.random.nextLong(1L << 48);
    }

    /** Throws {@link MalformedException}, before it asks anyone, if this host cannot run the errand. */
    void start(Tree tree, Scope scope, Request request, long deadline, Consumer<Reply> done) {
        spread(new Job(tree.epoch(), scope, request, deadline), tree, null, done);
    }

    /** Asks a neighbour, which takes no tree. */
    void startAt(Link link, Request request, long deadline, Consumer<Reply> done) {
        Job job = new Job(DIRECT, Scope.host(link.name()), request, deadline);
        ask(job, link, () -> Reply.lacking(link.name()), done);
    }

    void receiveAsk(Peer from, @Nullable Link link, ByteReader in) {
        long id = in.varint();
        Job job = new Job(
                in.signed(), Scope.read(in), Request.read(in), context.now() + in.upTo((int) Overlay.ASK_MILLIS));
        Tree tree = epochs.tree(job.epoch);
        try {
            if (job.epoch == DIRECT && job.scope.covers(context.self.name())) {
                tell(from, id, replies.plan(job.request, job.scope).own().get());
            } else if (link != null && tree != null && tree.has(link) && open.size() < MAX_OPEN) {
                spread(job, tree, link, reply -> tell(link.adjacency.peer, id, reply));
            } else {
                tell(from, id, null);
            }
        } catch (MalformedException e) {
            tell(from, id, null);
            throw e;
        }
    }

    void receiveTell(Peer from, ByteReader in) {
        long id = in.varint();
        Reply reply = in.bool() ? Reply.read(in) : null;
        Open asked = open.get(id);
        if (asked != null && asked.link.agent().equals(AgentId.of(from))) {
            open.remove(id);
            asked.done.accept(reply == null ? asked.lacking.get() : reply);
        }
    }

    void linkClosed() {
        dueAt = Time.LONG_AGO;
    }

    long poll() {
        if (context.now() >= dueAt) {
            dueAt = Time.NEVER;
            for (Map.Entry<Long, Open> entry : new ArrayList<>(open.entrySet())) {
                Open asked = entry.getValue();
                if (asked.link.closed || context.now() >= asked.deadline) {
                    open.remove(entry.getKey());
                    asked.done.accept(asked.lacking.get());
                } else {
                    dueAt = Math.min(dueAt, asked.deadline);
                }
            }
        }
        return dueAt;
    }

    private void spread(Job job, Tree tree, @Nullable Link from, Consumer<Reply> done) {
        Scope scope = job.scope;
        Replies.Plan plan = replies.plan(job.request, scope);
        ReplyCollector collector = new ReplyCollector(plan.merge(), scope.label(), done);
        boolean forHosts = !(job.request instanceof Request.Forget);
        for (Tree.Branch child : tree.children()) {
            NavigableSet<String> wanted = scope.among(child.hosts());
            if (forHosts && !child.link().equals(from) && !wanted.isEmpty()) {
                Supplier<Reply> lacking = () -> new Reply(new Coverage(0, List.copyOf(wanted), 0), new byte[0], "");
                if (plan.enters().test(tree, child)) {
                    ask(job, child.link(), lacking, collector.expect());
                } else {
                    collector.expect().accept(Reply.of(wanted.size(), 0, new byte[0]));
                }
            }
        }
        Link parent = tree.parent();
        boolean found = scope.isHost() && tree.hosts().contains(scope.path());
        if (parent == null && !found) {
            collector.expect().accept(plan.ofFailed().apply(tree));
        } else if (parent != null && !found && !parent.equals(from)) {
            ask(job, parent, () -> Reply.lacking(scope.label()), collector.expect());
        }
        // The others were asked first, so that they work while this host does.
        if (scope.covers(context.self.name())) {
            collector.expect().accept(plan.own().get());
        }
        collector.close();
    }

    private void ask(Job job, Link link, Supplier<Reply> lacking, Consumer<Reply> done) {
        if (link.closed) {
            done.accept(lacking.get());
            return;
        }
        long left = Math.max(0, job.deadline - context.now());
        ByteWriter out = context.message(MessageType.ASK).varint(nextId).signed(job.epoch);
        job.scope.write(out);
        job.request.write(out);
        out.varint(left - Math.min(HOP_MILLIS, left / 100));
        open.put(nextId++, new Open(link, job.deadline, lacking, done));
        dueAt = Math.min(dueAt, job.deadline);
        context.transport.deliver(link.address(), out.toByteArray());
    }

    private void tell(Peer to, long id, @Nullable Reply reply) {
        ByteWriter out = context.message(MessageType.TELL).varint(id).bool(reply != null);
        if (reply != null) {
            reply.write(out);
        }
        context.transport.deliver(to.address(), out.toByteArray());
    }
}
