package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An encoded state whose rows have been checked, with the position of each. It is immutable. */
final class RowIndex {
    final RowFormat format;
    final byte[] bytes;
    final WarningData warningData;

    /** Where each row begins, and then where the last ends. */
    private final int[] offsets;

    private final long checksum;

    RowIndex(RowFormat format, byte[] bytes, WarningData warningData, int[] offsets) {
        this.format = format;
        this.bytes = bytes;
        this.warningData = warningData;
        this.offsets = offsets;
        this.checksum = Hashes.of(bytes);
    }

    /**
     * Indexes a state, decoding only the rows that an earlier version of it lacks.
     *
     * @param changed is told the key of each row that only one of the two has, in no particular order
     */
    static RowIndex read(
            States states, RowFormat format, byte[] bytes, @Nullable RowIndex earlier, Consumer<Value[]> changed) {
        ByteReader in = new ByteReader(bytes);
        WarningData warningData = states.readWarningData(in);
        int count = format.readCount(in);
        if (count > Math.min(format.limit(), states.limits().maxRows())
                || bytes.length > states.limits().maxStateBytes()) {
            throw new MalformedException("a state is larger than its limit");
        }
        RowIndex index = new RowIndex(format, bytes, warningData, new int[count + 1]);
        index.offsets[0] = in.position();
        index.findRows(earlier == null ? new RowIndex(format, new byte[0], warningData, new int[1]) : earlier, changed);
        index.readerAt(count).end();
        return index;
    }

    private void findRows(RowIndex earlier, Consumer<Value[]> changed) {
        int row = 0;
        int oldRow = 0;
        Value[] previous = null;
        while (row < count()) {
            ByteReader in = readerAt(row);
            Value[] key = format.readKey(in);
            int same = Math.min(count() - row, earlier.rowsEqualTo(oldRow, bytes, offsets[row]));
            if (same == 0 && oldRow < earlier.count() && format.compare(earlier.key(oldRow), key) <= 0) {
                changed.accept(earlier.key(oldRow++));
                continue;
            }
            if (previous != null && format.compare(previous, key) > (format.isDistinct() ? -1 : 0)) {
                throw new MalformedException("a list is out of order");
            }
            if (same == 0) {
                format.skipRest(in);
                offsets[++row] = in.position();
                changed.accept(key);
                previous = key;
            } else {
                int shift = offsets[row] - earlier.offsets[oldRow];
                for (int i = 0; i < same; i++) {
                    offsets[++row] = earlier.offsets[++oldRow] + shift;
                }
                previous = key(row - 1);
            }
        }
        while (oldRow < earlier.count()) {
            changed.accept(earlier.key(oldRow++));
        }
    }

    /** How many whole rows, from the given one, have the same bytes as the other state has from a position. */
    private int rowsEqualTo(int row, byte[] other, int position) {
        if (row == count()) {
            return 0;
        }
        int equalBytes = Arrays.mismatch(bytes, offsets[row], bytes.length, other, position, other.length);
        if (equalBytes < 0) {
            return count() - row;
        }
        int found = Arrays.binarySearch(offsets, row, offsets.length, offsets[row] + equalBytes);
        return (found >= 0 ? found : -found - 2) - row;
    }

    /** Whether its bytes have changed since they were checked. */
    boolean isDamaged() {
        return checksum != Hashes.of(bytes);
    }

    int count() {
        return offsets.length - 1;
    }

    int offset(int row) {
        return offsets[row];
    }

    ByteReader readerAt(int row) {
        return new ByteReader(bytes, offsets[row]);
    }

    Value[] key(int row) {
        return format.readKey(readerAt(row));
    }

    /** The first row, from the given one, whose key is not below this key. */
    int firstAtOrAfter(Value[] key, int fromRow) {
        return search(key, fromRow, 0);
    }

    /** The first row, from the given one, whose key is above this key. */
    int firstAfter(Value[] key, int fromRow) {
        return search(key, fromRow, 1);
    }

    /** An exponential search, so that a near row costs few keys to find. */
    private int search(Value[] key, int fromRow, int leastOrder) {
        int low = fromRow;
        int high = fromRow;
        for (int step = 1; high < count() && format.compare(key(high), key) < leastOrder; step *= 2) {
            low = high + 1;
            high = Math.min(count(), high + step);
        }
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (format.compare(key(middle), key) < leastOrder) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
