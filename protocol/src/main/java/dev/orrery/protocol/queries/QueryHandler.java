package dev.orrery.protocol.queries;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MalformedException;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.RequestHandler;
import dev.orrery.protocol.overlay.RequestHandlers;
import dev.orrery.protocol.services.QueryCache;
import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Pass;
import dev.orrery.sql.plan.Query;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Answers the passes of one-off queries for this host, and merges the replies of others. */
public final class QueryHandler {
    static final String WORK = "this query";

    private static final int MAX_CALLS = 16_384;

    private final NodeContext context;
    private final HostRow host;
    private final HostMemory memory;
    private final QueryCache compiled;

    /** For each snapshot, the stamp of the last write before this host first heard of it. */
    private final ExpiringMap<Long, Long> lastWriteBeforeCall;

    public QueryHandler(NodeContext context, HostRow host, RequestHandlers handlers) {
        handlers.register(RequestHandler.Kind.QUERY, this::read);
        this.context = context;
        this.host = host;
        this.memory = context.config.hostMemory();
        this.compiled = new QueryCache(context, sql -> Query.compile(sql, Limits.ONE_OFF));
        this.lastWriteBeforeCall = new ExpiringMap<>(context.time, AttributeHistory.KEEP_MILLIS, MAX_CALLS);
    }

    /** @param cut null to read each host as it is */
    RequestHandler pass(Query query, Pass pass, @Nullable SnapshotCut cut) {
        return new PassRequest(query.sql(), pass.bindings(), cut, held -> pass);
    }

    private RequestHandler read(ByteReader in) {
        String sql = in.text();
        byte[] bindings = in.bytes();
        SnapshotCut cut = in.bool() ? SnapshotCut.read(in) : null;
        if (cut != null) {
            context.clock.observe(cut.stamp());
        }
        // It is compiled at each use, so that a request that waits for other hosts holds no constants.
        return new PassRequest(sql, bindings, cut, held -> {
            Query query = compile(sql, held);
            return memory.run(WORK, held, () -> query.pass(bindings));
        });
    }

    /** With the limits of a one-off query. */
    Query compile(String sql, Reservation held) {
        return compiled.get(sql, held);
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

    /** One pass of one query. A host that cannot compile it still passes it on, and passes the replies back unmerged. */
    private final class PassRequest implements RequestHandler {
        private final String sql;
        private final byte[] bindings;
        private final @Nullable SnapshotCut cut;
        private final Function<Reservation, Pass> compiler;

        PassRequest(String sql, byte[] bindings, @Nullable SnapshotCut cut, Function<Reservation, Pass> compiler) {
            this.sql = sql;
            this.bindings = bindings;
            this.cut = cut;
            this.compiler = compiler;
        }

        @Override
        public Kind kind() {
            return Kind.QUERY;
        }

        @Override
        public void write(ByteWriter out) {
            out.text(sql).bytes(bindings).bool(cut != null);
            if (cut != null) {
                cut.write(out);
            }
        }

        @Override
        public byte[] reply() {
            Host row = cut == null ? host : rowAt(cut);
            String name = context.self.name();
            if (row == null) {
                return PartialResult.declinedBy(name).encode();
            }
            try (Reservation held = memory.open()) {
                Pass pass = compiler.apply(held);
                return memory.run(
                        WORK,
                        held,
                        () -> PartialResult.of(name, host.uptimeMillis(), pass.encode(pass.lift(row)))
                                .encode());
            }
        }

        @Override
        public byte[] merge(List<byte[]> replies) {
            PartialResult all = PartialResult.concatenate(
                    replies.stream().map(PartialResult::decode).toList());
            try (Reservation held = memory.open()) {
                Pass pass = compiledOrNull(held);
                return (pass == null ? all : all.merged(pass)).encode();
            }
        }

        private @Nullable Pass compiledOrNull(Reservation held) {
            try {
                return compiler.apply(held);
            } catch (SqlException | OrreryException | MalformedException cannotRun) {
                return null;
            }
        }
    }
}
