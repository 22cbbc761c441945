package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.sql.State;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Merges a standing query's encoded states again and again as they change, with the result that decoding, merging and
 * encoding would give. If the states are sorted rows or groups, it finds the keys that changed since the last time,
 * merges only those, and copies the rest from the last result. Other states are merged whole.
 *
 * <p>It holds the last parts and the last result. It is not thread-safe.
 */
public final class IncrementalMerge {
    /** Smaller states are decoded as fast as they are indexed. */
    private static final int MIN_INDEXED_BYTES = 1024;

    /** About how many keys a search decodes. */
    private static final int KEYS_PER_SEARCH = 16;

    private final Query query;
    private List<RowIndex> lastParts = List.of();

    /** If {@link #isPrefix}, only the first rows: those up to a LIMIT, or up to the one that passed a limit. */
    private @Nullable RowIndex lastRows;

    private boolean isPrefix;

    public IncrementalMerge(Query query) {
        this.query = query;
    }

    /** Whether it is worth keeping for the next merge. */
    public boolean holdsRows() {
        return lastRows != null;
    }

    /** Throws {@link dev.orrery.base.MalformedException} for bytes that are no state of the query. */
    public EncodedState merge(List<EncodedState> parts) {
        States states = query.singleBlock();
        RowFormat format = states == null ? null : states.rowFormat();
        if (states == null || format == null) {
            return mergeDecoded(parts);
        }
        long bytes = 0;
        List<State> failures = new ArrayList<>(0);
        for (EncodedState part : parts) {
            bytes += part.bytes().length;
            if (States.isFailed(part.bytes())) {
                failures.add(states.decode(part.bytes()));
            }
        }
        if (failures.isEmpty() && bytes >= MIN_INDEXED_BYTES) {
            return checked(states, mergeRows(states, format, parts), parts);
        }
        forget();
        return failures.isEmpty() ? mergeDecoded(parts) : failed(states, format, states.merge(failures), parts);
    }

    /** If the last result has the same bytes as this state, holds this state's in their place. */
    public void share(EncodedState state) {
        if (lastRows != null && state.index != null && Arrays.equals(lastRows.bytes, state.bytes())) {
            lastRows = state.index;
        }
    }

    private EncodedState mergeDecoded(List<EncodedState> parts) {
        List<State> decoded = new ArrayList<>(parts.size());
        for (EncodedState part : parts) {
            decoded.add(query.decode(part.bytes()));
        }
        return new EncodedState(query.encode(query.merge(decoded)));
    }

    private static EncodedState checked(States states, RowIndex rows, List<EncodedState> parts) {
        if (rows.count() > states.limits().maxRows()) {
            return failed(states, rows.format, States.failed(States.Limit.ROWS), parts);
        } else if (rows.bytes.length > states.limits().maxStateBytes()) {
            return failed(states, rows.format, States.failed(States.Limit.BYTES), parts);
        }
        EncodedState merged = new EncodedState(rows.bytes);
        merged.index = rows;
        merged.parts = List.copyOf(parts);
        return merged;
    }

    private static EncodedState failed(States states, RowFormat format, State failure, List<EncodedState> parts) {
        Overflow overflow = Overflow.of(states, format);
        return overflow == null ? new EncodedState(states.encode(failure)) : overflow.failed(failure, parts);
    }

    private RowIndex mergeRows(States states, RowFormat format, List<EncodedState> parts) {
        forgetDamaged(parts);
        RowIndex before = lastRows;
        long work = lastParts.stream().mapToLong(RowIndex::count).sum();
        long maxKeys = before == null || before.count() == 0 ? -1 : work / KEYS_PER_SEARCH / (parts.size() + 1);
        List<Value[]> changed = new ArrayList<>();
        List<RowIndex> indexes = index(states, format, parts, key -> {
            if (changed.size() <= maxKeys) {
                changed.add(key);
            }
        });
        RowWriter out;
        if (before == null || changed.size() > maxKeys) {
            long bytes = indexes.stream().mapToLong(part -> part.bytes.length).sum();
            out = new RowWriter(
                    states, format, indexes.stream().mapToLong(RowIndex::count).sum(), bytes);
            out.merge(indexes, new int[indexes.size()], counts(indexes));
        } else {
            long bytes = before.bytes.length + (changed.size() + 1L) * 2 * before.bytes.length / before.count();
            out = new RowWriter(states, format, (long) before.count() + changed.size(), bytes);
            changed.sort(format::compare);
            update(before, indexes, changed, out);
        }
        RowIndex rows = out.finish(
                WarningData.merge(indexes.stream().map(part -> part.warningData).toList()));
        lastParts = indexes;
        lastRows = rows;
        isPrefix = out.isFull();

        return rows;
    }

    private void forget() {
        lastParts = List.of();
        lastRows = null;
    }

    /** A row that was damaged in memory would otherwise be copied from each result to the next, for ever. */
    private void forgetDamaged(List<EncodedState> parts) {
        if (lastRows != null && (lastRows.isDamaged() || lastParts.stream().anyMatch(RowIndex::isDamaged))) {
            forget();
        }
        for (EncodedState part : parts) {
            if (part.index != null && !lastParts.contains(part.index) && part.index.isDamaged()) {
                part.index = null;
            }
        }
    }

    /**
     * Indexes the parts, and reports the keys in which they differ from the last ones. Any pairing of new parts with
     * old that keeps their order is correct. This one finds a single run of parts that came or went.
     */
    @SuppressWarnings("ReferenceEquality") // A part that has not changed is the same object.
    private List<RowIndex> index(States states, RowFormat format, List<EncodedState> parts, Consumer<Value[]> changed) {
        int common = 0;
        while (common < Math.min(parts.size(), lastParts.size()) && parts.get(common).index == lastParts.get(common)) {
            common++;
        }
        int gone = lastParts.size() - parts.size();
        for (RowIndex part : lastParts.subList(common, common + Math.max(0, gone))) {
            for (int row = 0; row < part.count(); row++) {
                changed.accept(part.key(row));
            }
        }
        List<RowIndex> indexes = new ArrayList<>(parts.size());
        for (int i = 0; i < parts.size(); i++) {
            EncodedState part = parts.get(i);
            RowIndex earlier = i < common ? part.index : i + gone < common ? null : lastParts.get(i + gone);
            RowIndex index = part.index;
            if (index == null || (index != earlier && lastRows != null)) {
                RowIndex found = RowIndex.read(states, format, part.bytes(), earlier, changed);
                index = index == null ? found : index;
                part.index = index;
            }
            indexes.add(index);
        }
        return indexes;
    }

    /** Writes the last result's rows, with those of the changed keys merged anew. A prefix is then continued. */
    private void update(RowIndex before, List<RowIndex> parts, List<Value[]> changed, RowWriter out) {
        Value[] lastKey = before.key(before.count() - 1);
        int copied = 0;
        int[] from = new int[parts.size()];
        int[] to = new int[parts.size()];
        for (Value[] key : changed) {
            if (isPrefix && before.format.compare(key, lastKey) >= 0) {
                break;
            }
            int row = before.firstAtOrAfter(key, copied);
            out.copy(before, copied, row);
            copied = before.firstAfter(key, row);
            for (int i = 0; i < parts.size(); i++) {
                from[i] = parts.get(i).firstAtOrAfter(key, to[i]);
                to[i] = parts.get(i).firstAfter(key, from[i]);
            }
            out.merge(parts, from, to);
        }
        out.copy(before, copied, isPrefix ? before.firstAtOrAfter(lastKey, copied) : before.count());
        if (isPrefix) {
            Arrays.setAll(from, i -> parts.get(i).firstAtOrAfter(lastKey, to[i]));
            out.merge(parts, from, counts(parts));
        }
    }

    private static int[] counts(List<RowIndex> parts) {
        return parts.stream().mapToInt(RowIndex::count).toArray();
    }
}
