package dev.orrery.protocol;

import static dev.orrery.protocol.OrreryException.Kind.CONFLICT;
import static dev.orrery.protocol.OrreryException.Kind.FORBIDDEN;
import static dev.orrery.protocol.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Definition;
import dev.orrery.protocol.fold.Entry;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.MapName;
import dev.orrery.protocol.fold.Revocation;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Tombstone;
import dev.orrery.protocol.services.DotSet;
import dev.orrery.protocol.services.DotSource;
import dev.orrery.protocol.services.ReplicatedMap;
import dev.orrery.protocol.services.Version;
import dev.orrery.protocol.support.Recent;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.plan.Query;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Makes this host's changes to the catalog, and tells the caller how each ended: done, lost to another, or in doubt. */
final class Installer {
    private static final int MAX_REMEMBERED = 4096;

    private record Key(MapName map, String name) {}

    private final Station station;
    private final Registry registry;
    private final Commits commits;
    private final Fabric fabric;
    private final Map<MapName, DotSource> dots = new HashMap<>(2);

    /** The removals whose callers were told to repeat them, which must be allowed though their names are gone. */
    private final Recent<Key, Entry> doubtfulRemovals;

    /** The entries that this host took back when they lost. */
    private final Recent<Long, Boolean> withdrawn;

    /** The catalog from which an authority was last told what to uphold. */
    private Catalog beforeRevocation = Catalog.EMPTY;

    Installer(Station station, Registry registry, Commits commits, Fabric fabric) {
        this.station = station;
        this.registry = registry;
        this.commits = commits;
        this.fabric = fabric;
        this.doubtfulRemovals = new Recent<>(station.time, Time.NEVER, MAX_REMEMBERED);
        this.withdrawn = new Recent<>(station.time, Time.NEVER, MAX_REMEMBERED);
    }

    void install(String rawName, Query query, boolean replace, CompletableFuture<Void> done) {
        String name = Names.query(rawName);
        requireAdmin("install queries");
        Definition held = registry.catalog().query(name);
        if (held != null && held.sql().equals(query.sql())) {
            commit(held, name, done);
        } else if (held != null && !replace) {
            throw new OrreryException(
                    CONFLICT, "the query " + name + " is installed with other SQL; use --replace to change it");
        } else if (held == null && registry.catalog().isFull()) {
            throw new OrreryException(
                    CONFLICT,
                    "the cluster has its limit of " + Catalog.MAX_QUERIES + " standing queries; uninstall one");
        } else {
            commit(Definition.of(name, query, nextVersion(MapName.CLUSTER, name)), name, done);
        }
    }

    void uninstall(String rawName, CompletableFuture<Void> done) {
        String name = Names.query(rawName);
        if (!isRemovable(MapName.CLUSTER, name)) {
            registry.find(name);
        }
        requireAdmin("remove queries");
        remove(MapName.CLUSTER, name, name, done);
    }

    void retainForRevocation() {
        beforeRevocation = registry.catalog();
    }

    /**
     * What the revoked key signed after the list was made is void, but may have displaced entries on every host by now: a
     * removal its query, or a summary the removals that it stood for. This host puts those back.
     */
    void revoke(Revocation revocation, CompletableFuture<Void> done) {
        Entry held = registry.catalog().entry(revocation.name());
        commit(held == null ? revocation : held, "the certificate of " + revocation.subject(), done);
        Catalog before = registry.catalog();
        registry.learn(beforeRevocation.since(before));
        registry.catalog().since(before).entries().forEach(fabric::announce);
        beforeRevocation = Catalog.EMPTY;
    }

    void requireAdmin(String action) {
        if (!station.notary.isAdmin()) {
            throw new OrreryException(
                    FORBIDDEN,
                    "only an admin may " + action + ", and " + station.self.name()
                            + " is not one; use an agent whose certificate was issued with --admin");
        }
    }

    /** For a put that replaces what this host holds for the name. */
    Version nextVersion(MapName map, String name) {
        return registry.catalog().map(map).put(name, dots(map));
    }

    boolean isRemovable(MapName map, String name) {
        return registry.catalog().map(map).get(name) != null || doubtfulRemovals.get(new Key(map, name)) != null;
    }

    void remove(MapName map, String name, String subject, CompletableFuture<Void> done) {
        ReplicatedMap<Entry> held = registry.catalog().map(map);
        Entry earlier = held.get(name) == null ? doubtfulRemovals.get(new Key(map, name)) : null;
        commit(earlier == null ? Tombstone.of(map, name, held.removal(name)) : earlier, subject, done);
    }

    /** Signs an entry unless it is signed, and spreads it. */
    Entry publish(Entry entry) {
        Entry signed = registry.vetting.sign(entry);
        if (!registry.catalog().isNews(signed)) {
            fabric.announce(signed);
            return signed;
        }
        if (signed.map().isOpen() || station.notary.isAdmin()) {
            // Before the change, so that it makes room for that.
            registry.catalog()
                    .map(signed.map())
                    .summary(dots(signed.map()))
                    .ifPresent(summary -> spread(registry.vetting.sign(Tombstone.summary(signed.map(), summary))));
        }
        if (signed.version().kind() != Version.Kind.REMOVAL) {
            registry.vetting.quotas.requireRoom(signed, registry.catalog());
        }
        spread(signed);
        return signed;
    }

    /**
     * Publishes an entry, which may be one that the catalog holds already, and completes once two hosts have stored it.
     *
     * @param subject names the change in an error
     */
    void commit(Entry entry, String subject, CompletableFuture<Void> done) {
        boolean written = registry.catalog().isNews(entry);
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
        if (registry.catalog().isNews(entry)) {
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
        ReplicatedMap<Entry> map = registry.catalog().map(entry.map());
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
            publish(Tombstone.of(
                    loser.map(), loser.name(), Version.removal(version.stamp(), DotSet.of(version.dot()))));
        }
    }

    private boolean isOwn(Entry entry) {
        return entry.version().kind() == Version.Kind.PUT
                && dots(entry.map()).issued(entry.version().dot());
    }

    private void spread(Entry entry) {
        registry.learn(Catalog.News.of(entry));
        fabric.announce(entry);
    }

    private DotSource dots(MapName map) {
        return dots.computeIfAbsent(map, unused -> new DotSource(station.random));
    }
}
