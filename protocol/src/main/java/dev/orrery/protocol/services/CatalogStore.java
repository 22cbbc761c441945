package dev.orrery.protocol.services;

import dev.orrery.base.Step;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.MapName;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.PeerCache;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps the stored state in step with the catalog and the peers, and tells when a catalog has reached the disk. */
public final class CatalogStore {
    private static final long PEERS_MILLIS = 2_000;
    private static final long RETRY_MILLIS = 2_000;
    private static final int MAX_WAITERS = 8192;

    /** Hears once whether a catalog was stored. */
    public interface Outcome {
        void settled(@Nullable String error);
    }

    private record Waiter(long version, Outcome outcome) {}

    private record Write(long version, StoredState state) {}

    private final NodeContext context;

    private final Overlay overlay;
    private final Deque<Waiter> waiters = new ArrayDeque<>(1);
    private final CatalogReplica replica;
    private final Consumer<StoredState> disk;
    private final Task task;
    private Catalog storedCatalog;
    private PeerCache peers;
    private List<Long> unconfirmed;
    private long version;
    private long storedVersion;
    private @Nullable Write writing;
    private long retryAt = Time.LONG_AGO;
    private long peersAt = Time.LONG_AGO;
    private boolean peersMayHaveChanged;

    public CatalogStore(
            NodeContext context,
            StoredState stored,
            CatalogReplica replica,
            Overlay overlay,
            Consumer<StoredState> disk) {
        this.disk = disk;
        this.replica = replica;
        this.task = context.scheduler.task(Step.STORE, this::write);
        this.context = context;

        this.overlay = overlay;
        this.storedCatalog = stored.catalog();
        this.peers = stored.peerCache();
        this.unconfirmed = stored.unconfirmed();
        this.version = replica.catalog().hash() == storedCatalog.hash() ? 0 : 1;
        replica.changes().listen(this::changed);
        overlay.changes().listen(() -> {
            peersMayHaveChanged = true;
            task.wakeAt(peersAt);
        });
    }

    private void changed() {
        version++;
        task.wake();
    }

    public Catalog storedCatalog() {
        return storedCatalog;
    }

    /** Whether this host wrote the entry, in this run or an earlier one, and knows of no second disk that has it. */
    boolean isUnconfirmed(Entry entry) {
        return unconfirmed.contains(entry.id());
    }

    void markUnconfirmed(Entry entry) {
        unconfirmed = Stream.concat(unconfirmed.stream(), Stream.of(entry.id()))
                .filter(id -> Stream.of(MapName.values())
                        .anyMatch(map -> replica.catalog().map(map).withId(id) != null))
                .toList();
        changed();
    }

    void markConfirmed(Entry entry) {
        if (isUnconfirmed(entry)) {
            unconfirmed = unconfirmed.stream().filter(id -> id != entry.id()).toList();
            changed();
        }
    }

    /** Stores what this host knows of the cluster one last time. */
    public void leave() {
        peers = Objects.requireNonNullElse(overlay.peerCache(), peers);
        peersAt = Time.NEVER;
        changed();
    }

    /** Calls back once the catalog as it is now, or a later one, is stored or has failed to be. */
    public void whenStored(Outcome outcome) {
        if (storedVersion == version) {
            outcome.settled(null);
        } else if (waiters.size() >= MAX_WAITERS) {
            outcome.settled("too many changes are waiting for the disk");
        } else {
            waiters.add(new Waiter(version, outcome));
            task.wake();
            retryAt = Time.LONG_AGO;
        }
    }

    @SuppressWarnings("ReferenceEquality")
    public void stored(StoredState state, @Nullable String error) {
        Write write = writing;
        if (write == null || write.state != state) {
            return;
        }
        writing = null;
        task.wake();
        if (error == null) {
            storedVersion = write.version;
            storedCatalog = state.catalog();
        } else {
            retryAt = context.now() + RETRY_MILLIS;
            context.log.warn(
                    "disk", "cannot store the standing queries, invariants and keys, and will keep trying: " + error);
        }
        while (!waiters.isEmpty() && waiters.element().version <= write.version) {
            waiters.remove().outcome.settled(error);
        }
    }

    private long write() {
        long now = context.now();
        if (peersMayHaveChanged && now >= peersAt) {
            peersMayHaveChanged = false;
            PeerCache current = overlay.peerCache();
            if (current != null) {
                peersAt = now + PEERS_MILLIS;
                version += current.equals(peers) ? 0 : 1;
                peers = current;
            }
        }
        long due = peersMayHaveChanged ? peersAt : Time.NEVER;
        if (writing != null || storedVersion == version) {
            return due;
        }
        if (now < retryAt) {
            return Math.min(due, retryAt);
        }
        writing = new Write(version, new StoredState(replica.catalog(), peers, unconfirmed));
        disk.accept(writing.state);
        return due;
    }
}
