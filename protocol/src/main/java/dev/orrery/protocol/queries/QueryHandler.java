package dev.orrery.protocol.queries;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.protocol.Surveys;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.RequestHandler;
import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Pass;
import dev.orrery.sql.plan.Query;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The questions of one-off queries, and this host's replies to them. */
public final class QueryHandler {
    private static final int MAX_CALLS = 16_384;

    private final NodeContext context;
    private final HostRow host;
    private final ExpiringMap<String, Query> compiled;

    /** For each snapshot, the stamp of the last write before this host first heard of it. */
    private final ExpiringMap<Long, Long> floors;

    public QueryHandler(NodeContext context, HostRow host) {
        this.context = context;
        this.host = host;
        this.compiled = new ExpiringMap<>(context.time, 60_000, 16);
        this.floors = new ExpiringMap<>(context.time, AttributeHistory.KEEP_MILLIS, MAX_CALLS);
    }

    /** @param cut null to read each host as it is */
    byte[] question(Query query, Pass pass, @Nullable SnapshotCut cut) {
        compiled.put(query.sql(), query);
        ByteWriter out = new ByteWriter()
                .u8(Surveys.SQL)
                .text(query.sql())
                .bytes(pass.bindings())
                .bool(cut != null);
        if (cut != null) {
            cut.write(out);
        }
        return out.toByteArray();
    }

    public RequestHandler open(ByteReader in) {
        Pass pass = compile(in.text()).pass(in.bytes());
        SnapshotCut cut = in.bool() ? SnapshotCut.read(in) : null;
        if (cut != null) {
            context.observe(cut.stamp());
        }
        return new RequestHandler() {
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

    /** With the limits of a one-off query. */
    Query compile(String sql) {
        Query query = compiled.get(sql);
        if (query == null) {
            query = Query.compile(sql, Limits.ONE_OFF);
            compiled.put(sql, query);
        }
        return query;
    }

    /** Null if the cut would lack a write that may be older than the call, or is older than the history. */
    private @Nullable Host rowAt(SnapshotCut cut) {
        AttributeHistory history = host.attributes.history;
        history.keep();
        Long floor = floors.get(cut.call());
        if (floor == null) {
            floor = history.lastStamp();
            floors.put(cut.call(), floor);
        }
        // A clock does not follow an absurd stamp, and later writes could then fall below it.
        boolean between = floor < cut.stamp() && cut.stamp() <= context.stamp();
        return between && host.uptimeMillis() >= cut.minUptimeMillis() ? host.before(cut.stamp()) : null;
    }
}
