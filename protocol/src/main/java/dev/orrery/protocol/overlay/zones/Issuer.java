package dev.orrery.protocol.overlay.zones;

import dev.orrery.api.SqlException;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.host.NodeLog;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Folded;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Issues the rows that this host answers for: its own, and that of each zone or range whose first representative it is.
 *
 * <p>Finding another issuer's row in its place, it takes over at once if that is the handover it expected. Otherwise the
 * other is a rival, such as the same zone's issuer on the far side of a healed partition: this host contacts it, so that
 * the two groups merge, and waits a little before it raises the term. Hosts of the other's row that have not shown up by then
 * count as failed: see {@link Remnants}.
 */
final class Issuer {
    private static final long MIN_RIVAL_MILLIS = 300;
    private static final long MAX_RIVAL_MILLIS = 1_200;
    private static final long RIVAL_MEMORY_MILLIS = 10_000;

    /** The encoded states that one poll merges, so that large ones leave time for heartbeats. */
    private static final long FOLD_BYTES_PER_POLL = 2 << 20;

    /** What is remembered about issuing this host's own row in one table. */
    static final class Post {
        private final Set<Long> stale = new LinkedHashSet<>(2);
        private boolean allStale = true;
        private @Nullable Row issued;
        private @Nullable Contact predecessor;
        private long takeOverAt = Time.NEVER;
        private long contestedAt = Time.LONG_AGO;
        private long patienceMillis;

        /** Another row for this branch, with hosts that the tables below do not know. */
        private @Nullable Tombstone disputed;

        private long disputedUntil;

        /** Notes such a row. The hosts of a live one get time to show up. */
        void dispute(Row row, long expiresAt, long now) {
            if (disputed == null) {
                disputed = new Tombstone(row, expiresAt, true);
                disputedUntil = row.isAlive() ? now + MAX_RIVAL_MILLIS : now;
            }
        }

        boolean isDisputed() {
            return disputed != null;
        }

        void refold(long queryId) {
            if (!allStale) {
                stale.add(queryId);
            }
        }

        void assumeIssued(Row row) {
            issued = row;
        }

        void refoldAll() {
            allStale = true;
        }

        /** Notes who issues the row, and so from whom a handover would come. */
        void resign(Contact successor) {
            allStale = true;
            stale.clear();
            predecessor = successor;
            disputed = null;
            takeOverAt = Time.NEVER;
        }
    }

    private final NodeContext context;
    private final View view;
    private final CatalogReplica replica;
    private final Dissemination dissemination;
    private final AntiEntropy antiEntropy;
    private final LocalHealth health;
    private final Remnants remnants;
    private long seenRevision = -1;
    private long dueAt = Time.NEVER;

    Issuer(
            NodeContext context,
            View view,
            CatalogReplica replica,
            Dissemination dissemination,
            AntiEntropy antiEntropy,
            LocalHealth health,
            Remnants remnants) {
        this.remnants = remnants;
        this.context = context;
        this.view = view;
        this.replica = replica;
        this.dissemination = dissemination;
        this.antiEntropy = antiEntropy;
        this.health = health;
    }

    long poll() {
        if (view.revision() == seenRevision
                && context.now() < dueAt
                && view.tables().stream().noneMatch(table -> table.post.isDisputed())) {
            return dueAt;
        }
        dueAt = Time.NEVER;
        for (int i = view.tables().size() - 1; i >= 0; i--) {
            Table table = view.tables().get(i);
            Head head = view.ownHead(table);
            if (head.issuer().equals(context.self)) {
                settleDispute(table);
                maintain(table, view.ownHead(table));
            } else {
                table.post.resign(head.issuer());
            }
        }
        seenRevision = view.revision();
        return dueAt;
    }

    /** No host may vanish because this host's row takes the place of another. */
    private void settleDispute(Table table) {
        Post post = table.post;
        Row held = table.find(table.own);
        boolean foreign = held != null && (post.issued == null || held.lineage != post.issued.lineage);
        if (held != null && foreign && !view.accountsFor(table, held)) {
            post.dispute(held, view.expiryOf(table, held), context.now());
        }
        Tombstone disputed = post.disputed;
        if (disputed == null || view.accountsFor(table, disputed.row())) {
            post.disputed = null;
        } else if (context.now() >= post.disputedUntil) {
            remnants.inherit(table, disputed.row(), disputed.expiresAt());
            post.disputed = null;
            dueAt = context.now();
        } else {
            dueAt = Math.min(dueAt, post.disputedUntil);
        }
    }

    private void maintain(Table table, Head head) {
        Post post = table.post;
        Row held = table.find(table.own);
        Row issued = post.issued;
        if (held != null && issued != null && held.fingerprint == issued.fingerprint) {
            Row next = issued.next(head, cells(table, issued.cells), context.clock.stamp());
            if (next != null) {
                issue(table, next, issued.version.counter());
            }
        } else if (held == null || (mayTakeOver(table, held) && !post.isDisputed())) {
            post.predecessor = null;
            post.takeOverAt = Time.NEVER;
            post.refoldAll();
            Cells start = held == null || held.head().members() != head.members() ? Cells.NONE : held.cells;
            issue(table, Row.first(table.own, held, Row.Status.ALIVE, head, cells(table, start), context), 0);
        }
    }

    private boolean mayTakeOver(Table table, Row held) {
        Post post = table.post;
        Contact other = held.head().issuer();
        if (!held.isAlive() || other.equals(context.self) || table.own.kind == Key.Kind.HOST) {
            return true;
        }
        if (health.isCutOff()) {
            post.predecessor = null;
            post.takeOverAt = Time.NEVER;
            dueAt = Math.min(dueAt, context.now() + MIN_RIVAL_MILLIS);
            return false;
        }
        if (other.equals(post.predecessor) || context.now() >= post.takeOverAt) {
            return true;
        }
        if (post.takeOverAt == Time.NEVER) {
            boolean again = context.time.since(post.contestedAt) < RIVAL_MEMORY_MILLIS;
            post.patienceMillis = again ? Math.min(MAX_RIVAL_MILLIS, post.patienceMillis * 2) : MIN_RIVAL_MILLIS;
            post.contestedAt = context.now();
            post.takeOverAt = context.now() + post.patienceMillis;
            held.head().representatives().forEach(antiEntropy::meet);
        }
        dueAt = Math.min(dueAt, post.takeOverAt);
        return false;
    }

    private void issue(Table table, Row row, long base) {
        table.post.issued = row;
        view.put(table, row);
        dissemination.originate(table, row, base);
    }

    /** The given cells with the stale ones folded anew, as many as one poll allows. */
    private Cells cells(Table table, Cells before) {
        Table below = view.below(table);
        Post post = table.post;
        if (post.allStale) {
            post.allStale = false;
            replica.catalog().active().forEach(definition -> post.stale.add(definition.queryId()));
            post.stale.addAll(before.toMap().keySet());
        }
        if (below == null || post.stale.isEmpty()) {
            post.stale.clear();
            return below == null ? view.ownCells() : before;
        }
        NavigableMap<Long, Cell> cells = before.toMap();
        cells.keySet().removeIf(id -> replica.catalog().active(id) == null);
        long bytes = 0;
        for (Iterator<Long> ids = post.stale.iterator(); ids.hasNext() && bytes < FOLD_BYTES_PER_POLL; ) {
            long id = ids.next();
            ids.remove();
            Folded.Part states = view.fold(below, id);
            bytes += states.sizeBytes();
            cells.compute(id, (key, old) -> merge(replica.catalog().active(id), states, below.scope, context.log));
        }
        if (!post.stale.isEmpty()) {
            dueAt = context.now();
        }
        return Cells.of(cells);
    }

    /** Every query's cell over the branches that a key covers. */
    static Cells fold(List<Branch> branches, Key key, Catalog catalog, NodeLog log) {
        NavigableMap<Long, Cell> cells = new TreeMap<>();
        for (Definition definition : catalog.active()) {
            Cell cell = merge(definition, View.fold(branches, definition.queryId()), key, log);
            if (cell != null) {
                cells.put(definition.queryId(), cell);
            }
        }
        return Cells.of(cells);
    }

    /** The cell for some states over the hosts of a key; null if there are none, or they cannot be merged. */
    static @Nullable Cell merge(@Nullable Definition definition, Folded.@Nullable Part states, Key key, NodeLog log) {
        if (definition == null || states == null || states.hosts() == 0) {
            return null;
        }
        try {
            return states.toCell(definition.query(), key.someOf());
        } catch (MalformedException | SqlException e) {
            log.warn("fold", "cannot fold " + definition.name() + " over " + key.label() + ": " + e.getMessage());
            return null;
        }
    }
}
