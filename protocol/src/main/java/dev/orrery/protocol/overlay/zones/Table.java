package dev.orrery.protocol.overlay.zones;

import static java.util.Objects.requireNonNull;

import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rows of one zone or range that this host lies in: the live ones in order, and the tombstones. */
final class Table {
    /** Of each status. Past it the oldest go, so endless churn cannot grow a table. */
    private static final int MAX_GRAVES = 1024;

    private static final Comparator<Row> OLDEST =
            Comparator.<Row>comparingLong(row -> row.stamp).thenComparingLong(row -> row.fingerprint);

    final Key scope;

    /** The row that this host lies in. */
    Key own;

    Issuer.Post post = new Issuer.Post();
    final AntiEntropy.Pace pace = new AntiEntropy.Pace();
    List<FailureDetector.Probe> vigils = List.of();
    long reunionAt = Time.NEVER;

    /** Spent by each change; a table that runs out is under churn. */
    final TokenBucket calm = new TokenBucket(6, 3);

    long changedAt = Time.LONG_AGO;
    long reshapedAt = Time.LONG_AGO;
    long recountedAt = Time.LONG_AGO;

    /** A cache for {@link View#summary}. */
    @Nullable
    Head summary;

    private Row[] live = new Row[0];
    private Map<Key, Tombstone> graves = Map.of();
    private long hash;

    Table(Key scope, Key own) {
        this.scope = scope;
        this.own = own;
    }

    /** Equal on hosts that hold the same live rows and shared tombstones. */
    long hash() {
        return hash;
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

    boolean hasLiveRowOver(String host) {
        return Arrays.stream(live).anyMatch(row -> row.key().covers(host));
    }

    boolean hasOthers() {
        return live.length > 1 || (live.length == 1 && !live[0].key().equals(own));
    }

    boolean hasUnwitnessed() {
        return !graves.isEmpty() && graves.values().stream().anyMatch(grave -> !grave.witnessed());
    }

    Collection<Tombstone> graves() {
        return graves.values();
    }

    /** The tombstones of failed hosts. One for this host's own branch is about to be refuted, and does not count. */
    List<Row> failed() {
        if (graves.isEmpty()) {
            return List.of();
        }
        return graves.values().stream()
                .map(Tombstone::row)
                .filter(row -> row.casualties() > 0 && !row.key().equals(own))
                .toList();
    }

    /** Every tombstone but one for this host's own branch. */
    List<Row> tombstones() {
        return graves.isEmpty()
                ? List.of()
                : graves.values().stream()
                        .map(Tombstone::row)
                        .filter(row -> !row.key().equals(own))
                        .toList();
    }

    @Nullable
    Tombstone remnant() {
        return graves.isEmpty() ? null : graves.get(scope.remnant());
    }

    @Nullable
    Tombstone grave(Key key) {
        return graves.get(key);
    }

    /** The row for a key, live or not. */
    @Nullable
    Row find(Key key) {
        int index = search(key);
        if (index >= 0) {
            return live[index];
        }
        Tombstone grave = graves.get(key);
        return grave == null ? null : grave.row();
    }

    int size() {
        return live.length + graves.size();
    }

    void put(Row row) {
        int index = search(row.key());
        if (index >= 0) {
            hash -= live[index].fingerprint;
        } else {
            remove(row.key());
            index = -index - 1;
            live = Arrays.copyOf(live, live.length + 1);
            System.arraycopy(live, index, live, index + 1, live.length - 1 - index);
        }
        live[index] = row;
        hash += row.fingerprint;
    }

    /** Replaces the live rows with these, which are in order. */
    void fill(Row[] rows) {
        for (Row row : live) {
            hash -= row.fingerprint;
        }
        live = rows.clone();
        for (Row row : live) {
            hash += row.fingerprint;
        }
        summary = null;
    }

    void bury(Tombstone grave) {
        remove(grave.row().key());
        if (graves.isEmpty()) {
            graves = new LinkedHashMap<>();
        }
        graves.put(grave.row().key(), grave);
        hash += grave.isShared() ? grave.row().fingerprint : 0;
        if (graves.size() > MAX_GRAVES) {
            List<Row> alike = graves.values().stream()
                    .map(Tombstone::row)
                    .filter(row -> row.version.status() == grave.row().version.status())
                    .toList();
            if (alike.size() > MAX_GRAVES) {
                remove(Collections.min(alike, OLDEST).key());
            }
        }
    }

    void remove(Key key) {
        int index = search(key);
        if (index >= 0) {
            hash -= live[index].fingerprint;
            Row[] fewer = Arrays.copyOf(live, live.length - 1);
            System.arraycopy(live, index + 1, fewer, index, fewer.length - index);
            live = fewer;
        } else if (graves.containsKey(key)) {
            Tombstone grave = requireNonNull(graves.remove(key));
            hash -= grave.isShared() ? grave.row().fingerprint : 0;
        }
    }

    /** Takes out the hosts' and zones' rows that a key covers, into another table if one is given. */
    void moveChildren(Key within, @Nullable Table to) {
        for (Row row : live) {
            if (row.key().isNamed() && within.covers(row.key())) {
                remove(row.key());
                if (to != null) {
                    to.put(row);
                }
            }
        }
        for (Tombstone grave : List.copyOf(graves.values())) {
            if (grave.row().key().isNamed() && within.covers(grave.row().key())) {
                remove(grave.row().key());
                if (to != null) {
                    to.bury(grave);
                }
            }
        }
    }

    /** The live rows of hosts and zones that a range covers. */
    List<Row> childrenIn(Key range) {
        return Arrays.stream(live)
                .filter(row -> row.key().isNamed() && range.covers(row.key()))
                .toList();
    }

    /** The tombstones of hosts and zones that a range covers. */
    List<Row> buriedChildrenIn(Key range) {
        return graves.values().stream()
                .map(Tombstone::row)
                .filter(row -> row.key().isNamed() && range.covers(row.key()))
                .toList();
    }

    /** The row of the range that stands in place of a child's own, if there is one. */
    @Nullable
    Row rangeOver(Key child) {
        if (!child.isNamed() || scope.digits == Key.MAX_DIGITS) {
            return null;
        }
        Row range = find(scope.rangeOf(child));
        return range == null || range.isVacant() ? null : range;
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
