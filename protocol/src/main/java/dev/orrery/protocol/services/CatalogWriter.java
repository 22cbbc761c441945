package dev.orrery.protocol.services;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.FORBIDDEN;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.HostMemory;
import dev.orrery.base.Names;
import dev.orrery.base.Time;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.KeyChange;
import dev.orrery.protocol.catalog.MapName;
import dev.orrery.protocol.catalog.Removal;
import dev.orrery.protocol.catalog.Revocation;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.services.map.DotSet;
import dev.orrery.protocol.services.map.DotSource;
import dev.orrery.protocol.services.map.ReplicatedMap;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.sql.plan.Query;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Makes this host's changes to the catalog, and tells the caller how each ended: done, lost to another, or in doubt. */
public final class CatalogWriter {
    private static final int MAX_REMEMBERED = 4096;

    /** Every host must hold the SQL of every standing query, however small its heap. */
    private static final int MAX_SQL_BYTES = 2 << 20;

    private record Key(MapName map, String name) {}

    private final NodeContext context;
    private final CatalogReplica replica;
    private final CatalogCommits commits;
    private final Overlay overlay;
    private final Map<MapName, DotSource> dots = new HashMap<>(2);

    /** The removals whose callers were told to repeat them, which must be allowed though their names are gone. */
    private final ExpiringMap<Key, Entry> doubtfulRemovals;

    /** The entries that this host took back when they lost. */
    private final ExpiringMap<Long, Boolean> withdrawn;

    /** The catalog as it was when an authority last listed the entries that a revocation keeps valid. */
    private Catalog beforeRevocation = Catalog.EMPTY;

    public CatalogWriter(NodeContext context, CatalogReplica replica, CatalogCommits commits, Overlay overlay) {
        this.context = context;
        this.replica = replica;
        this.commits = commits;
        this.overlay = overlay;
        this.doubtfulRemovals = new ExpiringMap<>(context.time, Time.NEVER, MAX_REMEMBERED);
        this.withdrawn = new ExpiringMap<>(context.time, Time.NEVER, MAX_REMEMBERED);
    }

    public void install(String rawName, Query query, boolean replace, CompletableFuture<Void> done) {
        String name = Names.query(rawName);
        requireAdmin("install queries");
        Definition held = replica.catalog().query(name);
        if (held != null && held.sql().equals(query.sql())) {
            commit(held, name, done);
        } else if (held != null && !replace) {
            throw new OrreryException(
                    CONFLICT, "the query " + name + " is installed with other SQL; use --replace to change it");
        } else if (held == null && replica.catalog().isFull()) {
            throw new OrreryException(
                    CONFLICT,
                    "the cluster has its limit of " + Catalog.MAX_QUERIES + " standing queries; uninstall one");
        } else {
            requireRoomForSql(query, held);
            Definition definition = Definition.of(name, query, nextVersion(MapName.CLUSTER, name));
            replica.compiled.requireRoom(definition);
            try {
                commit(definition, name, done);
            } catch (OrreryException refused) {
                // The query counts already, and a catalog that does not change would never free it.
                replica.compiled.follow(replica.catalog());
                throw refused;
            }
        }
    }

    private void requireRoomForSql(Query query, @Nullable Definition replaced) {
        long growth = sizeBytes(query.sql()) - (replaced == null ? 0 : sizeBytes(replaced.sql()));
        long bytes = replica.catalog().queries().stream()
                .mapToLong(definition -> sizeBytes(definition.sql()))
                .sum();
        if (growth > 0 && bytes + growth > MAX_SQL_BYTES) {
            throw new OrreryException(
                    CONFLICT,
                    "the SQL of the standing queries would pass its limit of " + (MAX_SQL_BYTES >> 20)
                            + " MiB in all; uninstall some");
        }
    }

    private static long sizeBytes(String sql) {
        return sql.getBytes(StandardCharsets.UTF_8).length;
    }

    public void uninstall(String rawName, CompletableFuture<Void> done) {
        String name = Names.query(rawName);
        if (!isRemovable(MapName.CLUSTER, name)) {
            replica.find(name);
        }
        requireAdmin("remove queries");
        remove(MapName.CLUSTER, name, name, done);
    }

    public void retainForRevocation() {
        beforeRevocation = replica.catalog();
    }

    /**
     * Whatever the revoked key signed after that list was made is void. But it may have displaced other entries on
     * every host by now: a removal displaces its query, and a summary the removals that it stands for. This host puts
     * those back.
     */
    public void revoke(Revocation revocation, CompletableFuture<Void> done) {
        Entry held = replica.catalog().entry(revocation.name());
        commit(held == null ? revocation : held, "the certificate of " + revocation.subject(), done);
        Catalog before = replica.catalog();
        replica.learn(beforeRevocation.since(before));
        replica.catalog().since(before).entries().forEach(overlay::announce);
        beforeRevocation = Catalog.EMPTY;
    }

    public void requireAdmin(String action) {
        if (!context.signer.isAdmin()) {
            throw new OrreryException(
                    FORBIDDEN,
                    "only an admin may " + action + ", and " + context.self.name()
                            + " is not one; use an agent whose certificate was issued with --admin");
        }
    }

    /** For a put that replaces what this host holds for the name. */
    public Version nextVersion(MapName map, String name) {
        return replica.catalog().map(map).put(name, dots(map));
    }

    boolean isRemovable(MapName map, String name) {
        return replica.catalog().map(map).get(name) != null || doubtfulRemovals.get(new Key(map, name)) != null;
    }

    void remove(MapName map, String name, String subject, CompletableFuture<Void> done) {
        ReplicatedMap<Entry> held = replica.catalog().map(map);
        Entry earlier = held.get(name) == null ? doubtfulRemovals.get(new Key(map, name)) : null;
        commit(earlier == null ? Removal.of(map, name, held.removal(name)) : earlier, subject, done);
    }

    /** Signs an entry unless it is signed, and spreads it. */
    public Entry publish(Entry entry) {
        Entry signed = replica.validator.sign(entry);
        if (!replica.catalog().isNews(signed)) {
            overlay.announce(signed);
            return signed;
        }
        if (signed.map().isOpen() || context.signer.isAdmin()) {
            // Before the change, so that it makes room for that.
            replica.catalog()
                    .map(signed.map())
                    .summary(dots(signed.map()))
                    .ifPresent(summary -> spread(replica.validator.sign(Removal.summary(signed.map(), summary))));
        }
        if (signed.version().kind() != Version.Kind.REMOVAL) {
            replica.validator.quotas.requireRoom(signed, replica.catalog());
            requireMemory(signed);
        }
        spread(signed);
        return signed;
    }

    /**
     * No host can refuse another's entry, so the writer judges by its own budget. Changes of key and revocations
     * are never refused here, since they shut out an intruder, who may be the one who filled the catalog.
     */
    private void requireMemory(Entry entry) {
        HostMemory memory = context.config.hostMemory();
        if (!(entry instanceof KeyChange || entry instanceof Revocation)
                && replica.catalog().heapBytes() + entry.sizeBytes()
                        > memory.standing().capacityBytes()) {
            throw memory.refusal("more standing queries and invariants");
        }
    }

    /**
     * Publishes an entry, which may be one that the catalog holds already, and completes once two hosts have stored it.
     *
     * @param subject names the change in an error
     */
    public void commit(Entry entry, String subject, CompletableFuture<Void> done) {
        boolean written = replica.catalog().isNews(entry);
        Entry signed = publish(entry);
        commits.begin(signed, written, doubt -> {
            OrreryException failure = failureOf(signed, subject, doubt);
            if (failure == null) {
                done.complete(null);
            } else {
                done.completeExceptionally(failure);
            }
        });
    }

    private @Nullable OrreryException failureOf(Entry entry, String subject, @Nullable String doubt) {
        boolean removal = entry.version().kind() == Version.Kind.REMOVAL;
        Key key = new Key(entry.map(), entry.name());
        if (removal) {
            doubtfulRemovals.remove(key);
        }
        if (replica.catalog().isNews(entry)) {
            return new OrreryException(
                    FORBIDDEN,
                    "the change to " + subject
                            + " does not count: its signer was revoked meanwhile, or is past its quota");
        }
        if (hasLost(entry)) {
            withdraw(entry);
            return new OrreryException(
                    CONFLICT,
                    "the change to " + subject
                            + " lost to one that was made through another agent; look at what holds now,"
                            + " and repeat yours to replace that");
        }
        if (doubt == null) {
            return null;
        }
        if (removal) {
            doubtfulRemovals.put(key, entry);
        }
        return new OrreryException(
                UNAVAILABLE,
                "the change to " + subject + " is in effect, but may not outlive a restart: " + doubt
                        + "; repeat it to be sure");
    }

    /** A change that a later one has replaced did take effect, so it has not lost. */
    private boolean hasLost(Entry entry) {
        ReplicatedMap<Entry> map = replica.catalog().map(entry.map());
        Entry winner = map.get(entry.name());
        if (entry.version().kind() == Version.Kind.REMOVAL) {
            return winner != null && !isOwn(winner);
        }
        return withdrawn.get(entry.id()) != null
                || (winner != null
                        && !winner.agreesWith(entry)
                        && !(entry.version().kind() == Version.Kind.PUT
                                && map.isReplaced(entry.version().dot())));
    }

    /** Otherwise a host that has not seen the loser could remove the winner, and the loser would take effect after all. */
    private void withdraw(Entry loser) {
        if (isOwn(loser) && withdrawn.get(loser.id()) == null) {
            withdrawn.put(loser.id(), true);
            Version version = loser.version();
            publish(Removal.of(loser.map(), loser.name(), Version.removal(version.stamp(), DotSet.of(version.dot()))));
        }
    }

    private boolean isOwn(Entry entry) {
        return entry.version().kind() == Version.Kind.PUT
                && dots(entry.map()).issued(entry.version().dot());
    }

    private void spread(Entry entry) {
        replica.learn(Catalog.News.of(entry));
        overlay.announce(entry);
    }

    private DotSource dots(MapName map) {
        return dots.computeIfAbsent(map, unused -> new DotSource(context.random));
    }
}
