package dev.orrery.protocol.queries;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.RequestHandler;
import dev.orrery.protocol.overlay.RequestHandlers;
import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Pass;
import dev.orrery.sql.plan.Query;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Answers the passes of one-off queries for this host, and merges the replies of others. */
public final class QueryHandler {
    private static final int MAX_CALLS = 16_384;

    private final NodeContext context;
    private final HostRow host;
    private final ExpiringMap<String, Query> compiled;

    /** For each snapshot, the stamp of the last write before this host first heard of it. */
    private final ExpiringMap<Long, Long> lastWriteBeforeCall;

    public QueryHandler(NodeContext context, HostRow host, RequestHandlers handlers) {
        handlers.register(RequestHandler.Kind.QUERY, this::read);
        this.context = context;
        this.host = host;
        this.compiled = new ExpiringMap<>(context.time, 60_000, 16);
        this.lastWriteBeforeCall = new ExpiringMap<>(context.time, AttributeHistory.KEEP_MILLIS, MAX_CALLS);
    }

    /** @param cut null to read each host as it is */
    RequestHandler pass(Query query, Pass pass, @Nullable SnapshotCut cut) {
        return new RequestHandler() {
            @Override
            public Kind kind() {
                return Kind.QUERY;
            }

            @Override
            public void write(ByteWriter out) {
                out.text(query.sql()).bytes(pass.bindings()).bool(cut != null);
                if (cut != null) {
                    cut.write(out);
                }
            }

            @Override
            public byte[] reply() {
                Host row = cut == null ? host : rowAt(cut);
                String name = context.self.name();
                return (row == null
                                ? PartialResult.declinedBy(name)
                                : PartialResult.of(name, host.uptimeMillis(), pass.encode(pass.lift(row))))
                        .encode();
            }

            @Override
            public byte[] merge(List<byte[]> replies) {
                return PartialResult.merge(
                                replies.stream().map(PartialResult::decode).toList(), pass)
                        .encode();
            }
        };
    }

    private RequestHandler read(ByteReader in) {
        Query query = compile(in.text());
        Pass pass = query.pass(in.bytes());
        SnapshotCut cut = in.bool() ? SnapshotCut.read(in) : null;
        if (cut != null) {
            context.clock.observe(cut.stamp());
        }
        return pass(query, pass, cut);
    }

    /** With the limits of a one-off query. */
    Query compile(String sql) {
        return compiled.computeIfAbsent(sql, unused -> Query.compile(sql, Limits.ONE_OFF));
    }

    /** Null if the cut would lack a write that may be older than the call, or is older than the history. */
    private @Nullable Host rowAt(SnapshotCut cut) {
        AttributeHistory history = host.attributes.history;
        history.keep();
        Long lastWrite = lastWriteBeforeCall.get(cut.call());
        if (lastWrite == null) {
            lastWrite = history.lastStamp();
            lastWriteBeforeCall.put(cut.call(), lastWrite);
        }
        // A clock does not follow an absurd stamp, and later writes could then fall below it.
        boolean between = lastWrite < cut.stamp() && cut.stamp() <= context.clock.stamp();
        return between && host.uptimeMillis() >= cut.minUptimeMillis() ? host.before(cut.stamp()) : null;
    }
}
