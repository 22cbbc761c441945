package dev.orrery.protocol;

import dev.orrery.protocol.fold.Definition;
import dev.orrery.protocol.fold.Standing;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Tally;
import dev.orrery.protocol.support.Hashes;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Tells watchers when their answers' inputs change. An answer that other hosts must be asked for is polled. */
final class Watches {
    private static final long REMOTE_MILLIS = 250;
    private static final long EVERY_HOST_MILLIS = 1_000;

    private final Station station;
    private final Inquiries inquiries;
    private final PartitionDetector detector;
    private final List<Subscription> subscriptions = new ArrayList<>(0);
    private long seenRevision = -1;
    private long dueAt = Time.NEVER;
    private Connectivity seenConnectivity = Connectivity.CONNECTED;
    private int lastGoodWatches;

    Watches(Station station, Inquiries inquiries, PartitionDetector detector) {
        this.detector = detector;
        this.station = station;
        this.inquiries = inquiries;
    }

    Watch add(String name, String zone, Watcher watcher) {
        Subscription subscription = new Subscription(name, zone, watcher);
        subscriptions.add(subscription);
        dueAt = Time.LONG_AGO;
        return subscription;
    }

    /** The same, but it keeps back the readings that should not be acted on. */
    Watch addLastGood(String name, String zone, Watcher watcher) {
        lastGoodWatches++;
        return add(name, zone, new LastGoodWatcher(station.time, detector, watcher));
    }

    /** Ends every watch, or only those that have had no reading yet. */
    void end(OrreryException reason, boolean all) {
        for (Subscription subscription : List.copyOf(subscriptions)) {
            if (all || !subscription.started) {
                subscription.end(reason);
            }
        }
    }

    long poll(long revision) {
        // First, so that no reading shows a failure that the detector has not seen.
        long detectorDueAt = detector.poll(revision, lastGoodWatches > 0);
        if (detector.status() != seenConnectivity) {
            seenConnectivity = detector.status();
            dueAt = Time.LONG_AGO;
        }
        return Math.min(detectorDueAt, checkAll(revision));
    }

    private long checkAll(long revision) {
        if (subscriptions.isEmpty() || (revision == seenRevision && station.now() < dueAt)) {
            return subscriptions.isEmpty() ? Time.NEVER : dueAt;
        }
        seenRevision = revision;
        dueAt = Time.NEVER;
        for (Subscription subscription : List.copyOf(subscriptions)) {
            subscription.check();
            subscription.release();
        }
        return dueAt;
    }

    boolean isEmpty() {
        return subscriptions.isEmpty();
    }

    private final class Subscription implements Watch {
        private final String name;
        private final String zone;
        private final Watcher watcher;
        private boolean started;
        private boolean cancelled;
        private long seenHash;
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
                lastGoodWatches--;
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
                dueAt = Math.min(dueAt, gate.release());
            }
        }

        void check() {
            try {
                String path = Names.zone(zone);
                Definition definition = inquiries.find(name);
                Standing standing = inquiries.local(definition, path);
                if (standing == null) {
                    ask(definition, path);
                    return;
                }
                long hash = Hashes.of(definition.queryId(), standing.fingerprint());
                if (!started || hash != seenHash) {
                    seenHash = hash;
                    tell(inquiries.reading(definition.query(), path, standing));
                }
            } catch (OrreryException e) {
                end(e);
            } catch (SqlException e) {
                end(new OrreryException(OrreryException.Kind.BAD_INPUT, String.valueOf(e.getMessage())));
            }
        }

        @SuppressWarnings("FutureReturnValueIgnored")
        private void ask(Definition definition, String path) {
            if (station.now() >= askAt) {
                askAt = Time.NEVER;
                CompletableFuture<Reading> reply = new CompletableFuture<>();
                reply.whenComplete((reading, error) -> {
                    boolean costly = Inquiries.needsEveryHost(definition.query(), path);
                    askAt = station.now() + (costly ? EVERY_HOST_MILLIS : REMOTE_MILLIS);
                    dueAt = Math.min(dueAt, askAt);
                    if (error == null) {
                        tell(reading);
                    } else if (error instanceof OrreryException refusal) {
                        refused(refusal, definition, path);
                    }
                    release();
                });
                inquiries.get(name, path, reply);
            }
            dueAt = Math.min(dueAt, askAt);
        }

        /** A zone that was never there is a mistake; one that has emptied is news. */
        private void refused(OrreryException refusal, Definition definition, String path) {
            if (!started) {
                end(refusal);
            } else if (refusal.kind() == OrreryException.Kind.NOT_FOUND) {
                tell(inquiries.reading(definition.query(), path, Tally.EMPTY, station.now()));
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
