package dev.orrery.protocol.overlay.zones;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows of one zone or range that this host lies in: the live ones in order, and the tombstones. */
final class Table {
    /** Of each status. Past it the oldest go, so endless churn cannot grow a table. */
    private static final int MAX_TOMBSTONES = 1024;

    private static final Comparator<Row> OLDEST =
            Comparator.<Row>comparingLong(row -> row.stamp).thenComparingLong(row -> row.fingerprint);

    final Key scope;

    /** The key of the row that this host lies in. {@link View} changes it when a range splits off or dissolves. */
    Key own;

    private Row[] live = new Row[0];
    private Map<Key, Tombstone> tombstones = Map.of();
    private long hash;
    private long stateBytes;
    private int rowsWithDroppedCells;

    Table(Key scope, Key own) {
        this.scope = scope;
        this.own = own;
    }

    /** Equal on hosts that hold the same {@link #sharedRows}. */
    long hash() {
        assert hash == computeHash() : "a wrong hash in " + scope;
        return hash;
    }

    /** Of the live rows. */
    long stateBytes() {
        return stateBytes;
    }

    boolean hasDroppedCells() {
        return rowsWithDroppedCells > 0;
    }

    /** @param sign 1 for a live row that comes, and -1 for one that goes */
    private void count(Row row, int sign) {
        hash += sign * row.fingerprint;
        stateBytes += sign * row.cells.sizeBytes();
        rowsWithDroppedCells += row.cells.hasDropped() ? sign : 0;
    }

    private long computeHash() {
        long sum = 0;
        for (Row row : sharedRows()) {
            sum += row.fingerprint;
        }
        return sum;
    }

    /** The live rows, and the tombstones that peers should hold too. */
    List<Row> sharedRows() {
        List<Row> rows = new ArrayList<>(Arrays.asList(live));
        for (Tombstone tombstone : tombstones()) {
            if (tombstone.isShared()) {
                rows.add(tombstone.row());
            }
        }
        return rows;
    }

    /** It must not be changed. */
    Row[] live() {
        return live;
    }

    /** The live rows but this host's own, in ring order from it. */
    List<Row> others() {
        int index = search(own);
        int first = index >= 0 ? index + 1 : -index - 1;
        int count = live.length - (index >= 0 ? 1 : 0);
        List<Row> others = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            others.add(live[(first + i) % live.length]);
        }
        return others;
    }

    /** The live rows in order, with the given branch in place of this host's own. */
    List<Branch> liveWith(Branch ownBranch) {
        List<Branch> branches = new ArrayList<>(live.length + 1);
        Collections.addAll(branches, live);
        int index = search(own);
        if (index >= 0) {
            branches.set(index, ownBranch);
        } else {
            branches.add(-index - 1, ownBranch);
        }
        return branches;
    }

    boolean hasLiveRowOver(String host) {
        return Arrays.stream(live).anyMatch(row -> row.key().covers(host));
    }

    boolean hasOthers() {
        return live.length > 1 || (live.length == 1 && !live[0].key().equals(own));
    }

    Collection<Tombstone> tombstones() {
        return tombstones.values();
    }

    /** The tombstones' rows. One for this host's own branch is about to be refuted, and is left out. */
    List<Row> dead() {
        return tombstones.isEmpty()
                ? List.of()
                : deadRows().filter(row -> !row.key().equals(own)).toList();
    }

    /** Those of {@link #dead} that count failed hosts. */
    List<Row> failed() {
        return dead().stream().filter(row -> row.failedHosts() > 0).toList();
    }

    /** The tombstone that {@link LostHosts} keeps here. */
    @Nullable
    Tombstone lost() {
        return tombstones.isEmpty() ? null : tombstones.get(scope.lost());
    }

    @Nullable
    Tombstone tombstone(Key key) {
        return tombstones.get(key);
    }

    /** Whether the key has a tombstone that this host has told nobody of. */
    boolean isUnconfirmed(Key key) {
        Tombstone tombstone = tombstones.get(key);
        return tombstone != null && !tombstone.confirmed();
    }

    /** The row for a key, live or not. */
    @Nullable
    Row find(Key key) {
        int index = search(key);
        if (index >= 0) {
            return live[index];
        }
        Tombstone tombstone = tombstones.get(key);
        return tombstone == null ? null : tombstone.row();
    }

    int size() {
        return live.length + tombstones.size();
    }

    void put(Row row) {
        int index = search(row.key());
        if (index >= 0) {
            count(live[index], -1);
        } else {
            remove(row.key());
            index = -index - 1;
            live = Arrays.copyOf(live, live.length + 1);
            System.arraycopy(live, index, live, index + 1, live.length - 1 - index);
        }
        live[index] = row;
        count(row, 1);
    }

    void put(Tombstone tombstone) {
        Row added = tombstone.row();
        remove(added.key());
        if (tombstones.isEmpty()) {
            tombstones = new LinkedHashMap<>();
        }
        tombstones.put(added.key(), tombstone);
        hash += tombstone.isShared() ? added.fingerprint : 0;
        if (tombstones.size() > MAX_TOMBSTONES) {
            List<Row> alike = deadRows()
                    .filter(row -> row.version.status() == added.version.status())
                    .toList();
            if (alike.size() > MAX_TOMBSTONES) {
                remove(Collections.min(alike, OLDEST).key());
            }
        }
    }

    /** Replaces the live rows with these, which are in order. */
    void fill(Row[] rows) {
        Arrays.stream(live).forEach(row -> count(row, -1));
        live = rows.clone();
        Arrays.stream(live).forEach(row -> count(row, 1));
    }

    void remove(Key key) {
        int index = search(key);
        if (index >= 0) {
            count(live[index], -1);
            Row[] fewer = Arrays.copyOf(live, live.length - 1);
            System.arraycopy(live, index + 1, fewer, index, fewer.length - index);
            live = fewer;
        } else if (tombstones.containsKey(key)) {
            Tombstone tombstone = requireNonNull(tombstones.remove(key));
            hash -= tombstone.isShared() ? tombstone.row().fingerprint : 0;
        }
    }

    /** The rows of the hosts and zones that a range covers: the live ones, and then the tombstones. */
    List<Row> childrenIn(Key range) {
        return Stream.concat(Arrays.stream(live), deadRows())
                .filter(row -> row.key().isNamed() && range.covers(row.key()))
                .toList();
    }

    void moveChildren(Key range, Table to) {
        for (Row row : childrenIn(range)) {
            if (row.isAlive()) {
                to.put(row);
            } else {
                to.put(requireNonNull(tombstone(row.key())));
            }
            remove(row.key());
        }
    }

    /** The row of the range that stands in place of a child's own, if there is one. */
    @Nullable
    Row rangeOver(Key child) {
        if (!child.isNamed() || scope.digits == Key.MAX_DIGITS) {
            return null;
        }
        Row range = find(scope.rangeOf(child));
        return range == null || range.hasNoHosts() ? null : range;
    }

    /** Whether every row belongs in this table, and no two stand for the same host. For assertions. */
    boolean rowsAreDisjoint() {
        List<Row> rows = Stream.concat(Arrays.stream(live), deadRows()).toList();
        return rows.stream().allMatch(row -> scope.holdsDirectly(row.key()) && scope.covers(row.key()))
                && rows.stream().map(Row::key).distinct().count() == rows.size()
                && rows.stream()
                        .filter(row -> row.key().kind == Key.Kind.RANGE && !row.hasNoHosts())
                        .allMatch(range -> childrenIn(range.key()).isEmpty());
    }

    private Stream<Row> deadRows() {
        return tombstones().stream().map(Tombstone::row);
    }

    private int search(Key key) {
        int low = 0;
        int high = live.length - 1;
        while (low <= high) {
            int middle = (low + high) >>> 1;
            int order = Key.ORDER.compare(live[middle].key(), key);
            if (order == 0) {
                return middle;
            } else if (order < 0) {
                low = middle + 1;
            } else {
                high = middle - 1;
            }
        }
        return -low - 1;
    }
}
