package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Time;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.NameSketch;
import dev.orrery.protocol.transport.Peer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Decides what to believe of the rows that peers send.
 *
 * <p>A push is fresh, and is believed. Gossip may be old: after a partition each side holds tombstones for the other's
 * live hosts. So bad news that comes by gossip is first put to those whom it concerns, and believed only if they have not
 * refuted it shortly after.
 *
 * <p>No host vanishes when one issuer's row takes the place of another's, or a range's that of its children. A live row that knows nothing of some hosts is
 * refused, and its issuer is shown the row that has them. A tombstone is taken, and those hosts are added to it.
 */
final class RowMerger {
    private static final long DOUBT_MILLIS = 1_500;
    private static final long CHALLENGE_MILLIS = 300;
    private static final int MAX_CORRECTIONS = 1024;

    /** What the sender is owed in return. */
    static final class Response {
        /** Rows newer than those it sent. */
        final List<Update> corrections = new ArrayList<>(0);

        /** Rows whose deltas did not fit, with the counter held of each. */
        final List<AntiEntropy.Want> wants = new ArrayList<>(0);

        boolean learned;
    }

    private static final class Doubt {
        Update.Whole update;
        long receivedAt;
        final long believeAt;
        long challengeAt;

        Doubt(Update.Whole update, long now) {
            this.update = update;
            this.receivedAt = now;
            this.believeAt = now + DOUBT_MILLIS;
            this.challengeAt = now;
        }
    }

    /** How rows came, which decides whether they are believed and who passes them on. */
    sealed interface Source {
        /** In a push that asked for them to be spread from this depth down. */
        record Push(int fromDepth) implements Source {}

        record Gossip() implements Source {}

        /** In answer to this host's request to join, or while it leaves and has no time for doubt. */
        record Admission() implements Source {}
    }

    static final Source GOSSIP = new Source.Gossip();

    private final NodeContext context;
    private final View view;
    private final Dissemination dissemination;
    private final Remnants remnants;
    private final Map<Key, Doubt> doubts = new LinkedHashMap<>(2);

    RowMerger(NodeContext context, View view, Dissemination dissemination, Remnants remnants) {
        this.remnants = remnants;
        this.context = context;
        this.view = view;
        this.dissemination = dissemination;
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
        dissolving.forEach(remnants::keepAfterDissolving);
        return response;
    }

    /** The rows held for the ranges that some updates dissolve, each with the time to forget its hosts. */
    private List<Tombstone> rangesDissolvedBy(List<Update> updates) {
        List<Tombstone> ranges = new ArrayList<>(0);
        for (Update update : updates) {
            if (update instanceof Update.Whole whole && whole.row().isDissolved()) {
                Table table = view.tableFor(whole.row().key());
                Row held = table == null ? null : table.find(whole.row().key());
                if (table != null
                        && held != null
                        && !held.isVacant()
                        && !held.key().equals(table.own)) {
                    ranges.add(new Tombstone(held, view.expiryOf(table, held), true));
                }
            }
        }
        return ranges;
    }

    long poll() {
        if (doubts.isEmpty()) {
            return Time.NEVER;
        }
        long due = Time.NEVER;
        for (Doubt doubt : List.copyOf(doubts.values())) {
            Row row = doubt.update.row();
            Table table = view.tableFor(row.key());
            if (table == null || table.rangeOver(row.key()) != null || !isNews(table, row)) {
                doubts.remove(row.key());
            } else if (context.now() >= doubt.believeAt) {
                doubts.remove(row.key());
                long life = doubt.update.lifeMillis() - context.time.since(doubt.receivedAt);
                adopt(table, new Update.Whole(row, life), GOSSIP);
            } else {
                challenge(table, doubt);
                due = Math.min(due, Math.min(doubt.believeAt, doubt.challengeAt));
            }
        }
        return due;
    }

    private void acceptDelta(Peer from, Delta delta, Source source, Response response) {
        Row held = view.ofLineage(delta.lineage());
        Table table = held == null ? null : view.tableFor(held.key());
        if (held == null || table == null) {
            response.wants.add(new AntiEntropy.Want(delta.lineage(), 0));
            return;
        }
        long counter = held.version.counter();
        if (!RowValidator.mayWrite(from, table)) {
            return;
        }
        if (counter < delta.counter()) {
            Row row = held.apply(delta);
            if (row == null) {
                response.wants.add(new AntiEntropy.Want(delta.lineage(), counter < delta.base() ? counter : 0));
                return;
            }
            if (delta.shape() != null && !isCredible(from, table, row)) {
                return;
            }
            view.put(table, row);
            response.learned = true;
            passOn(table, row, delta.base(), source);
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
        if (row.key().equals(table.own) && isDisputed(table, row) && isCredible(from, table, row)) {
            table.post.dispute(
                    row,
                    context.now() + (row.isAlive() ? context.config.forgetAfterMillis() : update.lifeMillis()),
                    context.now());
        }
        Row range = table.rangeOver(row.key());
        Row held = range != null ? range : table.find(row.key());
        if (held != null && (range != null || !isNews(table, row))) {
            if (held.lineage != row.lineage) {
                correct(table, held, response);
            } else if (source instanceof Source.Push) {
                passOn(table, held, 0, source);
            }
        } else if (isCredible(from, table, row)) {
            consider(table, update, source, response);
        }
    }

    private boolean isDisputed(Table table, Row row) {
        return view.ownHead(table).issuer().equals(context.self)
                && row.version.issuer() != context.instance
                && !view.accountsFor(table, row);
    }

    private boolean isCredible(Peer from, Table table, Row row) {
        String flaw = RowValidator.flaw(row, table, context.signer);
        if (flaw != null) {
            context.log.warn("claim", "ignored a row from " + from.name() + ": " + flaw);
        }
        return flaw == null;
    }

    private void consider(Table table, Update.Whole update, Source source, Response response) {
        Row row = update.row();
        if (source instanceof Source.Gossip && !accused(table, row).isEmpty()) {
            Doubt doubt = doubts.computeIfAbsent(row.key(), key -> new Doubt(update, context.now()));
            if (row.supersedes(doubt.update.row())) {
                doubt.update = update;
                doubt.receivedAt = context.now();
            }
        } else {
            response.learned |= adopt(table, update, source);
        }
    }

    private void correct(Table table, Row held, Response response) {
        Tombstone grave = table.grave(held.key());
        if ((grave == null || grave.witnessed()) && response.corrections.size() < MAX_CORRECTIONS) {
            response.corrections.addAll(view.offer(table, held));
        }
    }

    private static boolean isNews(Table table, Row row) {
        Row held = table.find(row.key());
        Tombstone grave = table.grave(row.key());
        return held == null || row.supersedes(held) || (grave != null && !grave.witnessed());
    }

    /** The live rows that would lose hosts if this row were believed. */
    private static List<Row> accused(Table table, Row row) {
        Key key = row.key();
        if (key.equals(table.own) || row.isDissolved()) {
            return List.of();
        }
        Row held = table.find(key);
        List<Row> replaced;
        if (held != null && held.isAlive()) {
            boolean ownWord = key.kind == Key.Kind.HOST
                    && row.version.status() == Row.Status.LEFT
                    && row.version.issuer() == held.version.issuer();
            replaced = held.lineage == row.lineage || ownWord ? List.of() : List.of(held);
        } else {
            replaced = key.kind == Key.Kind.RANGE && !key.covers(table.own) ? table.childrenIn(key) : List.of();
        }
        long members = replaced.stream().mapToLong(old -> old.head().members()).sum();
        return !row.isAlive() || row.head().members() < members ? replaced : List.of();
    }

    private void challenge(Table table, Doubt doubt) {
        if (context.now() < doubt.challengeAt) {
            return;
        }
        doubt.challengeAt = context.now() + CHALLENGE_MILLIS;
        if (view.represents(table)) {
            for (Row row : accused(table, doubt.update.row())) {
                tell(context.anyOf(row.head().representatives()), List.of(doubt.update));
            }
        }
    }

    private boolean adopt(Table table, Update.Whole update, Source source) {
        Row row = update.row();
        Row before = table.find(row.key());
        List<Row> dropped = droppedBy(table, row);
        long droppedUntil = view.expiryOf(table, row);
        if (row.isAlive() && !dropped.isEmpty()) {
            tell(
                    row.head().issuer(),
                    dropped.stream().map(old -> view.update(table, old, 0)).toList());
            return false;
        }
        if (row.isAlive()) {
            view.put(table, row);
            if (row.key().kind == Key.Kind.HOST) {
                context.transport.expect(row.head().issuer().address(), row.version.issuer());
            }
        } else if (update.lifeMillis() > 0 || before != null) {
            view.bury(table, new Tombstone(row, context.now() + update.lifeMillis(), update.witnessed()));
        } else {
            return false;
        }
        if (row.key().equals(table.own) && source instanceof Source.Gossip) {
            alertOwnIssuer(table, update);
        }
        passOn(table, row, 0, source);
        if (before != null && row.key().kind == Key.Kind.REMNANT && !before.isGone()) {
            remnants.merge(table, before, droppedUntil);
        } else if (!dropped.isEmpty()) {
            keepHosts(table, dropped, row, droppedUntil);
        }
        return true;
    }

    /** Shows the issuer of this host's own branch a row for it that is dead, or another's. */
    private void alertOwnIssuer(Table table, Update.Whole update) {
        Row row = update.row();
        Contact issuer = view.ownHead(table).issuer();
        if (!issuer.equals(context.self)
                && (!row.isAlive() || !row.head().issuer().equals(issuer))) {
            tell(issuer, List.of(update));
        }
    }

    /** The rows that this one would take the place of, and that have hosts it knows nothing of. */
    private static List<Row> droppedBy(Table table, Row row) {
        Key key = row.key();
        if (key.kind == Key.Kind.HOST || key.covers(table.own) || row.isDissolved()) {
            return List.of();
        }
        Row held = table.find(key);
        Stream<Row> replaced = Stream.ofNullable(held).filter(old -> old.lineage != row.lineage);
        if (key.kind == Key.Kind.RANGE && (held == null || held.isVacant())) {
            replaced = Stream.concat(table.childrenIn(key).stream(), table.buriedChildrenIn(key).stream());
        }
        return replaced.filter(old -> !row.head().names().accountsFor(old.head().names()))
                .toList();
    }

    /** Counts the hosts of some rows that the tombstone which replaced them knows nothing of. */
    private void keepHosts(Table table, List<Row> dropped, Row tombstone, long expiresAt) {
        Head head = tombstone.head();
        NameSketch held =
                NameSketch.union(dropped.stream().map(old -> old.head().names()).toList());
        NameSketch names = head.names().plus(held.unknownTo(head.names()));
        long hosts = dropped.stream().mapToLong(Row::hosts).sum();
        long failed =
                Math.max(names.listed(), names.listed() < NameSketch.SIZE ? 0 : Math.max(tombstone.hosts(), hosts));
        Row merged = Row.first(
                tombstone.key(),
                tombstone,
                Row.Status.FAILED,
                head.counting(0, failed, head.width(), names),
                Cells.NONE,
                context);
        view.bury(table, new Tombstone(merged, Math.max(expiresAt, view.expiryOf(table, tombstone)), true));
        dissemination.originate(table, merged, 0);
    }

    private void passOn(Table table, Row row, long base, Source source) {
        if (source instanceof Source.Push push) {
            dissemination.relay(row, base, Math.max(push.fromDepth, table.scope.depth));
        } else if (source instanceof Source.Gossip && !row.key().equals(table.own)) {
            dissemination.relayGossip(row, base);
        }
    }

    private void tell(Contact to, List<Update> updates) {
        context.transport.send(to.address(), AntiEntropy.rows(context, updates, List.of(), true));
    }
}
