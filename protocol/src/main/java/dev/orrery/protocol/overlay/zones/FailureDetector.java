package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.NameSketch;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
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
final class FailureDetector {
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
    static final class Probe {
        private final long lineage;
        private final Key key;
        private long pingAt;
        private long silentSince = Time.NEVER;
        private long excusedMillis;
        private int pings;
        private boolean suspected;

        private Probe(Row row, long now) {
            this.lineage = row.lineage;
            this.key = row.key();
            this.pingAt = now;
        }
    }

    private record IndirectProbe(String suspect, Address asker, long expiresAt) {}

    private final NodeContext context;
    private final View view;
    private final AntiEntropy antiEntropy;
    private final Dissemination dissemination;
    private final LocalHealth health;
    private final Deque<IndirectProbe> favours = new ArrayDeque<>(1);
    private long dueAt = Time.LONG_AGO;
    private long seenShape = -1;
    private long seenConnection = Time.LONG_AGO;

    private int vouchedInARow;

    FailureDetector(
            NodeContext context, View view, AntiEntropy antiEntropy, Dissemination dissemination, LocalHealth health) {
        this.context = context;
        this.view = view;
        this.antiEntropy = antiEntropy;
        this.dissemination = dissemination;
        this.health = health;
    }

    /** Gives the suspects more time, because this host is running late, and whatever slows it may slow them. */
    void excuse(long lateMillis) {
        for (Table table : view.tables()) {
            for (Probe probe : table.vigils) {
                if (probe.silentSince != Time.NEVER) {
                    probe.silentSince += lateMillis;
                    probe.excusedMillis = Math.min(MAX_EXCUSE_MILLIS, probe.excusedMillis + 2 * lateMillis);
                }
            }
        }
    }

    long poll() {
        if (health.connectedSince() != seenConnection) {
            seenConnection = health.connectedSince();
            // The silence so far may have been this host's own.
            view.tables().forEach(table -> table.vigils = List.of());
            dueAt = Time.LONG_AGO;
        }
        if (context.now() < dueAt && view.shape() == seenShape) {
            return dueAt;
        }
        seenShape = view.shape();
        dueAt = Time.NEVER;
        for (Table table : view.tables()) {
            boolean watches = table.hasOthers() && view.ownHead(table).issuer().equals(context.self);
            table.vigils = watches ? patrol(table) : List.of();
        }
        if (view.hasUnwitnessed() && !health.isCutOff()) {
            reconsider();
        }
        return view.shape() == seenShape ? dueAt : context.now();
    }

    void receiveAck(Peer from) {
        sawLife(from.name(), from.address());
        favours.removeIf(indirectProbe -> {
            if (indirectProbe.suspect.equals(from.name())) {
                context.transport.send(
                        indirectProbe.asker,
                        context.message(MessageType.VOUCH).text(from.name()).toByteArray());
            }
            return indirectProbe.suspect.equals(from.name()) || indirectProbe.expiresAt < context.now();
        });
    }

    /** The acknowledgement tells the asker that it is not itself cut off. */
    void receiveProbe(Peer from, ByteReader in) {
        Contact suspect = Contact.read(in);
        antiEntropy.acknowledge(from.address(), false);
        favours.removeIf(indirectProbe -> indirectProbe.expiresAt < context.now()
                || (indirectProbe.suspect.equals(suspect.name()) && indirectProbe.asker.equals(from.address())));
        if (favours.size() < MAX_FAVOURS) {
            favours.add(new IndirectProbe(suspect.name(), from.address(), context.now() + FAVOUR_MILLIS));
            antiEntropy.ping(suspect);
        }
    }

    void receiveVouch(ByteReader in) {
        String name = Names.readHost(in);
        long silentMillis = sawLife(name, null);
        if (silentMillis > 0 && ++vouchedInARow >= VOUCHES_TO_WARN) {
            context.log.warn(
                    "unreachable",
                    name + " answers other hosts but not this one; check that UDP passes both ways between the two");
        }
    }

    /** Returns for how long the row had been silent. The address is null if a witness heard it. */
    private long sawLife(String name, @Nullable Address address) {
        long silentMillis = 0;
        for (Table table : view.tables()) {
            for (Probe probe : table.vigils) {
                if (probe.silentSince != Time.NEVER && probe.key.covers(name)) {
                    silentMillis = context.time.since(probe.silentSince);
                    if (address != null) {
                        vouchedInARow = probe.equals(table.vigils.get(0)) ? 0 : vouchedInARow;
                        if (probe.pings == 1 && probe.excusedMillis == 0) {
                            context.transport.measured(address, silentMillis);
                        }
                    }
                    probe.pingAt = Math.max(probe.silentSince + HEARTBEAT_MILLIS, context.now() + RETRY_MILLIS);
                    probe.silentSince = Time.NEVER;
                    probe.excusedMillis = 0;
                    probe.pings = 0;
                    probe.suspected = false;
                    dueAt = Time.LONG_AGO;
                }
            }
        }
        return silentMillis;
    }

    private List<Probe> patrol(Table table) {
        List<Probe> vigils = new ArrayList<>(1);
        int suspects = 0;
        for (Row row : table.others()) {
            Probe probe = vigilFor(table, row);
            if (context.now() >= probe.pingAt && !attend(table, row, probe)) {
                evict(table, row);
            } else {
                vigils.add(probe);
                dueAt = Math.min(dueAt, probe.pingAt);
            }
            suspects += probe.suspected ? 1 : 0;
            if (!probe.suspected && suspects < 2) {
                break;
            }
        }
        return vigils;
    }

    private Probe vigilFor(Table table, Row row) {
        for (Probe probe : table.vigils) {
            if (probe.lineage == row.lineage) {
                return probe;
            }
        }
        return new Probe(row, context.now());
    }

    /** Pings the row, unless its time is up. */
    private boolean attend(Table table, Row row, Probe probe) {
        long now = context.now();
        Head head = row.head();
        List<Contact> contacts = head.contacts();
        probe.silentSince = Math.min(probe.silentSince, now);
        long evictAt = probe.silentSince
                + EVICT_MILLIS
                + probe.excusedMillis
                + (head.members() > contacts.size() ? SUCCESSION_MILLIS : 0);
        if (now >= evictAt && probe.pings >= MIN_PINGS) {
            return false;
        }
        int roundTrip = context.transport.roundTripMillis(head.issuer().address());
        probe.suspected = now - probe.silentSince >= SUSPECT_MILLIS + roundTrip;
        Contact target = probe.suspected ? contacts.get(probe.pings % contacts.size()) : head.issuer();
        antiEntropy.ping(target);
        if (probe.suspected && probe.pings % 2 == 0) {
            ByteWriter message = context.message(MessageType.PROBE);
            context.anyOf(contacts).write(message);
            witnesses(table, row)
                    .forEach(witness -> context.transport.request(witness.address(), message.toByteArray()));
        }
        long retry = Math.max(RETRY_MILLIS, roundTrip * 3L / 2);
        probe.pingAt = now + (probe.pings == 0 ? Math.min(retry, HEARTBEAT_MILLIS) : Math.min(retry, MAX_RETRY_MILLIS));
        probe.pingAt = now < evictAt ? Math.min(probe.pingAt, evictAt) : probe.pingAt;
        probe.pings++;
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
            Row row = rows.remove(context.random.nextInt(rows.size()));
            chosen.add(context.anyOf(row.head().representatives()));
        }
        return chosen;
    }

    private void evict(Table table, Row row) {
        Row tombstone = row.buried(Row.Status.FAILED, row.head(), context.clock.next());
        boolean witnessed = !health.isCutOff();
        view.bury(table, new Tombstone(tombstone, context.now() + context.config.forgetAfterMillis(), witnessed));

        context.log.warn("evicted", row.key().label() + " has stopped answering, and now counts as failed");
        if (witnessed) {
            dissemination.originate(table, tombstone, 0);
            byte[] notice = AntiEntropy.rows(context, List.of(view.update(table, tombstone, 0)), List.of(), true);
            context.transport.send(row.head().issuer().address(), notice);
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
                    Row tombstone = Row.first(row.key(), row, Row.Status.FAILED, failed, Cells.NONE, context);
                    view.bury(
                            table, new Tombstone(tombstone, context.now() + context.config.forgetAfterMillis(), true));
                    dissemination.originate(table, tombstone, 0);
                }
            }
        }
    }

    private void reconsider() {
        long at = health.connectedSince() + RECONSIDER_MILLIS;
        if (context.now() < at) {
            dueAt = Math.min(dueAt, at);
            return;
        }

        for (Table table : view.tables()) {
            for (Tombstone grave : List.copyOf(table.graves())) {
                if (!grave.witnessed()) {
                    view.bury(table, new Tombstone(grave.row(), grave.expiresAt(), true));
                }
            }
        }
    }
}
