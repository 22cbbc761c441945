package dev.orrery.protocol.services;

import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.MapName;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.PeerCache;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the {@link StoredState} in step with the catalog and the peers. Every write is a snapshot, so that an entry that
 * has been dropped, such as a removed key, does not stay in the file.
 */
public final class CatalogStore implements DurableLog.State {
    private static final long PEERS_MILLIS = 2_000;
    private static final int MAX_WAITERS = 8192;

    private final NodeContext context;
    private final Overlay overlay;
    private final CatalogReplica replica;
    private final DurableLog log;
    private Catalog storedCatalog;
    private Catalog snapshotCatalog;
    private PeerCache peers;
    private List<Long> unconfirmed;
    private long nextPeersAt = Time.LONG_AGO;

    public CatalogStore(NodeContext context, StoredState stored, CatalogReplica replica, Overlay overlay, Disk disk) {
        this.context = context;
        this.overlay = overlay;
        this.replica = replica;
        this.storedCatalog = stored.catalog();
        this.snapshotCatalog = stored.catalog();
        this.peers = stored.peerCache();
        this.unconfirmed = stored.unconfirmed();
        Task peersTask = context.scheduler.task(TurnStep.STORE, this::refreshPeers);
        this.log = new DurableLog(context.scheduler, disk, this);
        overlay.changes().listen(() -> peersTask.wakeAt(nextPeersAt));
        replica.changes().listen(this::changed);
        if (replica.catalog().hash() != storedCatalog.hash()) {
            changed();
        }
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
        nextPeersAt = Time.NEVER;
        changed();
    }

    /** Calls back once the catalog as it is now, or a later one, is stored: with null, or with why it is not. */
    public void whenStored(Consumer<@Nullable String> done) {
        if (log.countWaiters() < MAX_WAITERS) {
            log.whenDurable(done);
        } else {
            done.accept("too many changes are waiting for the disk");
        }
    }

    @Override
    public Disk.Batch snapshot() {
        snapshotCatalog = replica.catalog();
        return new StoredState(snapshotCatalog, peers, unconfirmed);
    }

    @Override
    public void written(@Nullable String error) {
        if (error == null) {
            storedCatalog = snapshotCatalog;
        } else {
            context.log.warn(
                    "disk", "cannot store the standing queries, invariants and keys, and will keep trying: " + error);
        }
    }

    private void changed() {
        log.compact();
        log.flush();
    }

    private long refreshPeers() {
        PeerCache current = context.now() < nextPeersAt ? null : overlay.peerCache();
        if (current != null) {
            nextPeersAt = context.now() + PEERS_MILLIS;
            if (!current.equals(peers)) {
                peers = current;
                changed();
            }
        }
        return Time.NEVER;
    }
}
