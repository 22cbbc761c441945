package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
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
final class AntiEntropy {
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
        void stagger(NodeContext context) {
            gossipAt = context.now() + context.random.nextLong(GOSSIP_MILLIS);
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

    private final NodeContext context;
    private final View view;
    private final CatalogReplica replica;
    private final RowMerger merger;
    private final LocalHealth health;
    private long dueAt = Time.LONG_AGO;
    private long seenShape = -1;

    AntiEntropy(NodeContext context, View view, CatalogReplica replica, RowMerger merger, LocalHealth health) {
        this.context = context;
        this.view = view;
        this.replica = replica;
        this.merger = merger;
        this.health = health;
    }

    void ping(Contact peer) {
        ping(MessageType.PING, peer.address(), view.sharedWith(peer.name()));
    }

    /** Pings a host that may be of another group, and should then learn of this one at once. */
    void meet(Contact peer) {
        if (!peer.address().equals(context.self.address())) {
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
            table.pace.gossipAt = Math.min(table.pace.gossipAt, context.aboutIn(HURRY_MILLIS));
        }
        dueAt = Time.LONG_AGO;
    }

    long poll() {
        if (context.now() < dueAt && view.shape() == seenShape) {
            return dueAt;
        }
        seenShape = view.shape();
        dueAt = Time.NEVER;
        for (Table table : view.tables()) {
            if (table.hasOthers() && view.represents(table)) {
                if (context.now() >= table.pace.gossipAt) {
                    table.pace.gossipAt = context.aboutIn(GOSSIP_MILLIS);
                    ping(context.anyOf(context.anyOf(table.others()).head().representatives()));
                }
                dueAt = Math.min(dueAt, table.pace.gossipAt);
            }
        }
        return dueAt;
    }

    void acknowledge(Address to, boolean matched) {
        context.transport.send(
                to, context.message(MessageType.ACK).bool(matched).toByteArray());
    }

    /** A stranger is sent a digest however busy the tables are, or it would take itself for the whole of its range. */
    void receivePing(Peer from, ByteReader in, boolean meeting) {
        boolean matched = in.fixed32() == (int) replica.catalog().hash();
        if (!matched) {
            replica.reconcile(from.address());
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
            health.confirmed();
        } else if (!due.isEmpty() && !context.transport.sendingTo(from.address())) {
            sendDigest(from.address(), stranger ? shared : due);
        }
    }

    void receiveDigest(Peer from, ByteReader in) {
        Digest digest = Digest.read(in);
        if (context.transport.sendingTo(from.address())) {
            return;
        }
        List<Table> tables = view.sharedWith(from.name()).stream()
                .filter(table -> digest.depths().contains(table.scope.depth))
                .toList();
        compare(tables);
        List<Update> updates = digest.lacking(view, tables, REPLY_BYTES).updates();
        context.transport.send(from.address(), rows(context, updates, digest.wants(view), false));
        hurry();
    }

    void receiveRows(Peer from, ByteReader in, RowMerger.Source source) {
        boolean unasked = in.bool();
        List<Update> updates = in.list(Update::read);
        List<Want> wants = in.list(Want::read);
        RowMerger.Response response = merger.accept(from, updates, source);
        health.confirmed();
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
            context.transport.send(to.address(), rows(context, updates, wants, false));
        }
    }

    /** @param unasked whether the sender would like to hear of anything newer */
    static byte[] rows(NodeContext context, List<Update> updates, List<Want> wants, boolean unasked) {
        return context.message(MessageType.ROWS)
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
        ByteWriter out = context.message(type).fixed32((int) replica.catalog().hash());
        tables.forEach(table -> out.fixed32((int) table.hash()));
        context.transport.request(address, out.toByteArray());
    }

    private boolean isDue(Table table) {
        long sinceDigest = context.time.since(table.pace.digestedAt);
        boolean churning = table.calm.isSpent(context.now())
                && context.time.since(table.changedAt) < QUIET_MILLIS
                && context.time.since(table.reshapedAt) > RESHAPING_MILLIS;
        return sinceDigest >= (churning ? CHURN_DIGEST_MILLIS : MIN_DIGEST_MILLIS);
    }

    private static boolean isStranger(List<Table> shared, Peer peer) {
        return !shared.get(shared.size() - 1).hasLiveRowOver(peer.name());
    }

    private void compare(List<Table> tables) {
        for (Table table : tables) {
            table.pace.digestedAt = context.now();
            RowValidator.audit(view, table, context.signer);
        }
    }

    private void sendDigest(Address to, List<Table> tables) {
        compare(tables);
        ByteWriter out = context.message(MessageType.DIGEST);
        Digest.of(tables).write(out);
        context.transport.send(to, out.toByteArray());
        hurry();
    }
}
