package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Peer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Decides what to believe of the rows that peers send.
 *
 * <p>A push is fresh, and is believed. Gossip may be old: after a partition each side holds tombstones for the other's
 * live hosts. So a gossiped row that would remove live hosts is quarantined. It is shown to those hosts, and believed
 * only if they have not refuted it shortly after.
 *
 * <p>No host may vanish when one issuer's row replaces another's, or a range's row replaces its children's. A live row
 * that lacks some hosts is refused, and its issuer is shown the row that has them. A tombstone is accepted, and those
 * hosts are added to it.
 */
final class RowMerger {
    private static final int MAX_CORRECTIONS = 1024;

    /** What to send back. */
    static final class Response {
        /** Rows newer than those that were sent. */
        final List<Update> corrections = new ArrayList<>(0);

        /** Rows whose deltas did not fit. */
        final List<Digest.Want> wants = new ArrayList<>(0);

        boolean learned;
    }

    /** How rows came, which decides whether they are believed and who passes them on. */
    sealed interface Source {
        /** In a push that asked for them to be spread from this depth down. */
        record Push(int fromDepth) implements Source {}

        enum Pull implements Source {
            GOSSIP,
            /** While this host joins or leaves. It believes them at once, and passes nothing on. */
            SNAPSHOT
        }
    }

    private static final class Quarantined {
        final long heldSince;
        Update.Whole update;
        long receivedAt;
        long showAt = Time.LONG_AGO;

        Quarantined(Update.Whole update, long now) {
            this.update = update;
            this.receivedAt = now;
            this.heldSince = now;
        }
    }

    private final NodeContext context;
    private final ZoneTiming timing;
    private final View view;
    private final Dissemination dissemination;
    private final GossipSender sender;
    private final LostHosts lostHosts;
    private final Issuer issuer;
    private final Task task;
    private final Map<Key, Quarantined> quarantine = new LinkedHashMap<>(2);

    RowMerger(
            NodeContext context,
            ZoneTiming timing,
            Lifecycle lifecycle,
            View view,
            Dissemination dissemination,
            GossipSender sender,
            LostHosts lostHosts,
            Issuer issuer) {
        this.context = context;
        this.timing = timing;
        this.view = view;
        this.dissemination = dissemination;
        this.sender = sender;
        this.lostHosts = lostHosts;
        this.issuer = issuer;
        this.task = lifecycle.untilLeaving(TurnStep.EXPIRE, this::reviewQuarantine);
    }

    Response accept(Peer from, List<Update> updates, Source source) {
        Response response = new Response();
        List<Tombstone> dissolving = rangesDissolvedBy(updates);
        for (Update update : updates) {
            if (update instanceof Delta delta) {
                acceptDelta(from, delta, source, response);
            } else if (update instanceof Update.Whole whole) {
                acceptWhole(from, whole, source, response);
            }
        }
        dissolving.forEach(lostHosts::keepAfterDissolving);
        if (!quarantine.isEmpty()) {
            task.wake();
        }
        return response;
    }

    /** The rows held for the ranges that some updates dissolve, each with the time to forget its hosts. */
    private List<Tombstone> rangesDissolvedBy(List<Update> updates) {
        List<Tombstone> ranges = new ArrayList<>(0);
        for (Update update : updates) {
            if (update instanceof Update.Whole whole && whole.row().isDissolved()) {
                Table table = view.tableFor(whole.row().key());
                Row held = view.find(whole.row().key());
                if (table != null
                        && held != null
                        && !held.hasNoHosts()
                        && !held.key().equals(table.own)) {
                    ranges.add(new Tombstone(held, view.expiryOf(table, held), true));
                }
            }
        }
        return ranges;
    }

    private long reviewQuarantine() {
        long dueAt = Time.NEVER;
        for (Quarantined entry : List.copyOf(quarantine.values())) {
            Row row = entry.update.row();
            Table table = view.tableFor(row.key());
            // A host refutes at once, so its own failure timeout does not matter.
            ZoneTiming toward = timing.over(timing.toward(row.head(), context).roundTripMillis());
            long believeAt = entry.heldSince + toward.graceMillis();
            if (table == null || table.rangeOver(row.key()) != null || !isNews(table, row)) {
                quarantine.remove(row.key());
            } else if (context.now() >= believeAt) {
                quarantine.remove(row.key());
                long lifeMillis = entry.update.lifeMillis() - context.time.since(entry.receivedAt);
                adopt(table, new Update.Whole(row, lifeMillis), Source.Pull.GOSSIP);
            } else {
                if (context.now() >= entry.showAt) {
                    entry.showAt = context.now() + toward.replyMillis();
                    List<Row> affected = view.represents(table) ? liveRowsReducedBy(table, row) : List.of();
                    affected.forEach(
                            old -> sender.show(context.anyOf(old.head().representatives()), List.of(entry.update)));
                }
                dueAt = Math.min(dueAt, Math.min(believeAt, entry.showAt));
            }
        }
        return dueAt;
    }

    private void acceptDelta(Peer from, Delta delta, Source source, Response response) {
        Row held = view.ofLineage(delta.lineage());
        Table table = held == null ? null : view.tableFor(held.key());
        if (held == null || table == null) {
            response.wants.add(new Digest.Want(delta.lineage(), 0));
            return;
        }
        long counter = held.version.counter();
        if (!RowValidator.mayWrite(from, table)) {
            return;
        }
        if (counter < delta.counter()) {
            Row row = held.apply(delta);
            if (row == null) {
                response.wants.add(new Digest.Want(delta.lineage(), counter < delta.base() ? counter : 0));
            } else if (delta.shape() == null || isValid(from, table, row)) {
                view.put(table, row);
                response.learned = true;
                passOn(table, row, delta.base(), source);
            }
        } else if (source instanceof Source.Push) {
            passOn(table, held, delta.base(), source);
        }
    }

    private void acceptWhole(Peer from, Update.Whole update, Source source, Response response) {
        Row row = update.row();
        Table table = view.tableFor(row.key());
        if (table == null || !RowValidator.mayWrite(from, table)) {
            return;
        }
        if (conflictsWithOwn(table, row) && isValid(from, table, row)) {
            issuer.noteConflict(table, row, row.isAlive() ? view.newExpiry() : context.now() + update.lifeMillis());
        }
        Row range = table.rangeOver(row.key());
        Row held = range != null ? range : table.find(row.key());
        if (held == null || (range == null && isNews(table, row))) {
            response.learned |=
                    isValid(from, table, row) && !quarantines(table, update, source) && adopt(table, update, source);
        } else if (held.lineage != row.lineage) {
            if (!table.isUnconfirmed(held.key()) && response.corrections.size() < MAX_CORRECTIONS) {
                response.corrections.addAll(view.offer(table, held));
            }
        } else {
            acceptCopy(table, held, row, source);
        }
    }

    /** A row that is no news may still have cells that this host dropped. */
    private void acceptCopy(Table table, Row held, Row copy, Source source) {
        Row restored = held.restoredFrom(copy);
        if (restored != null) {
            view.put(table, restored);
        }
        if (source instanceof Source.Push) {
            passOn(table, held, 0, source);
        }
    }

    private boolean conflictsWithOwn(Table table, Row row) {
        return row.key().equals(table.own)
                && view.issues(table)
                && row.version.issuer() != context.instance
                && !view.accountsFor(table, row);
    }

    private boolean isValid(Peer from, Table table, Row row) {
        String flaw = RowValidator.flaw(row, table, context.signer);
        if (flaw != null) {
            context.log.warn("claim", "ignored a row from " + from.name() + ": " + flaw);
        }
        return flaw == null;
    }

    /** Holds the row back, if it is gossip that would remove live hosts. */
    private boolean quarantines(Table table, Update.Whole update, Source source) {
        Row row = update.row();
        if (source != Source.Pull.GOSSIP || liveRowsReducedBy(table, row).isEmpty()) {
            return false;
        }
        long now = context.now();
        Quarantined entry = quarantine.computeIfAbsent(row.key(), key -> new Quarantined(update, now));
        if (row.supersedes(entry.update.row())) {
            entry.update = update;
            entry.receivedAt = now;
        }
        return true;
    }

    private static boolean isNews(Table table, Row row) {
        Row held = table.find(row.key());
        return held == null || row.supersedes(held) || table.isUnconfirmed(row.key());
    }

    /** The live rows that would lose live hosts if this row were believed. */
    private static List<Row> liveRowsReducedBy(Table table, Row row) {
        Key key = row.key();
        List<Row> replaced =
                replacedBy(table, row).stream().filter(Row::isAlive).toList();
        boolean leftByItself = key.kind == Key.Kind.HOST
                && row.version.status() == Row.Status.LEFT
                && replaced.stream().allMatch(held -> held.version.issuer() == row.version.issuer());
        long members = replaced.stream().mapToLong(old -> old.head().members()).sum();
        return !leftByItself && (!row.isAlive() || row.head().members() < members) ? replaced : List.of();
    }

    /** The rows of other lineages that this one would take the place of. This host's own branch is {@link Issuer}'s job. */
    private static List<Row> replacedBy(Table table, Row row) {
        Key key = row.key();
        if (key.covers(table.own) || row.isDissolved()) {
            return List.of();
        }
        Row held = table.find(key);
        if (key.kind == Key.Kind.RANGE && (held == null || held.hasNoHosts())) {
            return table.childrenIn(key);
        }
        return held == null || held.lineage == row.lineage ? List.of() : List.of(held);
    }

    /** Returns whether the row was stored. */
    private boolean adopt(Table table, Update.Whole update, Source source) {
        Row row = update.row();
        Row before = table.find(row.key());
        List<Row> unaccounted = replacedBy(table, row).stream()
                .filter(old -> row.key().kind != Key.Kind.HOST && !row.head().accountsFor(old.head()))
                .toList();
        long earlierExpiry = view.expiryOf(table, row);
        if (row.isAlive() && !unaccounted.isEmpty()) {
            sender.show(
                    row.head().issuer(),
                    unaccounted.stream().map(old -> view.update(table, old, 0)).toList());
            return false;
        }
        if (row.isAlive()) {
            view.put(table, row);
            if (row.key().kind == Key.Kind.HOST) {
                context.transport.expect(row.head().issuer().address(), row.version.issuer());
            }
        } else if (update.lifeMillis() > 0 || before != null) {
            view.put(table, new Tombstone(row, context.now() + update.lifeMillis(), update.confirmed()));
        } else {
            return false;
        }
        if (row.key().equals(table.own) && source == Source.Pull.GOSSIP) {
            alertOwnIssuer(table, update);
        }
        passOn(table, row, 0, source);
        if (before != null && row.key().kind == Key.Kind.LOST && !before.isGone()) {
            lostHosts.merge(table, before, earlierExpiry);
        } else if (!unaccounted.isEmpty()) {
            lostHosts.addToTombstone(table, row, unaccounted, earlierExpiry);
        }
        return true;
    }

    /** Shows the issuer of this host's own branch a row for it that is dead, or another's. */
    private void alertOwnIssuer(Table table, Update.Whole update) {
        Row row = update.row();
        Contact ownIssuer = view.ownHead(table).issuer();
        if (!view.issues(table) && (!row.isAlive() || !row.head().issuer().equals(ownIssuer))) {
            sender.show(ownIssuer, List.of(update));
        }
    }

    private void passOn(Table table, Row row, long base, Source source) {
        if (source instanceof Source.Push push) {
            dissemination.relay(row, base, Math.max(push.fromDepth, table.scope.depth));
        } else if (source == Source.Pull.GOSSIP && !row.key().equals(table.own)) {
            dissemination.relayGossip(row, base);
        }
    }
}
