package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Declares rows failed, much as SWIM does. A table's rows form a ring, and the issuer of each pings the next. Only an
 * acknowledgement from a host of that row, direct or through a third host, shows life: it proves that the host can both
 * receive and send.
 *
 * <p>While one row is suspected the next is probed too, and while two are, the whole table. So rows that fail together
 * are evicted together.
 */
final class FailureDetector {
    private static final int INDIRECT_PROBERS = 2;
    private static final int INDIRECT_ACKS_TO_WARN = 5;
    private static final int MAX_INDIRECT_PROBES = 1024;

    /** The pinging of one row. */
    private static final class Probe {
        final long lineage;
        final Key key;
        boolean isNextInRing;
        long pingAt = Time.LONG_AGO;
        long silentSince = Time.NEVER;
        long extraMillis;
        int pings;
        boolean suspected;

        Probe(Row row) {
            this.lineage = row.lineage;
            this.key = row.key();
        }
    }

    /** A ping that this host sent for another. */
    private record IndirectProbe(String suspect, Address asker, long expiresAt) {}

    private final NodeContext context;
    private final ZoneTiming timing;
    private final View view;
    private final GossipSender sender;
    private final Dissemination dissemination;
    private final LocalHealth health;
    private final Task task;
    private final Deque<IndirectProbe> indirectProbes = new ArrayDeque<>(1);
    private List<Probe> probes = List.of();
    private int indirectAcksInARow;

    FailureDetector(
            NodeContext context,
            ZoneTiming timing,
            Lifecycle lifecycle,
            View view,
            GossipSender sender,
            Dissemination dissemination,
            LocalHealth health) {
        this.context = context;
        this.timing = timing;
        this.view = view;
        this.sender = sender;
        this.dissemination = dissemination;
        this.health = health;
        this.task = lifecycle
                .whileMember(TurnStep.DETECT_FAILURES, this::detect)
                .wokenBy(view.contactChanges, health.reconnected);
        // The silence so far may have been this host's own fault.
        health.reconnected.listen(this::reset);
    }

    void reset() {
        probes = List.of();
    }

    /**
     * If this host stalls for 1 s, it waits 3 s longer before evicting anyone, since whatever slows it may slow them.
     * The extra time has a limit, so that a host that is always slow still finds a dead one.
     */
    void stalled(long lateMillis) {
        for (Probe probe : probes) {
            if (probe.silentSince != Time.NEVER) {
                probe.silentSince += lateMillis;
                probe.extraMillis = Math.min(timing.cautionMillis(), probe.extraMillis + 2 * lateMillis);
            }
        }
    }

    private long detect() {
        List<Probe> active = new ArrayList<>(1);
        for (Table table : view.tables()) {
            if (table.hasOthers() && view.issues(table)) {
                probeRing(table, active);
            }
        }
        probes = active;
        // A host that is alone still takes turns, since each one renews the time at which its answers were current.
        long dueAt =
                Math.min(confirmEvictions(), view.isAlone() ? context.now() + timing.heartbeatMillis() : Time.NEVER);
        for (Probe probe : probes) {
            dueAt = Math.min(dueAt, probe.pingAt);
        }
        return dueAt;
    }

    void receiveAck(Peer from) {
        answered(from.name(), from.address());
        indirectProbes.removeIf(probe -> {
            if (probe.suspect.equals(from.name())) {
                context.transport.send(
                        probe.asker,
                        context.message(MessageType.VOUCH).text(from.name()).toByteArray());
            }
            return probe.suspect.equals(from.name()) || probe.expiresAt < context.now();
        });
    }

    /** Pings a suspect for another host. The acknowledgement tells the asker that it is not itself cut off. */
    void receiveProbe(Peer from, ByteReader in) {
        Contact suspect = Contact.read(in);
        sender.acknowledge(from.address(), false);
        indirectProbes.removeIf(probe -> probe.expiresAt < context.now()
                || (probe.suspect.equals(suspect.name()) && probe.asker.equals(from.address())));
        if (indirectProbes.size() < MAX_INDIRECT_PROBES) {
            indirectProbes.add(
                    new IndirectProbe(suspect.name(), from.address(), context.now() + timing.exchangeMillis()));
            sender.ping(suspect);
        }
    }

    void receiveIndirectAck(ByteReader in) {
        String name = Names.readHost(in);
        if (answered(name, null) > 0 && ++indirectAcksInARow >= INDIRECT_ACKS_TO_WARN) {
            context.log.warn(
                    "unreachable",
                    name + " answers other hosts but not this one; check that UDP passes both ways between the two");
        }
    }

    /** Returns for how long the host's row had been silent. The address is null if it answered another host. */
    private long answered(String name, @Nullable Address address) {
        long silentMillis = 0;
        for (Probe probe : probes) {
            if (probe.silentSince != Time.NEVER && probe.key.covers(name)) {
                silentMillis = context.time.since(probe.silentSince);
                if (address != null && probe.isNextInRing) {
                    indirectAcksInARow = 0;
                }
                if (address != null && probe.pings == 1 && probe.extraMillis == 0) {
                    context.transport.measured(address, silentMillis);
                }
                probe.pingAt = Math.max(
                        probe.silentSince + timing.heartbeatMillis(), context.now() + timing.pingRetryMillis());
                probe.silentSince = Time.NEVER;
                probe.extraMillis = 0;
                probe.pings = 0;
                probe.suspected = false;
                task.wake();
            }
        }
        return silentMillis;
    }

    private void probeRing(Table table, List<Probe> active) {
        int first = active.size();
        int suspects = 0;
        for (Row row : table.others()) {
            Probe probe = probes.stream()
                    .filter(each -> each.lineage == row.lineage)
                    .findAny()
                    .orElseGet(() -> new Probe(row));
            if (context.now() >= probe.pingAt && !ping(table, row, probe)) {
                evict(table, row);
            } else {
                probe.isNextInRing = active.size() == first;
                active.add(probe);
            }
            suspects += probe.suspected ? 1 : 0;
            if (!probe.suspected && suspects < 2) {
                break;
            }
        }
    }

    /** Pings the row, or returns false if its time is up. */
    private boolean ping(Table table, Row row, Probe probe) {
        long now = context.now();
        Head head = row.head();
        List<Contact> contacts = head.contacts();
        probe.silentSince = Math.min(probe.silentSince, now);
        // A zone with more hosts than its row names gets time to name others.
        long graceMillis = head.members() > contacts.size() ? timing.graceMillis() : 0;
        long evictAt = probe.silentSince + timing.evictMillis() + probe.extraMillis + graceMillis;
        if (now >= evictAt && probe.pings >= ZoneTiming.MIN_PINGS) {
            return false;
        }
        int roundTrip = context.transport.roundTripMillis(head.issuer().address());
        probe.suspected = now - probe.silentSince >= timing.suspectMillis() + roundTrip;
        sender.ping(probe.suspected ? contacts.get(probe.pings % contacts.size()) : head.issuer());
        if (probe.suspected && probe.pings % 2 == 0) {
            probeIndirectly(table, row);
        }
        long retry = Math.max(timing.pingRetryMillis(), roundTrip * 3L / 2);
        probe.pingAt =
                now + Math.min(retry, probe.pings == 0 ? timing.heartbeatMillis() : 2 * timing.pingRetryMillis());
        probe.pingAt = now < evictAt ? Math.min(probe.pingAt, evictAt) : probe.pingAt;
        probe.pings++;
        return true;
    }

    /** Asks hosts of the same table to ping the suspect, or hosts of any table if it has too few. */
    private void probeIndirectly(Table table, Row suspect) {
        ByteWriter message = context.message(MessageType.PROBE);
        context.anyOf(suspect.head().contacts()).write(message);
        List<Row> rows = table.others();
        rows.remove(suspect);
        if (rows.size() <= INDIRECT_PROBERS) {
            view.tables().stream().filter(other -> !other.equals(table)).forEach(other -> rows.addAll(other.others()));
        }
        for (int i = 0; i < INDIRECT_PROBERS && !rows.isEmpty(); i++) {
            Row row = rows.remove(context.random.nextInt(rows.size()));
            context.transport.request(
                    context.anyOf(row.head().representatives()).address(), message.toByteArray());
        }
    }

    private void evict(Table table, Row row) {
        Row tombstone = row.toTombstone(Row.Status.FAILED, row.head(), context.clock.next());
        context.log.warn("evicted", row.key().label() + " has stopped answering, and now counts as failed");
        if (health.isCutOff()) {
            view.put(table, new Tombstone(tombstone, view.newExpiry(), false));
        } else {
            dissemination.publishTombstone(table, tombstone, view.newExpiry());
            sender.show(row.head().issuer(), List.of(view.update(table, tombstone, 0)));
        }
    }

    /** Shares the evictions that this host made while it was cut off, once their hosts have had time to show life. */
    private long confirmEvictions() {
        long confirmAt = health.connectedSince() + timing.settleMillis();
        for (Table table : view.tables()) {
            for (Tombstone tombstone : List.copyOf(table.tombstones())) {
                if (!tombstone.confirmed() && !health.isCutOff()) {
                    if (context.now() < confirmAt) {
                        return confirmAt;
                    }
                    view.put(table, new Tombstone(tombstone.row(), tombstone.expiresAt(), true));
                }
            }
        }
        return Time.NEVER;
    }
}
