package dev.orrery.protocol.queries;

import dev.orrery.api.Consistency;
import dev.orrery.api.Coverage;
import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Names;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Reasons;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.Scope;
import dev.orrery.sql.Result;
import dev.orrery.sql.plan.Pass;
import dev.orrery.sql.plan.Query;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs one one-off query over {@code hosts}. An attempt takes its passes in turn, and is made again if they did not all
 * read the same hosts.
 *
 * <p>A snapshot first tries the next stamp of this host's clock. A host whose clock was already there, and has written
 * since, declines. The replies bring every host's clock here, so the second attempt is past them all.
 *
 * <p>A host that restarts has lost its clock, and with it what its attributes depend on. That does no harm if it started
 * before the call, because the cut has every write from before then. If one did not, the call begins again.
 */
public final class QueryExecution {
    private static final int MAX_ATTEMPTS = 6;

    /** After this long an attempt makes do with what it has. */
    private static final long PATIENCE_MILLIS = 12_000;

    /** After this long no pass begins, so that the last is back before a caller gives up. */
    private static final long GIVE_UP_MILLIS = 19_000;

    /** Once the call has begun this many times, hosts that have only just started are left out. */
    private static final int PATIENT_BEGINNINGS = 2;

    /** @param explain whether the answer is to describe the states, instead of finishing them */
    public record Spec(Query query, String zone, Consistency consistency, boolean explain) {}

    private final NodeContext context;
    private final Overlay overlay;
    private final QueryHandler queryHandler;
    private final Spec spec;
    private final CompletableFuture<Reading> done;
    private final long askedAt;
    private final HostMemory memory;
    /** The results of the passes so far. */
    private final Reservation subqueries;

    private int attempts;
    private int beginnings;
    private long call;
    private long begunAt;
    private long minUptimeMillis;

    @SuppressWarnings("FutureReturnValueIgnored")
    QueryExecution(
            NodeContext context,
            Overlay overlay,
            QueryHandler queryHandler,
            Spec spec,
            CompletableFuture<Reading> done) {
        this.context = context;
        this.overlay = overlay;
        this.queryHandler = queryHandler;
        this.spec = spec;
        this.done = done;
        this.askedAt = context.now();
        this.memory = context.config.hostMemory();
        this.subqueries = memory.open();
        done.whenComplete((reading, error) -> subqueries.close());
    }

    void begin() {
        beginnings++;
        call = isSnapshot() ? context.random.nextLong() : 0;
        begunAt = context.now();
        attempt();
    }

    private void attempt() {
        attempts++;
        subqueries.close();
        new Attempt(isSnapshot() ? new SnapshotCut(call, context.clock.next(), minUptimeMillis) : null)
                .ask(spec.query.firstPass());
    }

    private void beginAgain(long elapsedMillis) {
        if (!mayRetry()) {
            throw new OrreryException(
                    OrreryException.Kind.UNAVAILABLE,
                    "hosts kept starting while the snapshot was taken; try again, or ask with the consistency fresh");
        }
        if (beginnings >= PATIENT_BEGINNINGS) {
            minUptimeMillis = 2 * Math.max(minUptimeMillis, elapsedMillis);
        }
        begin();
    }

    private boolean isSnapshot() {
        return spec.consistency == Consistency.SNAPSHOT;
    }

    private boolean mayRetry() {
        return attempts < MAX_ATTEMPTS && context.time.since(askedAt) < PATIENCE_MILLIS;
    }

    /** One run through the passes. */
    private final class Attempt {
        private final @Nullable SnapshotCut cut;
        private final Set<String> missing = new HashSet<>(2);
        private List<String> reasons = List.of();
        private @Nullable Long hostsHash;
        private long hosts = Long.MAX_VALUE;
        private long failed;
        private boolean uneven;

        Attempt(@Nullable SnapshotCut cut) {
            this.cut = cut;
        }

        void ask(Pass pass) {
            if (context.time.since(askedAt) > GIVE_UP_MILLIS) {
                throw new OrreryException(
                        OrreryException.Kind.UNAVAILABLE,
                        "the query's " + spec.query.passes() + " passes took over " + GIVE_UP_MILLIS / 1000
                                + " s, as hosts were slow to reply; try again, or ask about a smaller zone");
            }
            overlay.ask(
                    Scope.zone(spec.zone),
                    new Request.Ask(queryHandler.pass(spec.query, pass, cut)),
                    QueryService.unlessRefused(spec.zone, done, reply -> replied(pass, reply)));
        }

        private void replied(Pass pass, Reply reply) {
            PartialResult partial = memory.run(QueryHandler.WORK, () -> PartialResult.decode(reply.state()));
            long elapsedMillis = context.time.since(begunAt);
            boolean otherHosts = hostsHash != null && hostsHash != partial.hostsHash();
            // An agent that is asked in its first millisecond, and is alone, has its own reply at once.
            if (cut != null && elapsedMillis > 0 && partial.uptimeMillis() <= elapsedMillis + elapsedMillis / 100) {
                beginAgain(elapsedMillis);
            } else if ((otherHosts || partial.declined() > 0) && mayRetry()) {
                attempt();
            } else {
                // While the passes read the same hosts, the latest account of the others is the best.
                uneven |= otherHosts;
                if (!uneven) {
                    missing.clear();
                    reasons = List.of();
                    failed = 0;
                }
                hostsHash = partial.hostsHash();
                hosts = Math.min(hosts, reply.hosts() - partial.declined());
                failed = Math.max(failed, reply.failed());
                missing.addAll(reply.missing());
                reasons = Reasons.merge(reasons, reply.reasons());
                missing.addAll(partial.decliners());
                if (partial.declined() > partial.decliners().size() || (otherHosts && missing.isEmpty())) {
                    missing.add(Names.child(spec.zone, "*"));
                }
                advance(pass, partial);
            }
        }

        private void advance(Pass pass, PartialResult partial) {
            if (pass.isLast()) {
                finish(pass, partial, () -> pass.finish(partial.state(pass)));
                return;
            }
            try {
                ask(memory.run(QueryHandler.WORK, subqueries, () -> pass.next(partial.state(pass))));
            } catch (SqlException pastLimit) {
                finish(pass, partial, () -> {
                    throw pastLimit;
                });
            }
        }

        private void finish(Pass pass, PartialResult partial, Supplier<Result> rows) {
            done.complete(Reading.asked(
                    context,
                    spec.zone,
                    spec.explain ? () -> pass.explain(partial.state(pass)) : rows,
                    new Coverage(hosts, List.copyOf(missing), failed),
                    reasons,
                    context.time.since(askedAt),
                    partial.sizeBytes() + subqueries.bytes()));
        }
    }
}
