package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Names;
import dev.orrery.base.Signal;
import dev.orrery.base.Time;
import dev.orrery.protocol.catalog.SystemQuery;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Folded;
import dev.orrery.protocol.overlay.NameSketch;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A host's tables, from the root's down to the one with its own row. Between them they cover every host once.
 *
 * <p>There is a table for each zone in the host's name, and one for each range that holds the host and has a row. A
 * range's row stands in place of its children's: a host outside the range drops theirs, and a host inside moves them to
 * a table of their own. So the row itself is the decision to split, and nobody has to agree on anything else.
 */
final class View {
    final Key host;

    private final NodeContext context;
    private final boolean remembersZones;

    final Signal changes;
    private final List<Table> tables = new ArrayList<>();
    private Head hostHead;
    private Cells ownCells = Cells.NONE;
    private long revision;
    private long census;
    private long shape;
    private long expiresAt = Time.NEVER;

    /** @param remembersZones whether an earlier run stored who was in this host's zones */
    View(NodeContext context, Signal changes, boolean remembersZones) {
        this.remembersZones = remembersZones;
        this.context = context;
        this.changes = changes;
        this.host = Key.host(context.self.name());
        this.hostHead = Head.ofHost(context.self);
        clear();
    }

    /** Numbers this run of the host above any that it remembers, or that the rows of its earlier runs have. */
    void beginRun(Collection<NameSketch> remembered) {
        String name = context.self.name();
        Stream<NameSketch> held = tables.stream()
                .flatMap(table -> Stream.of(table.find(table.own), table.find(table.scope.remnant())))
                .filter(Objects::nonNull)
                .map(row -> row.head().names());
        int run = Stream.concat(held, remembered.stream())
                .mapToInt(names -> names.nextRun(name))
                .max()
                .orElse(0);
        hostHead = hostHead.naming(NameSketch.of(name, run));
        recounted(leaf());
    }

    /** Drops every row. */
    void clear() {
        tables.clear();
        Key own = host;
        do {
            Key scope = Key.zone(Names.parent(own.path));
            tables.add(0, new Table(scope, own));
            own = scope;
        } while (!own.equals(Key.ROOT));
        revision++;
        census++;
        shape++;
    }

    /** It must not be changed. */
    List<Table> tables() {
        return tables;
    }

    Table leaf() {
        return tables.get(tables.size() - 1);
    }

    /** The table that this host's own row in the given one summarizes; null for the leaf. */
    @Nullable
    Table below(Table table) {
        int index = tables.indexOf(table) + 1;
        return index < tables.size() ? tables.get(index) : null;
    }

    /** Moves at every change. */
    long revision() {
        return revision;
    }

    /** Moves when a row comes or goes, or its head or its term changes. */
    long census() {
        return census;
    }

    /** The same, but not for a change of counts alone: it moves when hosts' duties may. */
    long shape() {
        return shape;
    }

    Cells ownCells() {
        return ownCells;
    }

    /** The deepest table whose scope covers the key. */
    Table nearest(Key key) {
        int index = 0;
        while (index + 1 < tables.size() && tables.get(index + 1).scope.covers(key)) {
            index++;
        }
        return tables.get(index);
    }

    /** The tables that another host holds too, the root's first. */
    List<Table> sharedWith(String name) {
        int count = 1;
        while (count < tables.size() && tables.get(count).scope.covers(name)) {
            count++;
        }
        return tables.subList(0, count);
    }

    /** The table that a row with this key belongs in; null if it is none of this host's. */
    @Nullable
    Table tableFor(Key key) {
        for (int i = tables.size() - 1; i >= 0; i--) {
            Key scope = tables.get(i).scope;
            if (scope.holdsDirectly(key) && scope.covers(key)) {
                return tables.get(i);
            }
        }
        return null;
    }

    /** The row for a key, live or not. */
    @Nullable
    Row find(Key key) {
        Table table = tableFor(key);
        return table == null ? null : table.find(key);
    }

    /** The live row of a lineage. */
    @Nullable
    Row ofLineage(long lineage) {
        for (Table table : tables) {
            for (Row row : table.live()) {
                if (row.lineage == lineage) {
                    return row;
                }
            }
        }
        return null;
    }

    boolean hasUnwitnessed() {
        for (Table table : tables) {
            if (table.hasUnwitnessed()) {
                return true;
            }
        }
        return false;
    }

    boolean isAlone() {
        for (Table table : tables) {
            if (table.hasOthers()) {
                return false;
            }
        }
        return true;
    }

    /** What this host's own row in a table should say, going by the tables below it. */
    Head ownHead(Table table) {
        Table below = below(table);
        return below == null ? hostHead : summary(below);
    }

    /** Whether the tables below know of every host that another row for this host's own branch has. */
    boolean accountsFor(Table table, Row other) {
        return below(table) == null
                || ownHead(table).names().accountsFor(other.head().names());
    }

    Head summary(Table table) {
        Head summary = table.summary;
        if (summary == null) {
            summary = Head.summarize(branches(table), tombstones(table));
            summary = summary.naming(context.environment.intern(summary.names().hash(), summary.names()));
            table.summary = summary;
        }
        return summary;
    }

    /** A table's tombstones, with its remnant as what is left of it. */
    List<Row> tombstones(Table table) {
        return table.remnant() == null
                ? table.tombstones()
                : table.tombstones().stream()
                        .map(row -> row.key().kind == Key.Kind.REMNANT ? Remnants.remainder(this, table, row) : row)
                        .toList();
    }

    /** The remnants of the tables from one down to, but without, another. Nobody knows which zones their hosts were in, so they count as failed in each, unless this host remembers who was in its own. */
    List<Row> lostBetween(Table top, Table table) {
        if (remembersZones) {
            return List.of();
        }
        List<Row> lost = new ArrayList<>(0);
        for (Table upper :
                tables.subList(Math.min(tables.indexOf(top), tables.indexOf(table)), tables.indexOf(table))) {
            Tombstone remnant = upper.remnant();
            Row rest = remnant == null ? null : Remnants.remainder(this, upper, remnant.row());
            if (rest != null && rest.casualties() > 0) {
                lost.add(rest);
            }
        }
        return lost;
    }

    /** Whether this host issues the row for a table's scope, and so gathers that table's changes under churn. */
    boolean isHub(Table table) {
        return summary(table).issuer().equals(context.self);
    }

    /** Whether this host speaks for its own row in a table. */
    boolean represents(Table table) {
        return ownHead(table).representatives().contains(context.self);
    }

    /** A table's live entries in order. This host's own is computed from below, never taken from a copy. */
    List<Branch> branches(Table table) {
        List<Branch> branches = new ArrayList<>(table.live().length + 1);
        boolean placed = false;
        for (Row row : table.live()) {
            int order = placed ? 1 : Key.ORDER.compare(row.key(), table.own);
            if (!placed && order >= 0) {
                branches.add(ownBranch(table));
                placed = true;
            }
            if (order != 0) {
                branches.add(row);
            }
        }
        if (!placed) {
            branches.add(ownBranch(table));
        }
        return branches;
    }

    private Branch ownBranch(Table table) {
        return new Branch() {
            @Override
            public Key key() {
                return table.own;
            }

            @Override
            public Head head() {
                return ownHead(table);
            }

            @Override
            public Folded.@Nullable Part states(long queryId) {
                Table below = below(table);
                return below == null ? ownCells.get(queryId) : fold(below, queryId);
            }
        };
    }

    Folded.Part fold(Table table, long queryId) {
        return fold(branches(table), queryId);
    }

    static Folded.Part fold(List<Branch> branches, long queryId) {
        Folded folded = new Folded();
        for (Branch branch : branches) {
            Folded.Part states = branch.states(queryId);
            if (states != null || !SystemQuery.isBoard(queryId)) {
                folded.add(states, states == null ? branch.key().label() : "");
            }
        }
        return folded.build();
    }

    /** When the hosts of a row that is held are to be forgotten, should they be found to have failed. */
    long expiryOf(Table table, Row row) {
        Tombstone grave = table.grave(row.key());
        return grave == null ? context.now() + context.config.forgetAfterMillis() : grave.expiresAt();
    }

    /** A row as a peer that holds the given counter of it needs it. */
    Update update(Table table, Row row, long base) {
        Tombstone grave = table.grave(row.key());
        if (grave != null) {
            return new Update.Whole(
                    row,
                    Math.max(0, Math.min(grave.expiresAt() - context.now(), NodeConfig.MAX_FORGET_AFTER_MILLIS)),
                    grave.witnessed());
        }
        return base > 0 && base < row.version.counter() ? row.since(base) : new Update.Whole(row, 0);
    }

    /** A whole row; a dissolved range comes with the rows that replace it, so that no host sees a gap between. */
    List<Update> offer(Table table, Row row) {
        List<Update> updates = new ArrayList<>(List.of(update(table, row, 0)));
        if (row.isDissolved()) {
            table.childrenIn(row.key()).forEach(child -> updates.add(update(table, child, 0)));
            table.buriedChildrenIn(row.key()).forEach(child -> updates.add(update(table, child, 0)));
        }
        return updates;
    }

    void publish(Cells cells) {
        ownCells.forEachDifference(cells, id -> tables.forEach(table -> table.post.refold(id)));
        ownCells = cells;
        revision++;
        changes.fire();
    }

    /** Stores a live row. */
    void put(Table table, Row row) {
        Row before = table.find(row.key());
        table.put(context.environment.intern(row.fingerprint, row));
        changed(table, before, row);
    }

    void bury(Table table, Tombstone grave) {
        Row before = table.find(grave.row().key());
        table.bury(grave);
        expiresAt = Math.min(expiresAt, grave.expiresAt());
        changed(table, before, grave.row());
    }

    void drop(Table table, Key key) {
        table.remove(key);
        tables.forEach(each -> each.post.refoldAll());
        reshaped(table);
        changes.fire();
    }

    /** Drops the tombstones whose time is up, and returns when the next is. */
    long expire(Consumer<Row> onExpiry) {
        if (context.now() < expiresAt) {
            return expiresAt;
        }
        expiresAt = Time.NEVER;
        for (Table table : tables) {
            for (Tombstone grave : List.copyOf(table.graves())) {
                Key key = grave.row().key();
                // The row for a range that holds this host is what its table hangs on, until it is refuted.
                if (grave.expiresAt() <= context.now() && !(key.equals(table.own) && key.kind == Key.Kind.RANGE)) {
                    table.remove(key);
                    reshaped(table);
                    onExpiry.accept(grave.row());
                } else if (grave.expiresAt() > context.now()) {
                    expiresAt = Math.min(expiresAt, grave.expiresAt());
                }
            }
        }
        changes.fire();
        return expiresAt;
    }

    private void changed(Table table, @Nullable Row before, Row row) {
        revision++;
        table.changedAt = context.now();
        table.calm.take(context.now());
        boolean sameStatus = before != null && before.version.status() == row.version.status();
        boolean restructured = row.key().kind == Key.Kind.RANGE && !sameStatus && restructure(table, row);
        if (!restructured && row.key().equals(table.own)) {
            return;
        }
        boolean sameHosts = !restructured && before != null && before.isAlive() && row.isAlive();
        List<Table> above = tables.subList(0, tables.indexOf(table));
        if (before != null && sameHosts) {
            before.cells.forEachDifference(row.cells, id -> above.forEach(upper -> upper.post.refold(id)));
        } else {
            above.forEach(upper -> upper.post.refoldAll());
        }
        if (before == null
                || !sameHosts
                || before.lineage != row.lineage
                || !before.head().hasSameContacts(row.head())) {
            reshaped(table);
        } else if (!before.head().equals(row.head())) {
            recounted(table);
        }
        changes.fire();
    }

    private void reshaped(Table table) {
        shape++;
        table.reshapedAt = context.now();
        recounted(table);
    }

    private void recounted(Table table) {
        revision++;
        census++;
        for (Table upper : tables.subList(0, tables.indexOf(table) + 1)) {
            upper.summary = null;
            upper.recountedAt = context.now();
        }
    }

    /** Makes the tables agree with a range's row. Returns whether the chain of tables changed. */
    private boolean restructure(Table table, Row range) {
        Key key = range.key();
        boolean stands = !range.isVacant();
        if (!key.covers(host)) {
            if (stands) {
                table.moveChildren(key, null);
            }
            return false;
        }
        if (stands == key.equals(table.own)) {
            return false;
        }
        int next = tables.indexOf(table) + 1;
        if (stands) {
            Table inner = new Table(key, table.own);
            table.moveChildren(key, inner);
            inner.post = table.post;
            table.post = new Issuer.Post();
            table.own = key;
            tables.add(next, inner);
        }
        while (!stands && !table.own.isNamed()) {
            Table inner = tables.remove(next);
            inner.moveChildren(key, table);
            table.own = inner.own;
            table.post = inner.post;
        }
        return true;
    }
}
