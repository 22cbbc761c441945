package dev.orrery.protocol.queries;

import dev.orrery.api.Connectivity;
import dev.orrery.api.Consistency;
import dev.orrery.api.Coverage;
import dev.orrery.base.Names;
import dev.orrery.base.Signal;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.services.Membership;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Works out this host's {@link Connectivity}.
 *
 * <p>A host on the small side of a partition evicts the others in steps, and the first step looks just like one death.
 * So a failure is <em>unconfirmed</em> until a roll call, which is a one-off count of the fleet, is answered by at least
 * half of the hosts that there were before it. After a real death that takes a round trip. Confirmed failures are never
 * held against the host again, so a fleet may dwindle one host at a time. A host whose unconfirmed failures outnumber the
 * hosts that it has left is cut off, until enough of them return or are forgotten. Exactly half is not cut off, since
 * otherwise neither of two hosts could outlive the other.
 *
 * <p>There is a roll call only if something waits to act on the failure, and only in a fleet small enough for every host
 * to hold one. Otherwise a failure is confirmed by {@link PartitionTiming#stepGapMillis} passing without the host being cut off. In a
 * large fleet the failure of a single host is not waited for, if peers are heard.
 */
public final class PartitionDetector {
    private static final int MAX_ROLL_CALL_HOSTS = 256;
    /** So few that deaths in quick succession could outnumber them, so these hold a roll call even if nothing waits. */
    private static final int FEW_HOSTS = 8;

    private static final int MAX_STEPS = 64;

    /** The counts just before some hosts failed. */
    private record Drop(long atMillis, long alive, long failures) {}

    private final NodeContext context;
    private final Overlay overlay;
    private final QueryService queries;
    private final Membership membership;
    private final Task task;
    private final Signal changes = new Signal();
    private int watchers;
    private final Deque<Drop> unconfirmed = new ArrayDeque<>(0);

    private Connectivity status = Connectivity.CONNECTED;
    private Headcount count = new Headcount(0, 0);

    private boolean metPeer;
    /** Every rise in the count of failed hosts, added up. */
    private long failures;

    private long doubtSince = Time.NEVER;
    private long doubtUntil = Time.LONG_AGO;
    private long wantedUntil = Time.LONG_AGO;
    private @Nullable CompletableFuture<Reading> rollCall;
    private long rollCallAt = Time.LONG_AGO;
    private boolean outnumbered;
    private long fewestLost;
    private long recoverAt = Time.NEVER;

    public PartitionDetector(NodeContext context, Overlay overlay, Membership membership, QueryService queries) {
        this.membership = membership;
        this.task = context.scheduler.task(TurnStep.WATCH, this::run).wokenBy(overlay.changes());
        this.context = context;
        this.overlay = overlay;
        this.queries = queries;
    }

    public Connectivity status() {
        boolean unanswered = status == Connectivity.CHECKING && outnumbered;
        return unanswered ? Connectivity.CUT_OFF : status;
    }

    /** Has failures confirmed by roll call for the next few seconds. */
    public void want() {
        wantedUntil = context.now() + timing().stepGapMillis();
        task.wakeAt(unconfirmed.isEmpty() ? Time.NEVER : Time.LONG_AGO);
    }

    /** Fires when the {@link #status} has changed. */
    Signal changes() {
        return changes;
    }

    /** Has failures confirmed by roll call for as long as some watcher waits to act on them. */
    void countWatcher(int added) {
        watchers += added;
        task.wake();
    }

    PartitionTiming timing() {
        return new PartitionTiming(overlay.detectionMillis());
    }

    private long run() {
        if (!membership.joined()) {
            return Time.NEVER;
        }
        Connectivity before = status();
        observe(overlay.headcount());
        long dueAt = review();
        if (status() != before) {
            changes.fire();
        }
        return dueAt;
    }

    private long review() {
        if (!metPeer && count.failed() > count.alive() && !status.isCutOff()) {
            cutOff(Connectivity.ALONE);
        }
        if (status.isCutOff()) {
            return awaitReturn();
        }
        if (unconfirmed.isEmpty()) {
            return Time.NEVER;
        }
        if (lost() > count.alive()) {
            cutOff(Connectivity.CUT_OFF);
            return Time.NEVER;
        }
        boolean small = count.alive() <= MAX_ROLL_CALL_HOSTS;
        boolean needed = watchers > 0 || context.now() < wantedUntil || count.alive() <= FEW_HOSTS;
        return small && needed ? callRoll() : awaitQuiet(small);
    }

    private void observe(Headcount latest) {
        long rise = latest.failed() - count.failed();
        if (rise > 0 && metPeer) {
            long now = context.now();
            if (unconfirmed.size() < MAX_STEPS) {
                unconfirmed.add(new Drop(now, count.alive(), failures));
            }
            failures += rise;
            rollCall = null;
            rollCallAt = Math.min(rollCallAt, now + timing().rollCallGapMillis());
            if (rise > 1
                    || context.time.since(overlay.currentAsOf())
                            > new PartitionTiming(context.config.failureTimeoutMillis()).silenceMillis()) {
                doubtSince = now < doubtUntil ? doubtSince : now;
                doubtUntil = Math.min(now + timing().stepGapMillis(), doubtSince + timing().maxDoubtMillis());
            }
        }
        count = latest;
        metPeer |= latest.alive() > 1;
    }

    /** The unconfirmed failures that still stand. Each bound takes out what has since returned, left or been forgotten. */
    private long lost() {
        Drop first = unconfirmed.peekFirst();
        if (status == Connectivity.ALONE || first == null) {
            return status == Connectivity.ALONE ? count.failed() : 0;
        }
        long fewer = Math.max(0, first.alive() - count.alive());
        return Math.min(fewer, Math.min(failures - first.failures(), count.failed()));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private long callRoll() {
        status = Connectivity.CHECKING;
        long now = context.now();
        if (rollCall == null && now >= rollCallAt) {
            rollCall = new CompletableFuture<>();
            rollCall.whenComplete((reading, error) -> task.wake());
            rollCallAt = now + timing().rollCallGapMillis();
            Query query = Query.compile("SELECT count(*) FROM hosts", Limits.ONE_OFF);
            queries.query(new QueryExecution.Spec(query, Names.ROOT, Consistency.FRESH, false), rollCall);
        }
        if (rollCall == null) {
            return rollCallAt;
        }
        if (!rollCall.isDone()) {
            return Time.NEVER;
        }
        Coverage answered = rollCall.handle((reading, error) -> error == null ? reading.coverage() : null)
                .getNow(null);
        rollCall = null;
        if (answered != null && 2 * answered.hosts() >= count.alive() + lost()) {
            confirm();
            return Time.NEVER;
        }
        outnumbered = true;
        rollCallAt = now + timing().rollCallRetryMillis();
        return rollCallAt;
    }

    private long awaitQuiet(boolean small) {
        long now = context.now();
        rollCall = null;
        outnumbered = false;
        if (!small && now < doubtUntil) {
            status = Connectivity.CHECKING;
            return doubtUntil;
        }
        unconfirmed.removeIf(drop -> now >= drop.atMillis() + timing().stepGapMillis());
        status = small && !unconfirmed.isEmpty() ? Connectivity.CHECKING : Connectivity.CONNECTED;
        return unconfirmed.isEmpty() ? Time.NEVER : unconfirmed.getFirst().atMillis() + timing().stepGapMillis();
    }

    private long awaitReturn() {
        long lost = lost();
        // What a restarted host remembers includes old failures, so it takes the fleet as it finds it.
        if (lost > count.alive() && !(status == Connectivity.ALONE && metPeer)) {
            recoverAt = Time.NEVER;
        } else if (recoverAt == Time.NEVER || lost < fewestLost) {
            fewestLost = lost;
            recoverAt = context.now() + (lost == 0 ? timing().returnedMillis() : timing().returnGapMillis());
        } else if (context.now() >= recoverAt) {
            confirm();
        }
        return recoverAt;
    }

    private void cutOff(Connectivity how) {
        status = how;
        rollCall = null;
        if (how == Connectivity.CUT_OFF) {
            context.log.warn("cut off", how.explanation() + ". Until then, watches and DNS keep their last answers");
        }
    }

    private void confirm() {
        status = Connectivity.CONNECTED;
        unconfirmed.clear();
        outnumbered = false;
        recoverAt = Time.NEVER;
        doubtUntil = Time.LONG_AGO;
    }
}
