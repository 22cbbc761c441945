package dev.orrery.protocol;

import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Contact;
import dev.orrery.protocol.fold.Definition;
import dev.orrery.protocol.fold.Entry;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.Standing;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.support.Recent;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Makes changes to the catalog, and acknowledges each once this host and one other have stored it. */
final class Installer {
    private static final long NEXT_PEER_MILLIS = 300;
    private static final long GIVE_UP_MILLIS = 8_000;

    /** How long to wait for every host's first state, so that a read just after an install is whole. */
    private static final long SETTLE_MILLIS = 1_500;

    private static final class Change {
        final Entry entry;
        final String subject;
        final CompletableFuture<Void> done;
        final long startedAt;
        boolean storedHere;
        boolean storedThere;
        int peersAsked;
        long askAt;

        Change(Entry entry, String subject, CompletableFuture<Void> done, long now) {
            this.entry = entry;
            this.subject = subject;
            this.done = done;
            this.startedAt = now;
            this.askAt = now;
        }
    }

    private final Station station;
    private final Registry registry;
    private final Archive archive;
    private final Fabric fabric;
    private final List<Change> changes = new ArrayList<>(0);

    /** The ids of entries whose callers were told to repeat them, which a removal must allow though its query is gone. */
    private final Recent<Long, Boolean> unconfirmed;

    Installer(Station station, Registry registry, Archive archive, Fabric fabric) {
        this.station = station;
        this.registry = registry;
        this.archive = archive;
        this.fabric = fabric;
        this.unconfirmed = new Recent<>(station.time, Time.NEVER, Catalog.MAX_QUERIES);
    }

    void install(String rawName, Query query, boolean replace, CompletableFuture<Void> done) {
        String name = Names.query(rawName);
        requireAdmin("install queries");
        Definition held = registry.catalog().query(name);
        if (held != null && held.sql().equals(query.sql())) {
            commit(held, name, done);
        } else if (held != null && !replace) {
            throw new OrreryException(
                    OrreryException.Kind.CONFLICT,
                    "the query " + name + " is installed with other SQL; use --replace to change it");
        } else if (held == null && registry.catalog().isFull()) {
            throw new OrreryException(
                    OrreryException.Kind.CONFLICT,
                    "the cluster has its limit of " + Catalog.MAX_QUERIES + " standing queries; uninstall one");
        } else {
            commit(Definition.of(name, query, registry.nextStamp(), station.instance), name, done);
        }
    }

    void uninstall(String rawName, CompletableFuture<Void> done) {
        String name = Names.query(rawName);
        Entry held = registry.catalog().entry(name);
        if (held != null
                && unconfirmed.get(held.id()) != null
                && registry.catalog().query(name) == null) {
            commit(held, name, done);
            return;
        }
        registry.find(name);
        requireAdmin("remove queries");
        commit(Definition.removal(name, registry.nextStamp(), station.instance), name, done);
        registry.catalog().nextFloor(station.instance).ifPresent(this::publish);
    }

    void requireAdmin(String action) {
        if (!station.notary.isAdmin()) {
            throw new OrreryException(
                    OrreryException.Kind.FORBIDDEN,
                    "only an admin may " + action + ", and " + station.self.name()
                            + " is not one; use an agent whose certificate was issued with --admin");
        }
    }

    /** Signs an entry unless it is signed, and spreads it. */
    Entry publish(Entry entry) {
        Entry signed = registry.vetting.sign(entry);
        registry.learn(Catalog.News.of(signed));
        fabric.announce(signed);
        return signed;
    }

    /** @param subject names the change in an error */
    void commit(Entry entry, String subject, CompletableFuture<Void> done) {
        Change change = new Change(publish(entry), subject, done, station.now());
        changes.add(change);
        archive.whenStored(error -> {
            change.storedHere = error == null;
            if (error != null) {
                fail(change, "this agent could not store it (" + error + ")");
            }
        });
    }

    void receiveKeep(Peer from, ByteReader in) {
        Entry entry = Entry.decode(in.rest());
        registry.learn(Catalog.News.of(entry));
        if (registry.catalog().isNews(entry)) {
            return;
        }
        archive.whenStored(error -> {
            if (error == null) {
                station.transport.deliver(
                        from.address(),
                        station.message(MessageType.KEPT).fixed64(entry.id()).toByteArray());
            }
        });
    }

    void receiveKept(ByteReader in) {
        long id = in.fixed64();
        changes.stream().filter(change -> change.entry.id() == id).forEach(change -> change.storedThere = true);
    }

    long poll() {
        if (changes.isEmpty()) {
            return Time.NEVER;
        }
        long due = Time.NEVER;
        for (Change change : List.copyOf(changes)) {
            due = Math.min(due, advance(change));
        }
        changes.removeIf(change -> change.done.isDone());
        return due;
    }

    private long advance(Change change) {
        long age = station.time.since(change.startedAt);
        if (!change.storedThere && station.now() >= change.askAt) {
            askNextPeer(change);
        }
        if (change.storedHere && change.storedThere) {
            if (age < SETTLE_MILLIS && !isSettled(change.entry)) {
                return change.startedAt + SETTLE_MILLIS;
            }
            unconfirmed.remove(change.entry.id());
            change.done.complete(null);
        } else if (age >= GIVE_UP_MILLIS) {
            fail(change, change.storedHere ? "no second agent has stored it" : "this agent's disk is not answering");
        }
        long giveUpAt = change.startedAt + GIVE_UP_MILLIS;
        return change.done.isDone() ? Time.NEVER : Math.min(giveUpAt, change.storedThere ? giveUpAt : change.askAt);
    }

    private void askNextPeer(Change change) {

        List<Contact> peers = fabric.peers();
        if (peers.isEmpty()) {
            change.storedThere = true;
            return;
        }
        byte[] message =
                station.message(MessageType.KEEP).raw(change.entry.encode()).toByteArray();
        station.transport.deliver(peers.get(change.peersAsked++ % peers.size()).address(), message);
        change.askAt = station.now() + NEXT_PEER_MILLIS;
    }

    private boolean isSettled(Entry entry) {
        if (!(entry instanceof Definition definition)
                || definition.isRemoval()
                || definition.query().source() != Query.Source.HOSTS) {
            return true;
        }
        Standing standing = fabric.local(definition.queryId(), Names.ROOT);
        return standing == null
                || (standing.states().missing().isEmpty()
                        && !Subqueries.isSettling(definition.query(), standing.states()));
    }

    private void fail(Change change, String why) {
        unconfirmed.put(change.entry.id(), true);
        change.done.completeExceptionally(new OrreryException(
                OrreryException.Kind.UNAVAILABLE,
                "the change to " + change.subject + " is in effect, but may not outlive a restart: " + why
                        + "; repeat it to be sure"));
    }
}
