package dev.orrery.protocol.overlay.zones;

import dev.orrery.api.Coverage;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.NameSketch;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.ReplyCollector;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.RequestHandler;
import dev.orrery.protocol.transport.Peer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs errands down the tree, and merges their tallies on the way back. A host that is asked about a key asks one host of
 * each row under it; rows are disjoint, so no host is counted twice, and a row that does not reply is named as missing.
 */
final class ZoneRouter {
    private static final int MAX_COURIERS = 65_536;
    private static final long HOP_MILLIS = 300;

    private record AskId(long instance, long id) {}

    private final NodeContext context;
    private final View view;
    private final Overlay.Client client;
    private final Dissemination dissemination;
    private final Map<Long, PendingRequest> couriers = new LinkedHashMap<>(2);
    private final ExpiringMap<AskId, Boolean> taken;
    private long nextId;
    private long dueAt = Time.NEVER;

    ZoneRouter(NodeContext context, View view, Overlay.Client client, Dissemination dissemination) {
        this.context = context;
        this.view = view;
        this.client = client;
        this.dissemination = dissemination;
        // Peers repeat a reply to an address, so one for the last run of this host can still come.
        this.nextId = context.random.nextLong(1L << 48);
        this.taken = new ExpiringMap<>(context.time, 2 * Overlay.ASK_MILLIS, 100_000);
    }

    /** Throws {@link MalformedException}, before it asks anyone, if this host cannot run the errand. */
    void start(Key scope, Request request, long budgetMillis, Consumer<Reply> done) {
        Table table = view.nearest(scope);
        if (request instanceof Request.ReadStanding read && table.scope.equals(scope)) {
            done.accept(readStanding(table, read));
        } else {
            RequestHandler handler = request instanceof Request.Ask ask ? client.survey(ask.question()) : null;
            new Job(request, handler, context.now() + budgetMillis).descend(table, scope, done);
        }
    }

    void receiveAsk(Peer from, ByteReader in, boolean joined) {
        long id = in.varint();
        Key via = Key.read(in);
        Key scope = in.bool() ? via : Key.read(in);
        long budget = in.upTo((int) Overlay.ASK_MILLIS);
        int expected = in.fixed32();
        Request request = Request.read(in);
        AskId askId = new AskId(from.instance(), id);
        if (taken.get(askId) != null) {
            return;
        }
        if (!joined || !via.covers(view.host) || couriers.size() >= MAX_COURIERS) {
            tell(from, id, null, null);
            return;
        }
        Table table = view.nearest(via);
        NameSketch names = via.equals(view.host) || !table.scope.equals(via)
                ? null
                : view.summary(table).names();
        NameSketch differing = names == null || (int) names.hash() == expected ? null : names;
        try {
            start(scope, request, budget, reply -> tell(from, id, reply, differing));
            taken.put(askId, true);
        } catch (MalformedException e) {
            tell(from, id, null, null);
            throw e;
        }
    }

    void receiveTell(Peer from, ByteReader in) {
        long id = in.varint();
        Reply reply = in.bool() ? Reply.read(in) : null;
        PendingRequest courier = couriers.get(id);
        if (courier == null) {
            return;
        }
        if (reply != null && courier.row.key().covers(from.name())) {
            boolean whole = !in.bool()
                    || NameSketch.read(in).accountsFor(courier.row.head().names());
            couriers.remove(id);
            courier.done.accept(whole || !courier.wholeRow ? reply : withShortfall(reply, courier.row.key()));
        } else {
            courier.declined();
            dueAt = Time.LONG_AGO;
        }
    }

    long poll() {
        if (context.now() < dueAt) {
            return dueAt;
        }
        dueAt = Time.NEVER;
        for (Map.Entry<Long, PendingRequest> entry : new ArrayList<>(couriers.entrySet())) {
            PendingRequest courier = entry.getValue();
            if (courier.hasGivenUp()) {
                couriers.remove(entry.getKey());
                courier.done.accept(Reply.lacking(courier.row.key().label()));
            } else {
                long next = courier.poll();
                dueAt = Math.min(dueAt, next);
            }
        }
        return dueAt;
    }

    /** A host that has restarted apart from the rest of its zone replies for the few that it knows. */
    private static Reply withShortfall(Reply reply, Key key) {
        return Reply.merge(List.of(reply, Reply.lacking(key.someOf())), Reply::concatenate, key.someOf());
    }

    /** @param names the hosts that this one replies for, if those are not the ones that the asker expects */
    private void tell(Peer to, long id, @Nullable Reply reply, @Nullable NameSketch names) {
        ByteWriter out = context.message(MessageType.TELL).varint(id).bool(reply != null);
        if (reply != null) {
            reply.write(out);
            out.bool(names != null);
            if (names != null) {
                names.write(out);
            }
        }
        context.transport.deliver(to.address(), out.toByteArray());
    }

    private Reply readStanding(Table table, Request.ReadStanding read) {
        Definition definition = client.catalog().active(read.queryId());
        Cell cell = Issuer.merge(definition, view.fold(table, read.queryId()), table.scope, context.log);
        if (definition == null || cell == null) {
            return Reply.lacking(table.scope.label());
        }
        long failed = view.summary(table).failed();
        return new Reply(new Coverage(cell.hosts(), cell.missing(), failed), cell.encodedState(definition.query()), "");
    }

    /** This host's part in one errand. */
    private final class Job {
        private final Request request;
        private final @Nullable RequestHandler handler;
        private final long deadline;

        Job(Request request, @Nullable RequestHandler handler, long deadline) {
            this.request = request;
            this.handler = handler;
            this.deadline = deadline;
        }

        void descend(Table table, Key scope, Consumer<Reply> done) {
            ReplyCollector replies = new ReplyCollector(this::merge, scope.someOf(), done);
            Consumer<Reply> ownReply = null;
            for (Branch branch : view.branches(table)) {
                Key key = branch.key();
                boolean within = scope.covers(key);
                if (!within && !key.covers(scope)) {
                    continue;
                }
                Consumer<Reply> reply = replies.expect();
                byte[] known = within && !key.equals(scope) ? known(branch) : null;
                if (known != null) {
                    reply.accept(Reply.of(branch.head().members(), branch.head().failed(), known));
                } else if (branch instanceof Row row) {
                    ask(row, within ? key : scope, reply);
                } else {
                    ownReply = reply;
                }
            }
            // The others were asked first, so that they work while this host does.
            if (ownReply != null) {
                answerOwn(table, ownReply);
            }
            boolean aboutMembers = request instanceof Request.ListMembers || request instanceof Request.Forget;
            for (Row tombstone : view.tombstones(table)) {
                boolean wanted = aboutMembers ? !tombstone.isGone() : !tombstone.isVacant();
                if (wanted && (scope.covers(tombstone.key()) || tombstone.key().covers(scope))) {
                    replies.expect().accept(Reply.of(0, tombstone.casualties(), buried(table, tombstone)));
                }
            }
            replies.close();
        }

        private void answerOwn(Table table, Consumer<Reply> reply) {
            Table below = view.below(table);
            if (below != null) {
                descend(below, below.scope, reply);
            } else {
                reply.accept(Reply.of(1, 0, handler == null ? RowReplies.NOTHING : handler.reply()));
            }
        }

        private byte @Nullable [] known(Branch branch) {
            if (handler != null && !handler.enters(branch::states, branch.key()::covers)) {
                return RowReplies.NOTHING;
            }
            return RowReplies.known(request, branch, client.catalog(), context.log);
        }

        private byte[] buried(Table table, Row tombstone) {
            if (request instanceof Request.Forget forget && RowReplies.concerns(forget, tombstone.key())) {
                Head head = tombstone.head();
                Row forgotten = tombstone.buried(
                        Row.Status.GONE, head.naming(head.names().allDeparted()), context.nextStamp());
                view.bury(table, new Tombstone(forgotten, context.now() + context.config.forgetAfterMillis(), true));
                dissemination.originate(table, forgotten, 0);
                return new byte[] {Overlay.FORGOTTEN};
            }
            return RowReplies.buried(request, tombstone);
        }

        private void ask(Row row, Key scope, Consumer<Reply> reply) {
            long id = nextId++;
            ByteWriter out = context.message(MessageType.ASK).varint(id);
            row.key().write(out);
            out.bool(scope.equals(row.key()));
            if (!scope.equals(row.key())) {
                scope.write(out);
            }
            long left = deadline - context.now();
            out.varint(Math.max(0, left - Math.min(HOP_MILLIS, left / 8)));
            request.write(out.fixed32((int) row.head().names().hash()));
            PendingRequest courier =
                    new PendingRequest(context, row, scope.equals(row.key()), out.toByteArray(), deadline, reply);
            couriers.put(id, courier);
            long next = courier.poll();
            dueAt = Math.min(dueAt, next);
        }

        private byte[] merge(List<byte[]> states) {
            return handler == null ? Reply.concatenate(states) : handler.merge(states);
        }
    }
}
