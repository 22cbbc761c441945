package dev.orrery.protocol.zones;

import dev.orrery.protocol.Names;
import dev.orrery.protocol.fold.Cells;
import dev.orrery.protocol.fold.Contact;
import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.NameSketch;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.link.Address;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the dead. A table's rows form a ring, and the issuer of each pings the next. Only an acknowledgement from a host
 * of that row, to this host or to a witness, shows life: it proves that the host both hears and speaks.
 *
 * <p>Behind a silent row the watch extends to the next, and behind two to the whole table, so that many rows that die
 * together go together.
 */
final class Watchdog {
    static final long HEARTBEAT_MILLIS = 900;

    /** From the first unanswered ping. A host that pauses for two seconds has time to answer. */
    static final long EVICT_MILLIS = 2_550;

    /** A zone that has hosts beyond those its row names gets time to name others. */
    private static final long SUCCESSION_MILLIS = 1_500;

    private static final long RETRY_MILLIS = 140;
    private static final long MAX_RETRY_MILLIS = 280;
    private static final long SUSPECT_MILLIS = 400;

    /** A host too slow to have sent this many pings accuses nobody. */
    private static final int MIN_PINGS = 9;

    /** So that a host that is always slow does not hide a dead one for ever. */
    private static final long MAX_EXCUSE_MILLIS = 10_000;

    private static final int WITNESSES = 2;
    private static final int VOUCHES_TO_WARN = 5;
    private static final long FAVOUR_MILLIS = 1_000;
    private static final int MAX_FAVOURS = 1024;

    /** How long a host that was cut off listens for word of life before it tells others of those it evicted. */
    private static final long RECONSIDER_MILLIS = 5_000;

    /** The watch on one row. */
    static final class Vigil {
        private final long lineage;
        private final Key key;
        private long pingAt;
        private long silentSince = Time.NEVER;
        private long excusedMillis;
        private int pings;
        private boolean suspected;

        private Vigil(Row row, long now) {
            this.lineage = row.lineage;
            this.key = row.key();
            this.pingAt = now;
        }
    }

    private record Favour(String suspect, Address asker, long expiresAt) {}

    private final Station station;
    private final View view;
    private final Repair repair;
    private final Spreader spreader;
    private final Hearing hearing;
    private final Deque<Favour> favours = new ArrayDeque<>(1);
    private long dueAt = Time.LONG_AGO;
    private long seenShape = -1;
    private long seenConnection = Time.LONG_AGO;

    private int vouchedInARow;

    Watchdog(Station station, View view, Repair repair, Spreader spreader, Hearing hearing) {
        this.station = station;
        this.view = view;
        this.repair = repair;
        this.spreader = spreader;
        this.hearing = hearing;
    }

    /** Gives the suspects more time, because this host is running late, and whatever slows it may slow them. */
    void excuse(long lateMillis) {
        for (Table table : view.tables()) {
            for (Vigil vigil : table.vigils) {
                if (vigil.silentSince != Time.NEVER) {
                    vigil.silentSince += lateMillis;
                    vigil.excusedMillis = Math.min(MAX_EXCUSE_MILLIS, vigil.excusedMillis + 2 * lateMillis);
                }
            }
        }
    }

    long poll() {
        if (hearing.connectedSince() != seenConnection) {
            seenConnection = hearing.connectedSince();
            // The silence so far may have been this host's own.
            view.tables().forEach(table -> table.vigils = List.of());
            dueAt = Time.LONG_AGO;
        }
        if (station.now() < dueAt && view.shape() == seenShape) {
            return dueAt;
        }
        seenShape = view.shape();
        dueAt = Time.NEVER;
        for (Table table : view.tables()) {
            boolean watches = table.hasOthers() && view.ownHead(table).issuer().equals(station.self);
            table.vigils = watches ? patrol(table) : List.of();
        }
        if (view.hasUnwitnessed() && !hearing.isCutOff()) {
            reconsider();
        }
        return view.shape() == seenShape ? dueAt : station.now();
    }

    void receiveAck(Peer from) {
        sawLife(from.name(), from.address());
        favours.removeIf(favour -> {
            if (favour.suspect.equals(from.name())) {
                station.transport.send(
                        favour.asker,
                        station.message(MessageType.VOUCH).text(from.name()).toByteArray());
            }
            return favour.suspect.equals(from.name()) || favour.expiresAt < station.now();
        });
    }

    /** The acknowledgement tells the asker that it is not itself cut off. */
    void receiveProbe(Peer from, ByteReader in) {
        Contact suspect = Contact.read(in);
        repair.acknowledge(from.address(), false);
        favours.removeIf(favour -> favour.expiresAt < station.now()
                || (favour.suspect.equals(suspect.name()) && favour.asker.equals(from.address())));
        if (favours.size() < MAX_FAVOURS) {
            favours.add(new Favour(suspect.name(), from.address(), station.now() + FAVOUR_MILLIS));
            repair.ping(suspect);
        }
    }

    void receiveVouch(ByteReader in) {
        String name = Names.readHost(in);
        long silentMillis = sawLife(name, null);
        if (silentMillis > 0 && ++vouchedInARow >= VOUCHES_TO_WARN) {
            station.log.warn(
                    "unreachable",
                    name + " answers other hosts but not this one; check that UDP passes both ways between the two");
        }
    }

    /** Returns for how long the row had been silent. The address is null if a witness heard it. */
    private long sawLife(String name, @Nullable Address address) {
        long silentMillis = 0;
        for (Table table : view.tables()) {
            for (Vigil vigil : table.vigils) {
                if (vigil.silentSince != Time.NEVER && vigil.key.covers(name)) {
                    silentMillis = station.time.since(vigil.silentSince);
                    if (address != null) {
                        vouchedInARow = vigil.equals(table.vigils.get(0)) ? 0 : vouchedInARow;
                        if (vigil.pings == 1 && vigil.excusedMillis == 0) {
                            station.transport.measured(address, silentMillis);
                        }
                    }
                    vigil.pingAt = Math.max(vigil.silentSince + HEARTBEAT_MILLIS, station.now() + RETRY_MILLIS);
                    vigil.silentSince = Time.NEVER;
                    vigil.excusedMillis = 0;
                    vigil.pings = 0;
                    vigil.suspected = false;
                    dueAt = Time.LONG_AGO;
                }
            }
        }
        return silentMillis;
    }

    private List<Vigil> patrol(Table table) {
        List<Vigil> vigils = new ArrayList<>(1);
        int suspects = 0;
        for (Row row : table.others()) {
            Vigil vigil = vigilFor(table, row);
            if (station.now() >= vigil.pingAt && !attend(table, row, vigil)) {
                evict(table, row);
            } else {
                vigils.add(vigil);
                dueAt = Math.min(dueAt, vigil.pingAt);
            }
            suspects += vigil.suspected ? 1 : 0;
            if (!vigil.suspected && suspects < 2) {
                break;
            }
        }
        return vigils;
    }

    private Vigil vigilFor(Table table, Row row) {
        for (Vigil vigil : table.vigils) {
            if (vigil.lineage == row.lineage) {
                return vigil;
            }
        }
        return new Vigil(row, station.now());
    }

    /** Pings the row, unless its time is up. */
    private boolean attend(Table table, Row row, Vigil vigil) {
        long now = station.now();
        Head head = row.head();
        List<Contact> contacts = head.contacts();
        vigil.silentSince = Math.min(vigil.silentSince, now);
        long evictAt = vigil.silentSince
                + EVICT_MILLIS
                + vigil.excusedMillis
                + (head.members() > contacts.size() ? SUCCESSION_MILLIS : 0);
        if (now >= evictAt && vigil.pings >= MIN_PINGS) {
            return false;
        }
        int roundTrip = station.transport.roundTripMillis(head.issuer().address());
        vigil.suspected = now - vigil.silentSince >= SUSPECT_MILLIS + roundTrip;
        Contact target = vigil.suspected ? contacts.get(vigil.pings % contacts.size()) : head.issuer();
        repair.ping(target);
        if (vigil.suspected && vigil.pings % 2 == 0) {
            ByteWriter probe = station.message(MessageType.PROBE);
            station.anyOf(contacts).write(probe);
            witnesses(table, row).forEach(witness -> station.transport.request(witness.address(), probe.toByteArray()));
        }
        long retry = Math.max(RETRY_MILLIS, roundTrip * 3L / 2);
        vigil.pingAt = now + (vigil.pings == 0 ? Math.min(retry, HEARTBEAT_MILLIS) : Math.min(retry, MAX_RETRY_MILLIS));
        vigil.pingAt = now < evictAt ? Math.min(vigil.pingAt, evictAt) : vigil.pingAt;
        vigil.pings++;
        return true;
    }

    /** Hosts of the same table, or of any if it has too few. */
    private List<Contact> witnesses(Table table, Row suspect) {
        List<Row> rows = table.others();
        rows.remove(suspect);
        if (rows.size() < WITNESSES + 1) {
            view.tables().stream().filter(other -> !other.equals(table)).forEach(other -> rows.addAll(other.others()));
        }
        List<Contact> chosen = new ArrayList<>();
        while (chosen.size() < WITNESSES && !rows.isEmpty()) {
            Row row = rows.remove(station.random.nextInt(rows.size()));
            chosen.add(station.anyOf(row.head().representatives()));
        }
        return chosen;
    }

    private void evict(Table table, Row row) {
        Row tombstone = row.buried(Row.Status.FAILED, row.head(), station.nextStamp());
        boolean witnessed = !hearing.isCutOff();
        view.bury(table, new Grave(tombstone, station.now() + station.config.forgetAfterMillis(), witnessed));

        station.log.warn("evicted", row.key().label() + " has stopped answering, and now counts as failed");
        if (witnessed) {
            spreader.originate(table, tombstone, 0);
            byte[] notice = Repair.rows(station, List.of(view.update(table, tombstone, 0)), List.of(), true);
            station.transport.send(row.head().issuer().address(), notice);
        }
    }

    /** A host that left from this address is back, but cannot be talked to. It is no longer safe to leave it out. */
    void foundUnreachable(Address address) {
        for (Table table : view.tables()) {
            for (Row row : table.tombstones()) {
                Head head = row.head();
                Contact host = head.issuer();
                if (host.address().equals(address)
                        && head.names().hasDeparted(host.name())
                        && !row.isGone()
                        && row.key().kind != Key.Kind.REMNANT) {
                    Head failed = head.counting(
                            0,
                            row.casualties() + 1,
                            head.width(),
                            head.names()
                                    .plus(NameSketch.of(
                                            host.name(), head.names().nextRun(host.name()))));
                    Row tombstone = Row.first(row.key(), row, Row.Status.FAILED, failed, Cells.NONE, station);
                    view.bury(table, new Grave(tombstone, station.now() + station.config.forgetAfterMillis(), true));
                    spreader.originate(table, tombstone, 0);
                }
            }
        }
    }

    private void reconsider() {
        long at = hearing.connectedSince() + RECONSIDER_MILLIS;
        if (station.now() < at) {
            dueAt = Math.min(dueAt, at);
            return;
        }

        for (Table table : view.tables()) {
            for (Grave grave : List.copyOf(table.graves())) {
                if (!grave.witnessed()) {
                    view.bury(table, new Grave(grave.row(), grave.expiresAt(), true));
                }
            }
        }
    }
}
