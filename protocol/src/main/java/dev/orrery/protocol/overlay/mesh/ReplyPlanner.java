package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.Coverage;
import dev.orrery.api.Member;
import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Child;
import dev.orrery.protocol.overlay.Folded;
import dev.orrery.protocol.overlay.MemberCodec;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.Scope;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;

/** For each kind of request, what this host replies and how it merges the replies of others. */
record ReplyPlanner(
        NodeContext context,
        CatalogReplica replica,
        TreeAggregation aggregation,
        FailedHosts failedHosts,
        Neighborhood neighborhood) {
    private static final byte[] NOTHING = {};
    private static final int REPRESENTATIVES = 3;

    /**
     * @param own this host's reply
     * @param ofFailed what the leader replies for the failed hosts of the scope
     */
    record Plan(Supplier<Reply> own, Function<Tree, Reply> ofFailed, Function<List<byte[]>, byte[]> merge) {}

    /** Throws {@link MalformedException} if this host cannot run the request. */
    Plan plan(Request request, Scope scope) {
        Function<Tree, Reply> countFailed = failed(scope, member -> NOTHING);
        if (request instanceof Request.Ask ask) {
            return new Plan(() -> Reply.own(context, ask.handler()), countFailed, ask.handler()::merge);
        }
        if (request instanceof Request.ReadStanding read) {
            Query query = query(read.queryId());
            Cell cell = SubtreeStates.ownCell(context, query, aggregation.own().get(read.queryId()));
            return new Plan(
                    () -> new Reply(
                            new Coverage(cell.hosts(), cell.missing(), 0),
                            cell.encodedState(query),
                            "",
                            cell.reasons()),
                    countFailed,
                    states -> query.encode(
                            query.merge(states.stream().map(query::decode).toList())));
        }
        if (request instanceof Request.ListChildren list) {
            return new Plan(
                    () -> Reply.of(1, 0, encode(ownChild(scope, list.queryIds()))),
                    failed(scope, member -> encode(child(scope, member.name(), 0, member.hosts(), Cells.NONE))),
                    this::mergeChildren);
        }
        if (request instanceof Request.ListMembers) {
            List<String> neighbors =
                    neighborhood.links().stream().map(Link::name).toList();
            Member self = new Member(
                    context.self.name(), context.self.address().toString(), Member.Status.ALIVE, 1, neighbors);
            return new Plan(
                    () -> Reply.of(1, 0, MemberCodec.encode(self)),
                    tree -> Reply.merge(
                            List.of(failed(scope, MemberCodec::encode).apply(tree), left(scope, tree)),
                            Reply::concatenate,
                            scope.label()),
                    Reply::concatenate);
        }
        String name = ((Request.Forget) request).name();
        return new Plan(
                () -> Reply.EMPTY,
                tree -> Reply.of(0, 0, failedHosts.forget(name, tree) ? new byte[] {Overlay.FORGOTTEN} : NOTHING),
                Reply::concatenate);
    }

    /** Drops the children that have only failed hosts. They were carried so far only to be counted. */
    static Reply liveChildren(Reply reply) {
        ByteWriter out = new ByteWriter();
        try {
            reply.records(Child::read).stream()
                    .filter(child -> child.members() > 0)
                    .forEach(child -> child.write(out));
        } catch (MalformedException e) {
            // Whoever reads the reply next reports it.
            return reply;
        }
        return reply.with(reply.coverage(), out.toByteArray());
    }

    /** Whether a child's subtree may have something to reply. Only the current tree's states can rule that out. */
    boolean enters(Request request, Tree tree, Tree.Branch child) {
        TreeAggregation.CompleteTree complete = aggregation.complete();
        if (!(request instanceof Request.Ask ask)
                || complete == null
                || !aggregation.isCurrent()
                || complete.tree().epoch() != tree.epoch()) {
            return true;
        }
        return ask.handler()
                .enters(
                        id -> complete.states()
                                .below(tree.children().indexOf(child))
                                .get(id),
                        child.hosts()::contains);
    }

    private Function<Tree, Reply> failed(Scope scope, Function<Member, byte[]> record) {
        return tree -> {
            List<Member> failed = failedHosts.failed(scope, tree);
            return Reply.of(
                    0,
                    failed.stream().mapToLong(Member::hosts).sum(),
                    Reply.concatenate(failed.stream().map(record).toList()));
        };
    }

    private Reply left(Scope scope, Tree tree) {
        List<byte[]> records =
                failedHosts.left(scope, tree).stream().map(MemberCodec::encode).toList();
        return Reply.of(0, 0, Reply.concatenate(records));
    }

    private Query query(long queryId) {
        Definition definition = replica.catalog().active(queryId);
        try {
            if (definition != null) {
                return replica.compiled.get(definition);
            }
        } catch (SqlException | OrreryException e) {
            throw new MalformedException("this host cannot run a query: " + e.getMessage());
        }
        throw new MalformedException("this host does not have the standing query that it was asked about");
    }

    private Child ownChild(Scope scope, List<Long> queryIds) {
        NavigableMap<Long, Cell> cells = aggregation.own().toMap();
        cells.keySet().retainAll(queryIds);
        return child(scope, context.self.name(), 1, 0, Cells.of(cells));
    }

    private static Child child(Scope scope, String host, long members, long failed, Cells cells) {
        int end = host.indexOf('/', scope.path().length() + 1);
        String name = end < 0 ? host : host.substring(0, end);
        return new Child(name, end < 0, members, failed, members > 0 ? List.of(host) : List.of(), cells);
    }

    private byte[] mergeChildren(List<byte[]> states) {
        Map<String, List<Child>> byName = new TreeMap<>();
        for (Child child : Reply.of(0, 0, Reply.concatenate(states)).records(Child::read)) {
            byName.computeIfAbsent(child.name() + (child.isHost() ? "" : "/"), unused -> new ArrayList<>(1))
                    .add(child);
        }
        ByteWriter out = new ByteWriter();
        byName.values().forEach(parts -> (parts.size() == 1 ? parts.get(0) : merge(parts)).write(out));
        return out.toByteArray();
    }

    private Child merge(List<Child> parts) {
        Child first = parts.get(0);
        List<Child> live = parts.stream().filter(part -> part.members() > 0).toList();
        String some = Scope.zone(first.name()).label();
        NavigableMap<Long, Cell> cells = new TreeMap<>();
        live.forEach(part -> cells.putAll(part.cells().toMap()));
        cells.keySet().removeIf(id -> replica.catalog().active(id) == null);
        cells.replaceAll((id, any) -> {
            Folded folded = new Folded();
            live.forEach(part -> folded.add(part.cells().get(id), some));
            return folded.build().toCell(query(id), some);
        });
        return new Child(
                first.name(),
                first.isHost(),
                parts.stream().mapToLong(Child::members).sum(),
                parts.stream().mapToLong(Child::failed).sum(),
                live.stream()
                        .flatMap(part -> part.representatives().stream())
                        .sorted()
                        .limit(REPRESENTATIVES)
                        .toList(),
                Cells.of(cells));
    }

    private static byte[] encode(Child child) {
        ByteWriter out = new ByteWriter();
        child.write(out);
        return out.toByteArray();
    }
}
