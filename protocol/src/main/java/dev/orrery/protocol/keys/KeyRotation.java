package dev.orrery.protocol.keys;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;

import dev.orrery.api.KeyReport;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Roster;
import dev.orrery.base.ByteReader;
import dev.orrery.base.Names;
import dev.orrery.base.Scheduler;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.KeyChange;
import dev.orrery.protocol.catalog.MapName;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.RequestHandler;
import dev.orrery.protocol.overlay.RequestHandlers;
import dev.orrery.protocol.overlay.Scope;
import dev.orrery.protocol.queries.MemberService;
import dev.orrery.protocol.queries.QueryService;
import dev.orrery.protocol.services.CatalogStore;
import dev.orrery.protocol.services.CatalogWriter;
import dev.orrery.protocol.services.ServiceTiming;
import dev.orrery.protocol.transport.ClusterKey;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Changes the cluster's keys, and after each change asks the hosts until all have stored it, or a few seconds pass. */
public final class KeyRotation {
    private static final int MAX_KEYS = 16;

    private final NodeContext context;
    private final CatalogReplica replica;
    private final CatalogWriter writer;
    private final CatalogStore store;
    private final Overlay overlay;
    private final Scheduler scheduler;

    public KeyRotation(
            NodeContext context,
            CatalogReplica replica,
            CatalogWriter writer,
            CatalogStore store,
            Overlay overlay,
            RequestHandlers handlers) {
        handlers.register(RequestHandler.Kind.KEYS, in -> handler(in.list(ByteReader::fixed64)));
        this.context = context;
        this.replica = replica;
        this.writer = writer;
        this.store = store;
        this.overlay = overlay;
        this.scheduler = context.scheduler;
    }

    void list(CompletableFuture<KeyReport> done) {
        countKeys(done, done::complete);
    }

    void install(ClusterKey key, CompletableFuture<KeyReport> done) {
        writer.requireAdmin("change keys");
        if (replica.catalog().hasRemoved(key.id())) {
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
        writer.requireAdmin("change keys");
        commit(choose(find(id)), done);
    }

    void remove(long id, boolean force, CompletableFuture<KeyReport> done) {
        writer.requireAdmin("change keys");
        requireNotInUse(id);
        countKeys(done, report -> {
            requireNotInUse(id);
            String label = ClusterKey.label(id);
            boolean known = report.keys().stream().anyMatch(key -> key.id().equals(label));
            if (!known && !replica.catalog().hasRemoved(id)) {
                throw unknown(id);
            }
            if (!force && known) {
                requireNobodyStranded(report);
            }
            // The key in use may so far be only in key files, and those may go stale.
            writer.publish(choose(ring().get(0)));
            commit(held(KeyChange.remove(id)), done);
        });
    }

    /** A key counts only once it is on this host's disk. */
    private RequestHandler handler(List<Long> expected) {
        return new KeyCountHandler(context.self.name(), ids(replica.ring(store.storedCatalog())), expected);
    }

    private static List<Long> ids(List<ClusterKey> keys) {
        return keys.stream().map(ClusterKey::id).toList();
    }

    private List<ClusterKey> ring() {
        return replica.ring(replica.catalog());
    }

    private ClusterKey find(long id) {
        return ring().stream().filter(key -> key.id() == id).findFirst().orElseThrow(() -> unknown(id));
    }

    /** Spreads the key itself, and returns the entry that makes it the key in use. */
    private Entry choose(ClusterKey key) {
        writer.publish(installation(key));
        return KeyChange.use(key.id(), writer.nextVersion(MapName.CLUSTER, KeyChange.IN_USE));
    }

    private Entry installation(ClusterKey key) {
        return held(KeyChange.install(key));
    }

    /** The catalog's entry that says the same, if it has one. */
    private Entry held(Entry change) {
        Entry held = replica.catalog().entry(change.name());
        return held != null && held.agreesWith(change) ? held : change;
    }

    private void requireNotInUse(long id) {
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
                ServiceTiming timing = ServiceTiming.toPeers(context, overlay);
                awaitAll(context.now() + timing.spreadMillis(), timing.stepMillis(), done);
            } else {
                done.completeExceptionally(error);
            }
        });
        writer.commit(change, "the keys", stored);
    }

    private void awaitAll(long deadline, long pauseMillis, CompletableFuture<KeyReport> done) {
        Consumer<KeyReport> judge = report -> {
            if ((report.lagging().isEmpty() && report.missing().isEmpty()) || context.now() >= deadline) {
                done.complete(report);
            } else {
                awaitAll(deadline, 2 * pauseMillis, done);
            }
        };
        scheduler.at(context.now() + pauseMillis, () -> countKeys(done, judge));
    }

    /** Asks every host for its keys, and then who the hosts are. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void countKeys(CompletableFuture<KeyReport> done, Consumer<KeyReport> then) {
        overlay.ask(
                Scope.EVERYONE,
                new Request.Ask(handler(ids(ring()))),
                reply -> scheduler.soon(() -> {
                    CompletableFuture<Roster> listed = new CompletableFuture<>();
                    listed.whenComplete((roster, error) -> scheduler.soon(() -> {
                        if (error == null) {
                            QueryService.unlessRefused(
                                            Names.ROOT,
                                            done,
                                            replies -> then.accept(KeyCountHandler.report(replies, roster)))
                                    .accept(reply);
                        } else {
                            done.completeExceptionally(error);
                        }
                    }));
                    new MemberService(overlay).list(Names.ROOT, listed);
                }));
    }

    private static OrreryException unknown(long id) {
        return new OrreryException(
                NOT_FOUND,
                "the key " + ClusterKey.label(id) + " is not installed; `orrery keys list` shows those that are");
    }
}
