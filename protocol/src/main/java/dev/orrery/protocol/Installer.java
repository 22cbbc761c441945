package dev.orrery.protocol;

import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Contact;
import dev.orrery.protocol.fold.Definition;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.Standing;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.Query;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Installs and removes standing queries, and acknowledges each once this host and one other have stored it. */
final class Installer {
    private static final long NEXT_PEER_MILLIS = 300;
    private static final long GIVE_UP_MILLIS = 8_000;

    /** How long to wait for every host's first state, so that a read just after an install is whole. */
    private static final long SETTLE_MILLIS = 1_500;

    private static final class Change {
        final Definition entry;
        final CompletableFuture<Void> done;
        final long startedAt;
        boolean storedHere;
        boolean storedThere;
        int peersAsked;
        long askAt;

        Change(Definition entry, CompletableFuture<Void> done, long now) {
            this.entry = entry;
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

    Installer(Station station, Registry registry, Archive archive, Fabric fabric) {
        this.station = station;
        this.registry = registry;
        this.archive = archive;
        this.fabric = fabric;
    }

    void install(String rawName, Query query, boolean replace, CompletableFuture<Void> done) {
        String name = Names.query(rawName);
        Definition held = registry.catalog().entry(name);
        boolean exists = held != null && !held.isRemoval();
        if (held != null && held.sql().equals(query.sql())) {
            begin(held, done);
        } else if (exists && !replace) {
            throw new OrreryException(
                    OrreryException.Kind.CONFLICT,
                    "the query " + name + " is installed with other SQL; use --replace to change it");
        } else if (!exists && registry.catalog().isFull()) {
            throw new OrreryException(
                    OrreryException.Kind.CONFLICT,
                    "the cluster has its limit of " + Catalog.MAX_QUERIES + " standing queries; uninstall one");
        } else {
            begin(Definition.of(name, query, station.nextStamp(), station.instance), done);
        }
    }

    void uninstall(String name, CompletableFuture<Void> done) {
        begin(Definition.removal(registry.find(name).name(), station.nextStamp(), station.instance), done);
    }

    void receiveKeep(Peer from, ByteReader in) {
        long id = in.fixed64();
        registry.learn(Catalog.News.read(in));
        archive.whenStored(error -> {
            if (error == null) {
                station.transport.deliver(
                        from.address(),
                        station.message(MessageType.KEPT).fixed64(id).toByteArray());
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

    private void begin(Definition entry, CompletableFuture<Void> done) {
        registry.learn(registry.catalog().news(List.of(entry)));
        fabric.announce(entry);
        Change change = new Change(entry, done, station.now());
        changes.add(change);
        archive.whenStored(error -> {
            change.storedHere = error == null;
            if (error != null) {
                fail(change, "this agent could not store it (" + error + ")");
            }
        });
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
        ByteWriter out = station.message(MessageType.KEEP).fixed64(change.entry.id());
        registry.catalog().news(List.of(change.entry)).write(out);
        station.transport.deliver(peers.get(change.peersAsked++ % peers.size()).address(), out.toByteArray());
        change.askAt = station.now() + NEXT_PEER_MILLIS;
    }

    private boolean isSettled(Definition entry) {
        if (entry.isRemoval() || entry.query().source() != Query.Source.HOSTS) {
            return true;
        }
        Standing standing = fabric.local(entry.queryId(), Names.ROOT);
        return standing == null || standing.states().missing().isEmpty();
    }

    private static void fail(Change change, String why) {
        change.done.completeExceptionally(new OrreryException(
                OrreryException.Kind.UNAVAILABLE,
                "the change to " + change.entry.name() + " is in effect, but may not outlive a restart: " + why
                        + "; repeat it to be sure"));
    }
}
