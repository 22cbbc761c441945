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
import java.util.Optional;

/**
 * Declares rows failed, much as SWIM does. A table's rows form a ring, and the issuer of each pings the next. Only an
 * acknowledgement from a host of that row, of anything, direct or through a third host, shows life: it proves that the host
 * can both receive and send.
 *
 * <p>Rows that fail together are evicted together. While one row is suspected the next is probed too, and while two are, all
 * the rows up to the first that answers. A host that doubts the issuer of its own zone's row does that issuer's probing in
 * the table above, so failures there are not left until a successor has taken over.
 */
final class FailureDetector {
    private static final int INDIRECT_PROBERS = 2;
    private static final int INDIRECT_ACKS_TO_WARN = 5;
    private static final int MAX_INDIRECT_PROBES = 1024;

    /** With this many suspects in a row, a host looks for the end of the gap in the ring by pinging every row at once. */
    private static final int SUSPECTS_TO_SWEEP = 2;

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
    private long sweepUntil = Time.LONG_AGO;
    private long sweptTroubleSince = Time.NEVER;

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
        health.reconnected.listen(this::restart);
    }

    void reset() {
        probes = List.of();
    }

    /** A sweep goes on, since a host whose neighbours have all failed also hears nothing for a while. */
    private void restart() {
        if (countSuspects(probes) >= SUSPECTS_TO_SWEEP) {
            sweepUntil = context.now() + 2 * timing.suspectMillis();
            sweptTroubleSince = troubleSince(probes);
        }
        reset();
    }

    void stalled(long lateMillis) {
        probes.forEach(probe -> probe.stalled(lateMillis, timing));
    }

    private long detect() {
        List<Probe> active = new ArrayList<>(1);
        for (int i = view.tables().size() - 1; i >= 0; i--) {
            Table table = view.tables().get(i);
            if (table.hasOthers() && (view.issues(table) || standsIn(table, active))) {
                probeRing(table, active);
            }
        }
        followSuspects(active);
        probes = active;
        // A host that is alone still takes turns, since each one renews the time at which its answers were current.
        long dueAt =
                Math.min(confirmEvictions(), view.isAlone() ? context.now() + timing.heartbeatMillis() : Time.NEVER);
        for (Probe probe : probes) {
            dueAt = Math.min(dueAt, probe.pingAt());
        }
        return dueAt;
    }

    void receiveAck(Peer from) {
        answered(from.name(), true);
        indirectProbes.removeIf(probe -> {
            if (probe.suspect.equals(from.name())) {
                ByteWriter vouch = context.message(MessageType.VOUCH).text(from.name());
                from.address().write(vouch);
                context.transport.send(probe.asker, vouch.toByteArray());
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
            long waitMillis = timing.toward(suspect.address(), context).exchangeMillis();
            indirectProbes.add(new IndirectProbe(suspect.name(), from.address(), context.now() + waitMillis));
            sender.ping(suspect);
        }
    }

    /** The suspect may have a new address, and be unable to say so because this host has one too. So it is tried where it answered. */
    void receiveIndirectAck(ByteReader in) {
        String name = Names.readHost(in);
        Address answeredAt = Address.read(in);
        if (probes.stream().anyMatch(probe -> probe.isSuspected() && probe.key.covers(name))) {
            sender.meet(answeredAt);
        }
        if (answered(name, false) && ++indirectAcksInARow >= INDIRECT_ACKS_TO_WARN) {
            context.log.warn(
                    "unreachable",
                    name + " answers other hosts but not this one; check that UDP passes both ways between the two");
        }
    }

    /** Returns whether the host's row had been silent. */
    private boolean answered(String name, boolean directly) {
        boolean wasSilent = false;
        for (Probe probe : probes) {
            if (probe.silentSince() != Time.NEVER && probe.key.covers(name)) {
                wasSilent = true;
                indirectAcksInARow = directly && probe.isNextInRing ? 0 : indirectAcksInARow;
                probe.answered(context.now(), timing);
                task.wake();
            }
        }
        return wasSilent;
    }

    /** Whether this host probes a table in place of its own row's issuer. Having begun, it sees its suspects through. */
    private boolean standsIn(Table table, List<Probe> below) {
        String issuer = view.ownHead(table).issuer().name();
        return below.stream().anyMatch(probe -> probe.isInDoubt() && probe.key.covers(issuer))
                || probes.stream().anyMatch(probe -> probe.isSuspected() && table.equals(view.tableFor(probe.key)));
    }

    /** @param active has the probes of the tables below, and gets those of this one */
    private void probeRing(Table table, List<Probe> active) {
        int first = active.size();
        for (Row row : table.others()) {
            Probe probe = probeOf(row, active);
            probe.isNextInRing = active.size() == first;
            if (!advance(table, row, probe, active)) {
                continue;
            }
            boolean sweeps = countSuspects(active) >= SUSPECTS_TO_SWEEP || context.now() < sweepUntil;
            // A live row watches those after it.
            if (probe.isAlive() || !(probe.isSuspected() || sweeps)) {
                break;
            }
        }
    }

    /** A suspect stays with this host when the ring changes, or else the wait for it would begin again elsewhere. */
    private void followSuspects(List<Probe> active) {
        for (Probe probe : probes) {
            Table table = probe.isSuspected() && !active.contains(probe) ? view.tableFor(probe.key) : null;
            Row row = table == null ? null : table.find(probe.key);
            if (table != null && row != null && row.isAlive() && row.lineage == probe.lineage) {
                probe.isNextInRing = false;
                advance(table, row, probe, active);
            }
        }
    }

    /** Returns false if it has evicted the row. */
    private boolean advance(Table table, Row row, Probe probe, List<Probe> active) {
        if (context.now() >= probe.pingAt() && !ping(table, row, probe)) {
            evict(table, row);
            return false;
        }
        active.add(probe);
        return true;
    }

    private Probe probeOf(Row row, List<Probe> earlier) {
        for (Probe probe : probes) {
            if (probe.lineage == row.lineage) {
                return probe;
            }
        }
        return new Probe(row, context.now() < sweepUntil ? sweptTroubleSince : troubleSince(earlier));
    }

    private static long troubleSince(List<Probe> probes) {
        return probes.stream()
                .filter(Probe::isSuspected)
                .mapToLong(Probe::troubleSince)
                .reduce(Time.NEVER, Math::min);
    }

    private static long countSuspects(List<Probe> active) {
        return active.stream().filter(Probe::isSuspected).count();
    }

    /** Pings the row, or returns false if its time is up. */
    private boolean ping(Table table, Row row, Probe probe) {
        Head head = row.head();
        List<Contact> contacts = head.contacts();
        for (Contact contact : contacts) {
            if (probe.silentSince() != Time.NEVER && isAtItsAddress(contact)) {
                if (context.transport.acknowledgedAt(contact.address()) > probe.silentSince()) {
                    probe.answered(context.now(), timing);
                    return true;
                }
                probe.allow(context.transport.roundTrips.stillSendingMillis(contact.address(), probe.silentSince()));
            }
        }
        if (!probe.beginRound(context.now(), head, timing.toward(head, context), timing)) {
            return false;
        }
        if (!probe.isInDoubt()) {
            sender.ping(head.issuer());
            return true;
        }
        // Rounds that back off are too few to try the contacts one at a time.
        int count = probe.isNextInRing ? 1 : (contacts.size() + 1) / 2;
        for (int i = 0; i < count; i++) {
            sender.ping(contacts.get((probe.rounds() * count + i) % contacts.size()));
        }
        if (probe.isSuspected() && probe.rounds() % 2 == 1) {
            probeIndirectly(table, row);
        }
        return true;
    }

    /** Another host may have taken the address, and what the transport hears from there then says nothing of this one. */
    private boolean isAtItsAddress(Contact contact) {
        Peer peer = context.transport.peerAt(contact.address());
        return peer != null && peer.name().equals(contact.name());
    }

    /**
     * Asks hosts of the same table to ping the suspect, or hosts of any table if it has too few. One of them is the host that
     * has reported a queue, if any has, since its answer tells whether the queue is still growing.
     */
    private void probeIndirectly(Table table, Row suspect) {
        ByteWriter message = context.message(MessageType.PROBE);
        context.anyOf(suspect.head().contacts()).write(message);
        List<Row> rows = table.others();
        rows.remove(suspect);
        if (rows.size() <= INDIRECT_PROBERS) {
            view.tables().stream().filter(other -> !other.equals(table)).forEach(other -> rows.addAll(other.others()));
        }
        List<Address> helpers = new ArrayList<>(INDIRECT_PROBERS);
        Optional.ofNullable(context.transport.roundTrips.queueReporter()).ifPresent(helpers::add);
        while (helpers.size() < INDIRECT_PROBERS && !rows.isEmpty()) {
            Row row = rows.remove(context.random.nextInt(rows.size()));
            helpers.add(context.anyOf(row.head().representatives()).address());
        }
        helpers.forEach(helper -> context.transport.request(helper, message.toByteArray()));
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
        long dueAt = Time.NEVER;
        for (Table table : view.tables()) {
            for (Tombstone tombstone : List.copyOf(table.tombstones())) {
                if (!tombstone.confirmed() && !health.isCutOff()) {
                    long confirmAt = health.connectedSince()
                            + timing.toward(tombstone.row().head(), context).settleMillis();
                    if (context.now() < confirmAt) {
                        dueAt = Math.min(dueAt, confirmAt);
                    } else {
                        view.put(table, new Tombstone(tombstone.row(), tombstone.expiresAt(), true));
                    }
                }
            }
        }
        return dueAt;
    }
}
