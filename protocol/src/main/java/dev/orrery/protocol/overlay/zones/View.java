package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Names;
import dev.orrery.base.Signal;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Folded;
import dev.orrery.protocol.overlay.NameSketch;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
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
    /** For those who need to know what changed. */
    interface Listener {
        /** Some states changed that this host's own rows in these tables are folded from. */
        default void statesChanged(List<Table> affected, Cells before, Cells after) {}

        /** The same, when a row came or went, so that any state may have changed. */
        default void hostsChanged(List<Table> affected) {}

        default void expired(Row tombstone) {}
    }

    final Key host;

    /** Fires at every change. */
    final Signal rowChanges = new Signal();

    /** The same, but not for the stored copies of this host's own rows, which no answer reads. */
    final Signal answerChanges = new Signal();

    /** Fires when another's row comes or goes, or its head or its term changes. */
    final Signal headChanges = new Signal();

    /** The same, but not for counts alone. It fires when the hosts to talk to, or this host's duties, may change. */
    final Signal contactChanges = new Signal();

    private final NodeContext context;
    private final boolean remembersZones;
    private final List<Table> tables = new ArrayList<>(4);
    private final List<Listener> listeners = new ArrayList<>(2);
    private final List<PerTable<?>> attached = new ArrayList<>(6);
    private final PerTable<Head> summaries;
    private final PerTable<Activity> activity;
    private final Task expiry;
    private Head hostHead;
    private Cells ownCells = Cells.NONE;

    /** @param remembersZones whether an earlier run stored who was in this host's zones */
    View(NodeContext context, Lifecycle lifecycle, boolean remembersZones) {
        this.context = context;
        this.remembersZones = remembersZones;
        this.host = Key.host(context.self.name());
        this.hostHead = Head.ofHost(context.self, context.config.failureTimeoutMillis());
        this.expiry = lifecycle.untilLeaving(TurnStep.EXPIRE, this::expire);
        clear();
        this.summaries = new PerTable<>(this, false, this::summarize);
        this.activity = new PerTable<>(this, false, table -> new Activity());
        context.moved.listen(() -> {
            hostHead = Head.ofHost(context.self, context.config.failureTimeoutMillis())
                    .naming(hostHead.names());
            contactsChanged(leaf());
        });
    }

    void listen(Listener listener) {
        listeners.add(listener);
    }

    void attach(PerTable<?> state) {
        attached.add(state);
    }

    /** Numbers this run of the host above any that it remembers, or that the rows of its earlier runs have. */
    void beginRun(Collection<NameSketch> remembered) {
        String name = context.self.name();
        Stream<NameSketch> held = tables.stream()
                .flatMap(table -> Stream.of(table.find(table.own), table.find(table.scope.lost())))
                .filter(Objects::nonNull)
                .map(row -> row.head().names());
        int run = Stream.concat(held, remembered.stream())
                .mapToInt(names -> names.nextRun(name))
                .max()
                .orElse(0);
        hostHead = hostHead.naming(NameSketch.of(name, run));
        headsChanged(leaf());
    }

    /** Drops every row. It fires no signal, so it is only for a host that is about to join. */
    void clear() {
        tables.clear();
        for (Key own = host; !own.equals(Key.ROOT); own = root().scope) {
            tables.add(0, new Table(Key.zone(Names.parent(own.path)), own));
        }
        attached.forEach(PerTable::tablesReplaced);
    }

    /** It must not be changed. */
    List<Table> tables() {
        return tables;
    }

    Table root() {
        return tables.get(0);
    }

    Table leaf() {
        return tables.get(tables.size() - 1);
    }

    List<Table> above(Table table) {
        return tables.subList(0, tables.indexOf(table));
    }

    /** The table that this host's own row in the given one summarizes; null for the leaf. */
    @Nullable
    Table below(Table table) {
        int index = tables.indexOf(table) + 1;
        return index < tables.size() ? tables.get(index) : null;
    }

    Activity activity(Table table) {
        return activity.get(table);
    }

    Cells ownCells() {
        return ownCells;
    }

    /** The deepest table whose scope passes the test, as do those of all above it but the root's. */
    Table deepest(Predicate<Key> scope) {
        int index = 0;
        while (index + 1 < tables.size() && scope.test(tables.get(index + 1).scope)) {
            index++;
        }
        return tables.get(index);
    }

    Table deepestSharedWith(String name) {
        return deepest(scope -> scope.covers(name));
    }

    /** The tables that another host holds too, the root's first. */
    List<Table> sharedWith(String name) {
        return tables.subList(0, tables.indexOf(deepestSharedWith(name)) + 1);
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
        return below(table) == null || ownHead(table).accountsFor(other.head());
    }

    /** The head of the row that stands for a whole table. */
    Head summary(Table table) {
        return summaries.get(table);
    }

    private Head summarize(Table table) {
        Head head = Head.summarize(branches(table), dead(table));
        return head.naming(context.environment.intern(head.names().hash(), head.names()));
    }

    /** {@link Table#dead}, less the lost hosts that have been seen again. */
    List<Row> dead(Table table) {
        return table.dead().stream()
                .map(row -> row.key().kind == Key.Kind.LOST ? LostHosts.remainder(this, table, row) : row)
                .toList();
    }

    /**
     * The lost hosts of the tables from {@code top} to the one above {@code table}. Nobody knows which zones they were
     * in, so they count as failed in each, unless this host remembers who was in its own.
     */
    List<Row> lostBetween(Table top, Table table) {
        List<Row> lost = new ArrayList<>(0);
        for (int i = tables.indexOf(top); !remembersZones && i < tables.indexOf(table); i++) {
            Tombstone tombstone = tables.get(i).lost();
            Row rest = tombstone == null ? null : LostHosts.remainder(this, tables.get(i), tombstone.row());
            if (rest != null && rest.failedHosts() > 0) {
                lost.add(rest);
            }
        }
        return lost;
    }

    /** Whether this host issues the row for a table's scope, and so gathers that table's changes when it is busy. */
    boolean isHub(Table table) {
        return summary(table).issuer().equals(context.self);
    }

    /** Whether this host issues its own row in a table. */
    boolean issues(Table table) {
        return ownHead(table).issuer().equals(context.self);
    }

    /** Whether this host speaks for its own row in a table. */
    boolean represents(Table table) {
        return ownHead(table).representatives().contains(context.self);
    }

    /** A table's live entries in order. This host's own is computed from below, never taken from a copy. */
    List<Branch> branches(Table table) {
        return table.liveWith(new Branch() {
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
        });
    }

    Folded.Part fold(Table table, long queryId) {
        return Branch.fold(branches(table), queryId);
    }

    /** When the hosts of a row that is held are to be forgotten, should they be found to have failed. */
    long expiryOf(Table table, Row row) {
        Tombstone tombstone = table.tombstone(row.key());
        return tombstone == null ? newExpiry() : tombstone.expiresAt();
    }

    /** When hosts that fail or leave now are to be forgotten. */
    long newExpiry() {
        return context.now() + context.config.forgetAfterMillis();
    }

    /** What to send to a peer that holds the given counter of a row, or 0 for none. */
    Update update(Table table, Row row, long base) {
        Tombstone tombstone = table.tombstone(row.key());
        if (tombstone != null) {
            long lifeMillis = Math.min(tombstone.expiresAt() - context.now(), NodeConfig.MAX_FORGET_AFTER_MILLIS);
            return new Update.Whole(row, Math.max(0, lifeMillis), tombstone.confirmed());
        }
        return base > 0 && base < row.version.counter() ? row.since(base) : new Update.Whole(row, 0);
    }

    /** A whole row; a dissolved range comes with the rows that replace it, so that no host sees a gap between. */
    List<Update> offer(Table table, Row row) {
        List<Update> updates = new ArrayList<>(List.of(update(table, row, 0)));
        if (row.isDissolved()) {
            table.childrenIn(row.key()).forEach(child -> updates.add(update(table, child, 0)));
        }
        return updates;
    }

    void publish(Cells cells) {
        listeners.forEach(listener -> listener.statesChanged(tables, ownCells, cells));
        ownCells = cells;
        rowChanges.fire();
        answerChanges.fire();
    }

    /** Stores a live row. */
    void put(Table table, Row row) {
        Row before = replacedBy(table, row);
        table.put(row.cells.hasDropped() ? row : context.environment.intern(row.fingerprint, row));
        changed(table, before, row);
    }

    void put(Table table, Tombstone tombstone) {
        Row before = replacedBy(table, tombstone.row());
        table.put(tombstone);
        expiry.wakeAt(tombstone.expiresAt());
        if (before != null && before.isAlive() && tombstone.row().failedHosts() > 0) {
            tables.subList(0, tables.indexOf(table) + 1)
                    .forEach(upper -> activity(upper).rowFailed(context.now()));
        }
        changed(table, before, tombstone.row());
    }

    /** For {@link Convergence}: stores all the live rows of a table at once. */
    void fill(Table table, Row[] rows) {
        table.fill(rows);
        summaries.set(table, null);
        assert coversEachHostOnce(table) : "hosts overlap in " + table.scope;
    }

    void drop(Table table, Key key) {
        table.remove(key);
        listeners.forEach(listener -> listener.hostsChanged(tables));
        contactsChanged(table);
    }

    private @Nullable Row replacedBy(Table table, Row row) {
        Row before = table.find(row.key());
        assert before == null
                        || table.isUnconfirmed(row.key())
                        || Row.Version.ORDER.compare(row.version, before.version) >= 0
                : "the version of " + before + " goes back to " + row.version;
        return before;
    }

    private long expire() {
        long dueAt = Time.NEVER;
        for (Table table : tables) {
            for (Tombstone tombstone : List.copyOf(table.tombstones())) {
                Key key = tombstone.row().key();
                // The row of a range that holds this host stays until it is refuted, as the next table depends on it.
                boolean needed = key.equals(table.own) && key.kind == Key.Kind.RANGE;
                if (tombstone.expiresAt() > context.now()) {
                    dueAt = Math.min(dueAt, tombstone.expiresAt());
                } else if (!needed) {
                    table.remove(key);
                    contactsChanged(table);
                    listeners.forEach(listener -> listener.expired(tombstone.row()));
                }
            }
        }
        return dueAt;
    }

    private void changed(Table table, @Nullable Row before, Row row) {
        activity(table).rowChanged(context.now());
        rowChanges.fire();
        boolean sameStatus = before != null && before.version.status() == row.version.status();
        boolean restructured = row.key().kind == Key.Kind.RANGE && !sameStatus && restructure(table, row);
        assert sameStatus || coversEachHostOnce(table) : "hosts overlap in " + table.scope + " after " + row;
        if (!restructured && row.key().equals(table.own)) {
            return;
        }
        if (restructured || before == null || !before.isAlive() || !row.isAlive()) {
            listeners.forEach(listener -> listener.hostsChanged(above(table)));
            contactsChanged(table);
            return;
        }
        listeners.forEach(listener -> listener.statesChanged(above(table), before.cells, row.cells));
        if (before.lineage != row.lineage || !before.head().hasSameContacts(row.head())) {
            contactsChanged(table);
        } else if (!before.head().equals(row.head())) {
            headsChanged(table);
        } else {
            answerChanges.fire();
        }
    }

    private void contactsChanged(Table table) {
        activity(table).contactsChanged(context.now());
        headsChanged(table);
        contactChanges.fire();
    }

    private void headsChanged(Table table) {
        for (Table upper : tables.subList(0, tables.indexOf(table) + 1)) {
            summaries.set(upper, null);
            activity(upper).headsChanged(context.now());
        }
        rowChanges.fire();
        headChanges.fire();
        answerChanges.fire();
    }

    /** Makes the tables agree with a range's row. Returns whether the chain of tables changed. */
    private boolean restructure(Table table, Row range) {
        Key key = range.key();
        boolean split = !range.hasNoHosts();
        if (split && !key.covers(host)) {
            table.childrenIn(key).forEach(child -> table.remove(child.key()));
        }
        if (!key.covers(host) || split == key.equals(table.own)) {
            return false;
        }
        int next = tables.indexOf(table) + 1;
        if (split) {
            tables.add(next, new Table(key, table.own));
            attached.forEach(state -> state.tableAdded(next));
            table.moveChildren(key, tables.get(next));
            table.own = key;
        }
        while (!split && !table.own.isNamed()) {
            Table inner = tables.remove(next);
            attached.forEach(state -> state.tableRemoved(next));
            inner.moveChildren(key, table);
            table.own = inner.own;
        }
        return true;
    }

    /** Whether a changed table's rows are disjoint, and the own rows lead from the root, table by table, to this host. */
    private boolean coversEachHostOnce(Table changed) {
        Key expected = Key.ROOT;
        for (Table table : tables) {
            if (!table.scope.equals(expected) || !table.scope.holdsDirectly(table.own) || !table.own.covers(host)) {
                return false;
            }
            expected = table.own;
        }
        return expected.equals(host) && changed.rowsAreDisjoint() && changed.rangeOver(changed.own) == null;
    }
}
