package dev.orrery.protocol;

import static dev.orrery.protocol.OrreryException.Kind.CONFLICT;
import static dev.orrery.protocol.OrreryException.Kind.NOT_FOUND;

import dev.orrery.protocol.fold.Entry;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.KeyChange;
import dev.orrery.protocol.fold.MapName;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Survey;
import dev.orrery.protocol.link.ClusterKey;
import dev.orrery.sql.bytes.ByteReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Changes the cluster's keys, and after each change asks the hosts until all have stored it, or a few seconds pass. */
final class Rotation {
    private static final int MAX_KEYS = 16;
    private static final long CATCH_UP_MILLIS = 3_000;
    private static final long FIRST_PAUSE_MILLIS = 20;

    private final Station station;
    private final Registry registry;
    private final Installer installer;
    private final Archive archive;
    private final Fabric fabric;
    private final Platform timers;

    Rotation(Station station, Registry registry, Installer installer, Archive archive, Fabric fabric, Platform timers) {
        this.station = station;
        this.registry = registry;
        this.installer = installer;
        this.archive = archive;
        this.fabric = fabric;
        this.timers = timers;
    }

    void list(CompletableFuture<KeyReport> done) {
        survey(done, done::complete);
    }

    void install(ClusterKey key, CompletableFuture<KeyReport> done) {
        installer.requireAdmin("change keys");
        if (registry.catalog().hasRemoved(key.id())) {
            throw new OrreryException(
                    CONFLICT,
                    "the key " + ClusterKey.label(key.id())
                            + " was removed for good; make another with `orrery keygen`");
        }
        if (!ring().contains(key) && ring().size() >= MAX_KEYS) {
            throw new OrreryException(CONFLICT, "the cluster has its limit of " + MAX_KEYS + " keys; remove one");
        }
        commit(installation(key), done);
    }

    void use(long id, CompletableFuture<KeyReport> done) {
        installer.requireAdmin("change keys");
        commit(choose(find(id)), done);
    }

    void remove(long id, boolean force, CompletableFuture<KeyReport> done) {
        installer.requireAdmin("change keys");
        requireSpare(id);
        survey(done, report -> {
            requireSpare(id);
            String label = ClusterKey.label(id);
            boolean known = report.keys().stream().anyMatch(key -> key.id().equals(label));
            if (!known && !registry.catalog().hasRemoved(id)) {
                throw unknown(id);
            }
            if (!force && known) {
                requireNobodyStranded(report);
            }
            // The key in use may so far be only in key files, and those may go stale.
            installer.publish(choose(ring().get(0)));
            commit(held(KeyChange.remove(id)), done);
        });
    }

    Survey open(ByteReader in) {
        return KeyCensus.open(in, station.self.name(), archive.storedCatalog().ring(station.givenKeys));
    }

    private List<ClusterKey> ring() {
        return registry.catalog().ring(station.givenKeys);
    }

    private ClusterKey find(long id) {
        return ring().stream().filter(key -> key.id() == id).findFirst().orElseThrow(() -> unknown(id));
    }

    /** Spreads the key itself, and returns the entry that has hosts speak with it. */
    private Entry choose(ClusterKey key) {
        installer.publish(installation(key));
        return KeyChange.use(key.id(), installer.nextVersion(MapName.CLUSTER, KeyChange.IN_USE));
    }

    private Entry installation(ClusterKey key) {
        return held(KeyChange.install(key));
    }

    /** The catalog's entry that says the same, if it has one. */
    private Entry held(Entry change) {
        Entry held = registry.catalog().entry(change.name());
        return held != null && held.agreesWith(change) ? held : change;
    }

    private void requireSpare(long id) {
        if (ring().isEmpty() || ring().get(0).id() == id) {
            throw new OrreryException(
                    CONFLICT, "the key " + ClusterKey.label(id) + " is in use; first install another, and use that");
        }
    }

    private void requireNobodyStranded(KeyReport report) {
        String inUse = ClusterKey.label(ring().get(0).id());
        boolean everywhere =
                report.keys().stream().anyMatch(key -> key.id().equals(inUse) && key.installed() == report.hosts());
        List<String> doubts = new ArrayList<>();
        if (!everywhere) {
            doubts.add("some of " + Names.few(report.lagging()) + " have not stored the key in use");
        }
        if (!report.missing().isEmpty()) {
            doubts.add(Names.few(report.missing()) + " did not reply");
        }
        if (report.failed() > 0) {
            doubts.add(report.failed() + " failed (`orrery members --status failed` lists them)");
        }
        if (!report.left().isEmpty()) {
            doubts.add(Names.few(report.left()) + " stopped, and may return without the key in use");
        }
        if (!doubts.isEmpty()) {
            throw new OrreryException(
                    CONFLICT,
                    "removing the key could shut hosts out: " + String.join("; ", doubts)
                            + ". Wait for them, `orrery forget` those that are gone for good, or use --force and give them the new --key-file");
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void commit(Entry change, CompletableFuture<KeyReport> done) {
        CompletableFuture<Void> stored = new CompletableFuture<>();
        stored.whenComplete((nothing, error) -> {
            if (error == null) {
                awaitAll(station.now() + CATCH_UP_MILLIS, FIRST_PAUSE_MILLIS, done);
            } else {
                done.completeExceptionally(error);
            }
        });
        installer.commit(change, "the keys", stored);
    }

    private void awaitAll(long deadline, long pauseMillis, CompletableFuture<KeyReport> done) {
        Consumer<KeyReport> judge = report -> {
            if ((report.lagging().isEmpty() && report.missing().isEmpty()) || station.now() >= deadline) {
                done.complete(report);
            } else {
                awaitAll(deadline, 2 * pauseMillis, done);
            }
        };
        timers.at(station.now() + pauseMillis, () -> survey(done, judge));
    }

    /** Asks every host for its keys, and then who the hosts are. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void survey(CompletableFuture<KeyReport> done, Consumer<KeyReport> then) {
        fabric.surveyZone(
                Names.ROOT,
                KeyCensus.question(ring()),
                tally -> timers.soon(() -> {
                    CompletableFuture<Roster> listed = new CompletableFuture<>();
                    listed.whenComplete((roster, error) -> timers.soon(() -> {
                        if (error == null) {
                            Inquiries.unlessRefused(
                                            Names.ROOT, done, replies -> then.accept(KeyCensus.report(replies, roster)))
                                    .accept(tally);
                        } else {
                            done.completeExceptionally(error);
                        }
                    }));
                    new Members(fabric).list(Names.ROOT, listed);
                }));
    }

    private static OrreryException unknown(long id) {
        return new OrreryException(
                NOT_FOUND,
                "the key " + ClusterKey.label(id) + " is not installed; `orrery keys list` shows those that are");
    }
}
