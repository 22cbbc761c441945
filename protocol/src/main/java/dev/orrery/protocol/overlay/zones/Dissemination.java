package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.AckDelay;
import dev.orrery.protocol.transport.Address;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Pushes changes down the tree. To spread a row in a table is to send it to the issuer of each other row there, who
 * spreads it in its tables below; so every host gets it once, in as many hops as there are tables.
 *
 * <p>A quiet table's changes go out at once. A busy table's go to its <i>hub</i>, the host that issues the row above it,
 * and every host sends in batches, so that the packets a host gets stop growing with the changes. The transport sends a lost
 * push again, and {@link AntiEntropy} finds what a host missed while it was away.
 */
final class Dissemination {
    private static final long MESSAGE_BYTES = 1 << 20;
    private static final int PACKET_OVERHEAD_BYTES = 50;
    private static final int NOWHERE = Integer.MAX_VALUE;

    /** A row that is waiting to be sent. Its latest version goes. */
    private static final class Pending {
        long lineage;
        long base;

        /** It is spread in the tables of this depth and deeper. */
        int fromDepth = NOWHERE;

        boolean toHub;
        boolean byGossip;
    }

    private final NodeContext context;
    private final ZoneTiming timing;
    private final Lifecycle lifecycle;
    private final View view;
    private final CatalogReplica replica;
    private final LocalHealth health;
    private final RowSender sender;
    private final TokenBucket bytes;
    private final Task task;
    private final Map<Key, Pending> rows = new LinkedHashMap<>(2);

    /** Catalog entries, each with the depth to spread it from. */
    private final Map<Entry, Integer> definitions = new LinkedHashMap<>(2);

    private long pausedUntil = Time.LONG_AGO;

    /** Whether this push closely follows the last, so that the next will too. */
    private boolean streaming;

    Dissemination(
            NodeContext context,
            ZoneTiming timing,
            Lifecycle lifecycle,
            View view,
            CatalogReplica replica,
            LocalHealth health,
            RowSender sender) {
        this.sender = sender;
        this.context = context;
        this.timing = timing;
        this.lifecycle = lifecycle;
        this.view = view;
        this.replica = replica;
        this.health = health;
        long ceiling = Math.max(1, context.config.pushBytesPerSecond());
        this.bytes = new TokenBucket((double) ceiling, (double) ceiling);
        this.task = context.scheduler.task(TurnStep.PUSH, this::pushIfDue).wokenBy(lifecycle.changes);
    }

    /**
     * Stores and spreads a live row that this host made. A new term never goes through the hub, which may be dead.
     *
     * @param base the counter of the version before it, or 0 if it begins a term
     */
    void publish(Table table, Row row, long base) {
        view.put(table, row);
        if (base > 0 && table.hasOthers() && view.activity(table).isBusy(context.now()) && !view.isHub(table)) {
            pending(row, base).toHub = true;
        } else {
            relay(row, base, table.scope.depth);
        }
    }

    void publishTombstone(Table table, Row row, long expiresAt) {
        view.put(table, new Tombstone(row, expiresAt, true));
        relay(row, 0, table.scope.depth);
    }

    void relay(Row row, long base, int fromDepth) {
        if (fromDepth <= view.leaf().scope.depth) {
            Pending pending = pending(row, base);
            pending.fromDepth = Math.min(pending.fromDepth, fromDepth);
        }
    }

    void relay(Entry entry, int fromDepth) {
        if (fromDepth <= view.leaf().scope.depth && replica.catalog().holds(entry)) {
            definitions.merge(entry, fromDepth, Math::min);
            task.wake();
        }
        // Every host is about to publish a state for it.
        view.tables().forEach(table -> view.activity(table).expectBurst(context.now()));
    }

    /** Passes on news that came by gossip, since those whom this host is the hub for have likely missed it too. */
    void relayGossip(Row row, long base) {
        pending(row, base).byGossip = true;
    }

    /** The depth of the highest table, from this one down, whose hub this host is. */
    private int hubDepth(Table table) {
        for (Table lower : view.tables()) {
            if (lower.scope.depth >= table.scope.depth && view.isHub(lower)) {
                return lower.scope.depth;
            }
        }
        return NOWHERE;
    }

    /** Sends what has gathered, without waiting for more. */
    void pushNow() {
        pausedUntil = Time.LONG_AGO;
        task.wakeAt(pushIfDue());
    }

    private long pushIfDue() {
        if (!lifecycle.joined() || (rows.isEmpty() && definitions.isEmpty())) {
            return Time.NEVER;
        }
        long now = context.now();
        if (!health.isCutOff() && context.config.pushBytesPerSecond() > 0) {
            // A leaving host does not pause, since what it has gathered would be lost with it.
            long allowedAt = Math.max(bytes.solventAt(now), lifecycle.leaving() ? now : pausedUntil);
            if (now < allowedAt) {
                return allowedAt;
            }
            boolean waited = now <= pausedUntil + 1;
            streaming = now <= pausedUntil + timing.roundTripMillis();
            long pauseMillis = flush();
            // Changes that keep coming within the pause are worth gathering for longer.
            pausedUntil = pauseMillis == 0
                    ? Time.LONG_AGO
                    : now + Math.max(pauseMillis, waited ? timing.roundTripMillis() * 3 / 4 : 0);
        }
        rows.clear();
        definitions.clear();
        return Time.NEVER;
    }

    private Pending pending(Row row, long base) {
        Pending pending = rows.get(row.key());
        if (pending == null) {
            pending = new Pending();
            pending.base = base;
            rows.put(row.key(), pending);
        } else {
            pending.base = pending.lineage == row.lineage ? Math.min(pending.base, base) : 0;
        }
        pending.lineage = row.lineage;
        task.wake();
        return pending;
    }

    private record Ready(Table table, Pending pending, List<Update> updates) {}

    /** Sends all that is waiting, and returns how long to pause before the next push. */
    private long flush() {
        List<Ready> ready = new ArrayList<>();
        rows.forEach((key, pending) -> {
            Table table = view.tableFor(key);
            Row row = table == null ? null : table.find(key);
            if (table != null && row != null) {
                pending.fromDepth = Math.min(pending.fromDepth, pending.byGossip ? hubDepth(table) : NOWHERE);
                boolean delta = row.isAlive() && row.lineage == pending.lineage;
                List<Update> updates = delta ? List.of(view.update(table, row, pending.base)) : view.offer(table, row);
                ready.add(new Ready(table, pending, updates));
            }
        });
        // A range's row goes first, as it makes the receiver add the table for the rows below it.
        ready.sort(Comparator.comparingInt(item -> item.table.scope.depth));

        long pauseMillis = 0;
        for (Table table : view.tables()) {
            int own = flush(table, ready);
            if (own > 0 && view.activity(table).isBusy(context.now())) {
                pauseMillis = Math.max(pauseMillis, timing.pushPauseMillis(own, ready.size()));
            }
        }
        return pauseMillis;
    }

    /** Sends what is to be spread in one table, and returns how many of the rows are that table's own. */
    private int flush(Table table, List<Ready> ready) {
        int depth = table.scope.depth;
        List<Ready> spread = new ArrayList<>();
        List<Ready> forHub = new ArrayList<>();
        int own = 0;
        for (Ready item : ready) {
            boolean here = item.table.equals(table);
            own += here ? 1 : 0;
            if (item.pending.fromDepth <= depth) {
                spread.add(item);
            } else if (here && item.pending.toHub) {
                forHub.add(item);
            }
        }
        Catalog.News news = news(depth);
        if (!spread.isEmpty() || !news.entries().isEmpty()) {
            boolean troubled = context.time.since(view.activity(table).failureAt()) < timing.cutOffMillis();
            send(
                    table.others().stream()
                            .map(row -> troubled
                                    ? row.head().contacts()
                                    : List.of(row.head().issuer()))
                            .toList(),
                    depth + 1,
                    news,
                    spread);
        }
        if (!forHub.isEmpty()) {
            send(List.of(List.of(view.summary(table).issuer())), depth, Catalog.News.NONE, forHub);
        }
        return own;
    }

    private Catalog.News news(int depth) {
        List<Entry> entries = new ArrayList<>();
        definitions.forEach((entry, fromDepth) -> {
            if (fromDepth <= depth && replica.catalog().holds(entry)) {
                entries.add(entry);
            }
        });
        return new Catalog.News(entries);
    }

    /** @param receivers for each, the host to send to and then any that are to stand in if it is silent */
    private void send(List<List<Contact>> receivers, int fromDepth, Catalog.News news, List<Ready> items) {
        if (receivers.isEmpty()) {
            return;
        }
        List<Update> batch = new ArrayList<>();
        long size = 0;
        for (Ready item : items) {
            if (size > MESSAGE_BYTES) {
                transmit(receivers, fromDepth, Catalog.News.NONE, batch);
                batch.clear();
                size = 0;
            }
            batch.addAll(item.updates);
            size += item.updates.stream().mapToLong(Update::sizeBytes).sum();
        }
        transmit(receivers, fromDepth, news, batch);
    }

    /** Each receiver is to spread the rows in its tables of the given depth and deeper. */
    private void transmit(List<List<Contact>> receivers, int fromDepth, Catalog.News news, List<Update> updates) {
        ByteWriter out = context.message(MessageType.PUSH).varint(fromDepth);
        news.write(out);
        byte[] message = out.list(updates, Update::write).toByteArray();
        bytes.spend((double) receivers.size() * (message.length + PACKET_OVERHEAD_BYTES), context.now());
        AckDelay ackDelay = streaming ? AckDelay.LONG : AckDelay.SHORT;
        boolean evicts = updates.stream()
                .anyMatch(update ->
                        update instanceof Update.Whole whole && whole.row().failedHosts() > 0);
        for (List<Contact> contacts : receivers) {
            sender.push(contacts.get(0).address(), message, contacts.size() > 1 ? AckDelay.SHORT : ackDelay, evicts);
            if (contacts.size() > 1) {
                failOver(contacts, message, evicts);
            }
        }
    }

    /** Just after a failure, an issuer may have failed too. Its row's other hosts must not wait for gossip to hear the news. */
    private void failOver(List<Contact> contacts, byte[] message, boolean evicts) {
        Address issuer = contacts.get(0).address();
        long sentAt = context.now();
        context.scheduler.after(timing.toward(issuer, context).roundTripMillis() * 2, () -> {
            if (context.transport.acknowledgedAt(issuer) < sentAt) {
                contacts.subList(1, contacts.size())
                        .forEach(other -> sender.push(other.address(), message, AckDelay.SHORT, evicts));
            }
        });
    }
}
