package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MemoryMeter;
import dev.orrery.sql.fold.Fold;
import dev.orrery.sql.fold.Ranking;
import dev.orrery.sql.fold.SortedLists;
import dev.orrery.sql.fold.Tuples;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Merges and encodes a state's groups: a list sorted by key, each with a partial result for every aggregate. */
final class Groups {
    private static final Comparator<Group> BY_KEY = (left, right) -> Tuples.byIdentity(left.key, right.key);
    private static final Value[] NO_KEY = {};

    /** A partial result is null while no host has added to it. */
    record Group(Value[] key, @Nullable Object[] partials) {}

    private final int keyWidth;
    private final List<Fold<Object>> folds;
    private final boolean listsRows;

    /** With {@code listsRows}, the only aggregate is the ranking of the answer's rows. */
    @SuppressWarnings("unchecked") // Each fold is handed only the partial results that it made.
    Groups(int keyWidth, List<Fold<?>> folds, boolean listsRows) {
        this.keyWidth = keyWidth;
        this.folds = (List<Fold<Object>>) (List<?>) List.copyOf(folds);
        this.listsRows = listsRows;
    }

    boolean listsRows() {
        return listsRows;
    }

    /** Null if there is only one group, which is no list of rows. */
    @Nullable
    RowFormat rowFormat() {
        if (listsRows) {
            return new ListFormat((Ranking) (Fold<?>) folds.get(0));
        }
        return keyWidth > 0 ? new GroupFormat() : null;
    }

    /** For one host's list of rows: see {@link Ranking#numberAmongTies}. */
    @SuppressWarnings("unchecked") // It is the ranking's own partial result.
    void numberAmongTies(List<Group> groups) {
        if (!groups.isEmpty() && groups.get(0).partials[0] instanceof List<?> rows) {
            ((Ranking) (Fold<?>) folds.get(0)).numberAmongTies((List<Value[]>) rows);
        }
    }

    /** What the limit on groups or rows applies to. */
    int count(List<Group> groups) {
        return listsRows && !groups.isEmpty() && groups.get(0).partials[0] instanceof List<?> rows
                ? rows.size()
                : groups.size();
    }

    List<Group> merge(List<List<Group>> parts, long limit) {
        if (keyWidth > 0) {
            return SortedLists.merge(parts, BY_KEY, this::combine, limit);
        }
        List<Group> only = new ArrayList<>(parts.size());
        for (List<Group> part : parts) {
            if (!part.isEmpty()) {
                only.add(part.get(0));
            }
        }
        return only.isEmpty() ? List.of() : List.of(combine(only));
    }

    private Group combine(List<Group> tied) {
        Value[] key = tied.get(0).key;
        for (int i = 1; keyWidth > 0 && i < tied.size(); i++) {
            key = Tuples.byLook(tied.get(i).key, key) < 0 ? tied.get(i).key : key;
        }
        @Nullable Object[] merged = new Object[folds.size()];
        List<Object> parts = new ArrayList<>(tied.size());
        for (int i = 0; i < merged.length; i++) {
            parts.clear();
            for (Group group : tied) {
                Object partial = group.partials[i];
                if (partial != null) {
                    parts.add(partial);
                }
            }
            if (!parts.isEmpty()) {
                merged[i] = parts.size() == 1 ? parts.get(0) : folds.get(i).merge(parts);
            }
        }
        return new Group(key, merged);
    }

    /** Each group's keys and then its aggregates' results. With no GROUP BY there is a group even of no hosts. */
    List<Value[]> finish(List<Group> groups) {
        List<Value[]> rows = new ArrayList<>();
        for (Group group : keyWidth == 0 ? List.of(only(groups)) : groups) {
            Value[] row = Arrays.copyOf(group.key, keyWidth + folds.size());
            for (int i = 0; i < folds.size(); i++) {
                Object partial = group.partials[i];
                row[keyWidth + i] =
                        partial == null ? folds.get(i).empty() : folds.get(i).finish(partial);
            }
            rows.add(row);
        }
        return rows;
    }

    /** The row of a group that has no hosts, and NULL for its keys. */
    Value[] finishEmpty() {
        Value[] key = new Value[keyWidth];
        Arrays.fill(key, Value.NULL);
        return finish(List.of(new Group(key, new Object[folds.size()]))).get(0);
    }

    /** The most bytes that the groups take, or -1 if that depends on the values. */
    long maxBytes() {
        if (keyWidth > 0 || folds.stream().anyMatch(fold -> fold.maxBytes() < 0)) {
            return -1;
        }
        return (folds.size() + Byte.SIZE - 1) / Byte.SIZE
                + folds.stream().mapToLong(Fold::maxBytes).sum();
    }

    void write(List<Group> groups, ByteWriter out) {
        if (keyWidth == 0) {
            write(only(groups), out);
        } else {
            out.list(groups, this::write);
        }
    }

    List<Group> read(ByteReader in) {
        return keyWidth == 0
                ? List.of(readGroup(in))
                : SortedLists.checked(in.list(this::readGroup), BY_KEY, true, Long.MAX_VALUE);
    }

    private Group only(List<Group> groups) {
        return groups.isEmpty() ? new Group(NO_KEY, new Object[folds.size()]) : groups.get(0);
    }

    /**
     * Writes the key, then the partial results in runs of eight. A bitmap byte before each run says which are present.
     */
    private void write(Group group, ByteWriter out) {
        Tuples.write(group.key, out);
        for (int i = 0; i < folds.size(); i++) {
            if (i % Byte.SIZE == 0) {
                int present = 0;
                for (int bit = 0; bit < Math.min(Byte.SIZE, folds.size() - i); bit++) {
                    present |= group.partials[i + bit] == null ? 0 : 1 << bit;
                }
                out.u8(present);
            }
            Object partial = group.partials[i];
            if (partial != null) {
                folds.get(i).write(partial, out);
            }
        }
    }

    private Group readGroup(ByteReader in) {
        MemoryMeter.charge(MemoryMeter.OBJECT_BYTES * (2 + 2L * folds.size()));
        Value[] key = keyWidth == 0 ? NO_KEY : Tuples.read(in, keyWidth);
        return new Group(key, readPartials(in));
    }

    private @Nullable Object[] readPartials(ByteReader in) {
        @Nullable Object[] partials = new Object[folds.size()];
        int present = 0;
        for (int i = 0; i < partials.length; i++) {
            present = i % Byte.SIZE == 0 ? in.u8() : present >> 1;
            if ((present & 1) != 0) {
                partials[i] = folds.get(i).read(in);
            }
        }
        return partials;
    }

    private final class GroupFormat implements RowFormat {
        @Override
        public int readCount(ByteReader in) {
            return in.count();
        }

        @Override
        public void writeCount(int count, ByteWriter out) {
            out.varint(count);
        }

        @Override
        public Value[] readKey(ByteReader in) {
            return Tuples.read(in, keyWidth);
        }

        @Override
        public void skipRest(ByteReader in) {
            readPartials(in);
        }

        @Override
        public int compare(Value[] left, Value[] right) {
            return Tuples.byIdentity(left, right);
        }

        @Override
        public boolean isDistinct() {
            return true;
        }

        @Override
        public void combine(List<ByteReader> tied, ByteWriter out) {
            List<Group> groups = new ArrayList<>(tied.size());
            tied.forEach(in -> groups.add(readGroup(in)));
            write(Groups.this.combine(groups), out);
        }

        @Override
        public long limit() {
            return Long.MAX_VALUE;
        }
    }
}
