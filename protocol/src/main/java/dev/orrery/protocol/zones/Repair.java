package dev.orrery.protocol.zones;

import dev.orrery.protocol.fold.Contact;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.link.Address;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Gossip, which makes tables agree whatever push lost.
 *
 * <pre>
 * PING    a hash of the catalog and of each table that the two hosts share
 * MEET    the same, from a host that may be of another group
 * ACK     whether they all matched
 * DIGEST  with it, for the tables that differ: the lineage and counter of each row
 * ROWS    what the other lacks, and what is wanted from it
 * ROWS    what was wanted
 * </pre>
 *
 * Every heartbeat is a ping, and each representative also pings a random peer now and then. Under churn the hashes
 * seldom match and push is doing the work, so digests are then exchanged only every few seconds.
 */
final class Repair {
    private static final long GOSSIP_MILLIS = 12_000;
    private static final long HURRY_MILLIS = 250;
    private static final long QUIET_MILLIS = 250;
    private static final long RESHAPING_MILLIS = 2_000;
    private static final long MIN_DIGEST_MILLIS = 40;
    private static final long CHURN_DIGEST_MILLIS = 4_000;
    private static final long REPLY_BYTES = 4 << 20;

    /** When one table was last compared, and is next to be. */
    static final class Pace {
        private long digestedAt = Time.LONG_AGO;
        private long gossipAt = Time.LONG_AGO;

        /** Puts the next gossip anywhere in its period, as it is on a host that has long been running. */
        void stagger(Station station) {
            gossipAt = station.now() + station.random.nextLong(GOSSIP_MILLIS);
        }
    }

    /** @param counter the version held, or 0 for none */
    record Want(long lineage, long counter) {
        void write(ByteWriter out) {
            out.fixed64(lineage).varint(counter);
        }

        static Want read(ByteReader in) {
            return new Want(in.fixed64(), Row.number(in));
        }
    }

    private final Station station;
    private final View view;
    private final Fabric.Client client;
    private final Intake intake;
    private final Hearing hearing;
    private long dueAt = Time.LONG_AGO;
    private long seenShape = -1;

    Repair(Station station, View view, Fabric.Client client, Intake intake, Hearing hearing) {
        this.station = station;
        this.view = view;
        this.client = client;
        this.intake = intake;
        this.hearing = hearing;
    }

    void ping(Contact peer) {
        ping(MessageType.PING, peer.address(), view.sharedWith(peer.name()));
    }

    /** Pings a host that may be of another group, and should then learn of this one at once. */
    void meet(Contact peer) {
        if (!peer.address().equals(station.self.address())) {
            ping(MessageType.MEET, peer.address(), view.sharedWith(peer.name()));
        }
    }

    /** Pings whoever is at an address. Every host shares the root's table. */
    void meet(Address address) {
        ping(MessageType.MEET, address, view.tables().subList(0, 1));
    }

    /** Gossips again soon, because tables were just found to differ. */
    void hurry() {
        for (Table table : view.tables()) {
            table.pace.gossipAt = Math.min(table.pace.gossipAt, station.aboutIn(HURRY_MILLIS));
        }
        dueAt = Time.LONG_AGO;
    }

    long poll() {
        if (station.now() < dueAt && view.shape() == seenShape) {
            return dueAt;
        }
        seenShape = view.shape();
        dueAt = Time.NEVER;
        for (Table table : view.tables()) {
            if (table.hasOthers() && view.represents(table)) {
                if (station.now() >= table.pace.gossipAt) {
                    table.pace.gossipAt = station.aboutIn(GOSSIP_MILLIS);
                    ping(station.anyOf(station.anyOf(table.others()).head().representatives()));
                }
                dueAt = Math.min(dueAt, table.pace.gossipAt);
            }
        }
        return dueAt;
    }

    void acknowledge(Address to, boolean matched) {
        station.transport.send(
                to, station.message(MessageType.ACK).bool(matched).toByteArray());
    }

    /** A stranger is sent a digest however busy the tables are, or it would take itself for the whole of its range. */
    void receivePing(Peer from, ByteReader in, boolean meeting) {
        boolean matched = in.fixed32() == (int) client.catalog().hash();
        if (!matched) {
            client.reconcile(from.address());
        }
        List<Table> shared = view.sharedWith(from.name());
        List<Table> due = new ArrayList<>(0);
        boolean stranger = false;
        for (Table table : shared) {
            boolean told = in.remaining() > 0;
            if (told && in.fixed32() != (int) table.hash()) {
                matched = false;
                stranger = meeting || isStranger(shared, from);
                if (stranger || isDue(table)) {
                    due.add(table);
                }
            }
        }
        acknowledge(from.address(), matched);
        if (matched) {
            hearing.confirmed();
        } else if (!due.isEmpty() && !station.transport.sendingTo(from.address())) {
            sendDigest(from.address(), stranger ? shared : due);
        }
    }

    void receiveDigest(Peer from, ByteReader in) {
        Digest digest = Digest.read(in);
        if (station.transport.sendingTo(from.address())) {
            return;
        }
        List<Table> tables = view.sharedWith(from.name()).stream()
                .filter(table -> digest.depths().contains(table.scope.depth))
                .toList();
        compare(tables);
        List<Update> updates = digest.lacking(view, tables, REPLY_BYTES).updates();
        station.transport.send(from.address(), rows(station, updates, digest.wants(view), false));
        hurry();
    }

    void receiveRows(Peer from, ByteReader in, Intake.Source source) {
        boolean unasked = in.bool();
        List<Update> updates = in.list(Update::read);
        List<Want> wants = in.list(Want::read);
        Intake.Response response = intake.accept(from, updates, source);
        hearing.confirmed();
        if (response.learned) {
            hurry();
        }
        // What answers a digest crosses with the live rows that correct it, but nobody else will send these.
        List<Update> reply =
                new ArrayList<>(unasked || hasDissolved(response.corrections) ? response.corrections : List.of());
        reply.addAll(wanted(wants));
        respond(
                from,
                reply,
                response.wants.stream().filter(want -> want.counter == 0).toList());
    }

    /** Sends rows and wants, if there are any. */
    void respond(Peer to, List<Update> updates, List<Want> wants) {
        if (!updates.isEmpty() || !wants.isEmpty()) {
            station.transport.send(to.address(), rows(station, updates, wants, false));
        }
    }

    /** @param unasked whether the sender would like to hear of anything newer */
    static byte[] rows(Station station, List<Update> updates, List<Want> wants, boolean unasked) {
        return station.message(MessageType.ROWS)
                .bool(unasked)
                .list(Digest.fitting(updates, REPLY_BYTES * 2), Update::write)
                .list(wants, Want::write)
                .toByteArray();
    }

    private static boolean hasDissolved(List<Update> corrections) {
        return corrections.stream()
                .anyMatch(update ->
                        update instanceof Update.Whole whole && whole.row().isDissolved());
    }

    private List<Update> wanted(List<Want> wants) {
        if (wants.isEmpty()) {
            return List.of();
        }
        Map<Long, Long> counters = new HashMap<>();
        wants.forEach(want -> counters.put(want.lineage, want.counter));
        List<Update> updates = new ArrayList<>();
        for (Table table : view.tables()) {
            for (Row row : Digest.sharedRows(table)) {
                Long counter = counters.get(row.lineage);
                if (counter != null && counter < row.version.counter()) {
                    updates.add(view.update(table, row, counter));
                }
            }
        }
        return updates;
    }

    private void ping(MessageType type, Address address, List<Table> tables) {
        ByteWriter out = station.message(type).fixed32((int) client.catalog().hash());
        tables.forEach(table -> out.fixed32((int) table.hash()));
        station.transport.request(address, out.toByteArray());
    }

    private boolean isDue(Table table) {
        long sinceDigest = station.time.since(table.pace.digestedAt);
        boolean churning = table.calm.isSpent(station.now())
                && station.time.since(table.changedAt) < QUIET_MILLIS
                && station.time.since(table.reshapedAt) > RESHAPING_MILLIS;
        return sinceDigest >= (churning ? CHURN_DIGEST_MILLIS : MIN_DIGEST_MILLIS);
    }

    private static boolean isStranger(List<Table> shared, Peer peer) {
        return !shared.get(shared.size() - 1).hasLiveRowOver(peer.name());
    }

    private void compare(List<Table> tables) {
        for (Table table : tables) {
            table.pace.digestedAt = station.now();
            Claims.audit(view, table, station.notary);
        }
    }

    private void sendDigest(Address to, List<Table> tables) {
        compare(tables);
        ByteWriter out = station.message(MessageType.DIGEST);
        Digest.of(tables).write(out);
        station.transport.send(to, out.toByteArray());
        hurry();
    }
}
