package dev.orrery.protocol.queries;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.Hashes;
import dev.orrery.base.Names;
import dev.orrery.base.Signal;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.catalog.StandingMemory;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.StandingState;
import dev.orrery.protocol.services.Membership;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Tells watchers when their answers' inputs change. An answer that other hosts must be asked for is polled. */
public final class QueryWatches {
    private static final long REMOTE_MILLIS = 250;
    private static final long EVERY_HOST_MILLIS = 1_000;

    private final NodeContext context;
    private final QueryService queries;
    private final PartitionDetector detector;
    private final Membership membership;
    private final StandingMemory memory;
    private final Task task;
    private final List<Subscription> subscriptions = new ArrayList<>(0);

    public QueryWatches(
            NodeContext context,
            Membership membership,
            QueryService queries,
            PartitionDetector detector,
            StandingMemory memory,
            Signal inputs) {
        this.membership = membership;
        // It is made after the detector's task, so that no reading shows a failure that the detector has not seen.
        this.task = context.scheduler.task(TurnStep.WATCH, this::checkAll).wokenBy(inputs, detector.changes());
        this.detector = detector;
        this.context = context;
        this.queries = queries;
        this.memory = memory;
        memory.retries.listen(() -> subscriptions.forEach(Subscription::retry));
    }

    public QueryWatch add(String name, String zone, Watcher watcher) {
        Subscription subscription = new Subscription(name, zone, watcher);
        subscriptions.add(subscription);
        task.wake();
        return subscription;
    }

    /** The same, but it keeps back the readings that should not be acted on. */
    public QueryWatch addLastGood(String name, String zone, Watcher watcher) {
        detector.countWatcher(1);
        return add(name, zone, new LastGoodWatcher(context.time, detector, watcher));
    }

    private long checkAll() {
        if (subscriptions.isEmpty()) {
            return Time.NEVER;
        }
        for (Subscription subscription : List.copyOf(subscriptions)) {
            if (membership.joined()) {
                subscription.check();
                subscription.release();
            } else if (membership.hasLeft() || !subscription.started) {
                subscription.end(membership.unavailable());
            }
        }
        return Time.NEVER;
    }

    private final class Subscription implements QueryWatch {
        private final String name;
        private final String zone;
        private final Watcher watcher;
        private boolean started;
        private boolean cancelled;
        private boolean awaitsRetry;

        /** Null if the next reading is due whether or not its inputs have changed. */
        private @Nullable Long seenHash;

        private long askAt = Time.LONG_AGO;

        Subscription(String name, String zone, Watcher watcher) {
            this.name = name;
            this.zone = zone;
            this.watcher = watcher;
        }

        @Override
        public void cancel() {
            cancelled = true;
            if (subscriptions.remove(this) && watcher instanceof LastGoodWatcher) {
                detector.countWatcher(-1);
            }
        }

        @Override
        public void retryLater() {
            awaitsRetry = true;
            memory.retryLater();
        }

        void retry() {
            if (awaitsRetry) {
                awaitsRetry = false;
                seenHash = null;
                task.wake();
            }
        }

        void end(OrreryException reason) {
            if (!cancelled) {
                cancel();
                watcher.ended(reason);
            }
        }

        void release() {
            if (!cancelled && watcher instanceof LastGoodWatcher gate) {
                task.wakeAt(gate.release());
            }
        }

        void check() {
            try {
                String path = Names.zone(zone);
                Definition definition = queries.find(name);
                Query query = queries.compiled(definition);
                StandingState standing = queries.local(definition, path);
                if (standing == null) {
                    ask(query, path);
                    return;
                }
                long hash = Hashes.of(definition.queryId(), standing.fingerprint());
                if (seenHash == null || hash != seenHash) {
                    seenHash = hash;
                    tell(queries.reading(query, path, standing));
                }
            } catch (OrreryException e) {
                if (started && e.kind() == OrreryException.Kind.UNAVAILABLE) {
                    hold(e);
                    retryLater();
                } else {
                    end(e);
                }
            } catch (SqlException e) {
                end(new OrreryException(OrreryException.Kind.BAD_INPUT, String.valueOf(e.getMessage())));
            }
        }

        @SuppressWarnings("FutureReturnValueIgnored")
        private void ask(Query query, String path) {
            if (context.now() >= askAt) {
                askAt = Time.NEVER;
                CompletableFuture<Reading> reply = new CompletableFuture<>();
                reply.whenComplete((reading, error) -> {
                    boolean costly = QueryService.needsEveryHost(query, path);
                    askAt = context.now() + (costly ? EVERY_HOST_MILLIS : REMOTE_MILLIS);
                    task.wakeAt(askAt);
                    if (error == null) {
                        tell(reading);
                    } else if (error instanceof OrreryException refusal) {
                        refused(refusal, query, path);
                    }
                    release();
                });
                try {
                    queries.get(name, path, reply);
                } catch (OrreryException e) {
                    reply.completeExceptionally(e);
                }
            }
            task.wakeAt(askAt);
        }

        /** A zone that was never there is a mistake; one that has emptied is news. */
        private void refused(OrreryException refusal, Query query, String path) {
            if (!started) {
                end(refusal);
            } else if (refusal.kind() == OrreryException.Kind.NOT_FOUND) {
                tell(queries.reading(query, path, Reply.EMPTY, context.now()));
            } else {
                hold(refusal);
            }
        }

        private void hold(OrreryException reason) {
            seenHash = null;
            if (!cancelled) {
                watcher.held(reason);
            }
        }

        private void tell(Reading reading) {
            if (!cancelled) {
                started = true;
                watcher.changed(reading);
            }
        }
    }
}
