package dev.orrery.protocol.overlay.zones;

import dev.orrery.api.Coverage;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Hop;
import dev.orrery.protocol.overlay.NameSketch;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.ReplyCollector;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.RequestHandlers;
import dev.orrery.protocol.overlay.ScatterGather;
import dev.orrery.protocol.overlay.ScatterGather.Job;
import dev.orrery.protocol.overlay.Scope;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Splits a request along the tree of zones. A host that is asked about a key asks one host of each row under it, unless
 * the row itself holds the reply, and answers for its own row from the tables below.
 */
final class ZoneRouter implements ScatterGather.Router {

    final ScatterGather scatterGather;

    private final NodeContext context;
    private final ZoneTiming timing;
    private final Lifecycle lifecycle;
    private final View view;
    private final CellMerger merger;
    private final Dissemination dissemination;

    ZoneRouter(
            NodeContext context,
            ZoneTiming timing,
            Lifecycle lifecycle,
            View view,
            CatalogReplica replica,
            RequestHandlers handlers,
            Dissemination dissemination) {
        this.context = context;
        this.timing = timing;
        this.lifecycle = lifecycle;
        this.view = view;
        this.merger = new CellMerger(context, replica);
        this.dissemination = dissemination;

        this.scatterGather = new ScatterGather(context, handlers, this);
    }

    /** For a request of this host's own. */
    void start(Scope scope, Request request, Consumer<Reply> done) {
        Key key = scope.isHost()
                ? Key.host(scope.path())
                : Key.zone(request instanceof Request.Forget ? Names.parent(scope.path()) : scope.path());
        run(view.root(), key, new Job(request, context.now() + request.timeoutMillis()), done);
    }

    /** The note has the hosts that this one answers for, if those are not the ones that the asker expects. */
    @Override
    public ScatterGather.@Nullable Part locate(Peer from, ByteReader route) {
        Key via = Key.read(route);
        Key scope = route.bool() ? via : Key.read(route);
        int expected = route.fixed32();
        if (!lifecycle.joined() || !via.covers(view.host)) {
            return null;
        }
        Table table = view.deepest(scopeOfTable -> scopeOfTable.covers(via));
        ByteWriter note = new ByteWriter();
        if (via.kind != Key.Kind.HOST) {
            NameSketch names = table.scope.equals(via) ? view.summary(table).names() : namesInRange(table, via);
            if ((int) names.hash() != expected) {
                names.write(note);
            }
        }
        return new ScatterGather.Part(
                note.toByteArray(),
                (job, done) -> run(table.scope.equals(via) ? table : view.leaf(), scope, job, done));
    }

    /** For a range that the asker has and this host does not, as just after a split, a dissolve or a restart. */
    private NameSketch namesInRange(Table table, Key range) {
        return NameSketch.union(Stream.<Branch>concat(view.branches(table).stream(), view.dead(table).stream())
                .filter(branch -> range.covers(branch.key()))
                .map(branch -> branch.head().names())
                .toList());
    }

    /** @param top the highest table that no host before this one has looked at */
    private void run(Table top, Key scope, Job job, Consumer<Reply> done) {
        Table table = view.deepest(scopeOfTable -> scopeOfTable.covers(scope));
        ReplyCollector replies = new ReplyCollector(context, Reply::concatenate, scope.someOf(), done);
        for (Row lost : view.lostBetween(top, table)) {
            if (concerns(job.request(), scope, lost)) {
                replies.expect().accept(Reply.of(0, lost.failedHosts(), RowReplies.ofTombstone(job.request(), lost)));
            }
        }
        if (job.request() instanceof Request.ReadStanding read && table.scope.equals(scope)) {
            replies.expect().accept(readStanding(table, read));
        } else {
            descend(table, scope, job, replies.expect());
        }
        replies.close();
    }

    private Reply readStanding(Table table, Request.ReadStanding read) {
        Cell cell = merger.merge(read.queryId(), view.fold(table, read.queryId()), table.scope);
        if (cell == null) {
            return Reply.lacking(table.scope.label());
        }
        long failed = view.summary(table).failed();
        return new Reply(new Coverage(cell.hosts(), cell.missing(), failed), cell.bytes(), "", cell.reasons());
    }

    private void descend(Table table, Key scope, Job job, Consumer<Reply> done) {
        Request request = job.request();
        ReplyCollector replies = new ReplyCollector(
                context,
                request instanceof Request.Ask ask ? ask.handler()::merge : Reply::concatenate,
                scope.someOf(),
                done);
        Consumer<Reply> ownReply = null;
        for (Branch branch : view.branches(table)) {
            Key key = branch.key();
            boolean within = scope.covers(key);
            if (!within && !key.covers(scope)) {
                continue;
            }
            Consumer<Reply> reply = replies.expect();
            byte[] known = within && !key.equals(scope) ? RowReplies.known(request, branch, merger) : null;
            if (known != null) {
                reply.accept(Reply.of(branch.head().members(), branch.head().failed(), known));
            } else if (branch instanceof Row row) {
                scatterGather.forward(
                        job, new RowHop(row, within ? key : scope, timing.toward(row.head(), context)), reply);
            } else {
                ownReply = reply;
            }
        }
        // The others were asked first, so that they work while this host does.
        if (ownReply != null) {
            answerOwn(table, job, ownReply);
        }
        for (Row tombstone : view.dead(table)) {
            if (concerns(request, scope, tombstone)) {
                replies.expect().accept(Reply.of(0, tombstone.failedHosts(), answerFor(table, tombstone, request)));
            }
        }
        replies.close();
    }

    /** Whether a tombstone counts in the reply. Lost hosts count in each zone of their table, as nobody knows which they were in. */
    private static boolean concerns(Request request, Key scope, Row tombstone) {
        Key key = tombstone.key();
        boolean aboutMembers = request instanceof Request.ListMembers || request instanceof Request.Forget;
        boolean mayHold = key.kind == Key.Kind.LOST
                && scope.kind == Key.Kind.ZONE
                && tombstone.failedHosts() > 0
                && !(request instanceof Request.Forget);
        return (aboutMembers ? !tombstone.isGone() : !tombstone.hasNoHosts())
                && (mayHold || scope.covers(key) || key.covers(scope));
    }

    private void answerOwn(Table table, Job job, Consumer<Reply> reply) {
        Table below = view.below(table);
        if (below != null) {
            descend(below, below.scope, job, reply);
        } else {
            reply.accept(
                    job.request() instanceof Request.Ask ask
                            ? Reply.own(context, ask.handler())
                            : Reply.of(1, 0, RowReplies.NOTHING));
        }
    }

    private byte[] answerFor(Table table, Row tombstone, Request request) {
        if (request instanceof Request.Forget forget && RowReplies.concerns(forget, tombstone.key())) {
            Head head = tombstone.head();
            Row forgotten = tombstone.toTombstone(
                    Row.Status.GONE, head.naming(head.names().allDeparted()), context.clock.next());
            dissemination.publishTombstone(table, forgotten, view.newExpiry());
            return new byte[] {Overlay.FORGOTTEN};
        }
        return RowReplies.ofTombstone(request, tombstone);
    }

    /** To a row's representatives, about the whole row or a key within it. */
    private record RowHop(Row row, Key scope, ZoneTiming timing) implements Hop {
        @Override
        public List<Address> candidates() {
            return row.head().contacts().stream().map(Contact::address).toList();
        }

        @Override
        public byte[] route() {
            ByteWriter out = new ByteWriter();
            row.key().write(out);
            out.bool(isWhole());
            if (!isWhole()) {
                scope.write(out);
            }
            return out.fixed32((int) row.head().names().hash()).toByteArray();
        }

        @Override
        public long marginMillis(long leftMillis) {
            return Math.min(timing.replyMillis(), Math.min(leftMillis / 8 + timing.delayMillis(), leftMillis / 2));
        }

        @Override
        public boolean failsOver() {
            return true;
        }

        @Override
        public boolean accepts(Peer peer) {
            return row.key().covers(peer.name());
        }

        /** A host that has restarted apart from the rest of its zone replies only for the few that it knows. */
        @Override
        public Reply checked(Reply reply, ByteReader note) {
            boolean complete = (scope.kind == Key.Kind.HOST && reply.coverage().hosts() > 0)
                    || note.remaining() == 0
                    || NameSketch.read(note).accountsFor(row.head().names());
            return complete ? reply : reply.with(reply.coverage().lacking(List.of(scope.someOf())), reply.state());
        }

        @Override
        public Reply lacking() {
            return Reply.lacking(row.key().label());
        }

        private boolean isWhole() {
            return scope.equals(row.key());
        }
    }
}
