package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.PriorityQueue;

/** Builds a merged state from the encoded rows of others. It takes no more rows once it has passed a limit. */
final class RowWriter {
    /** The rows of one state that are still to be merged. */
    private static final class Cursor {
        final RowIndex rows;
        final int part;
        final int end;
        int row;
        Value[] key;

        Cursor(RowIndex rows, int part, int row, int end) {
            this.rows = rows;
            this.part = part;
            this.row = row;
            this.end = end;
            this.key = rows.key(row);
        }
    }

    /** After a state has given this many rows in a row, the end of its run is searched for. */
    private static final int MIN_RUN = 4;

    private final States states;
    private final RowFormat format;
    private final int maxCount;
    private final ByteWriter body;
    private final PriorityQueue<Cursor> cursors;
    private int[] offsets;
    private int count;

    RowWriter(States states, RowFormat format, long expectedRows, long expectedBytes) {
        this.states = states;
        this.format = format;
        this.maxCount = (int) Math.min(format.limit(), states.limits().maxRows() + 1L);
        this.body = new ByteWriter((int) Math.min(expectedBytes, states.limits().maxStateBytes()));
        this.offsets = new int[(int) Math.min(expectedRows, maxCount) + 1];
        this.cursors = new PriorityQueue<>((left, right) -> {
            int order = format.compare(left.key, right.key);
            return order != 0 ? order : left.part - right.part;
        });
    }

    /** Whether later rows would be left out. */
    boolean isFull() {
        return count == maxCount || body.size() > states.limits().maxStateBytes();
    }

    void copy(RowIndex rows, int fromRow, int toRow) {
        int end = isFull() ? fromRow : Math.min(toRow, fromRow + maxCount - count);
        int shift = body.size() - rows.offset(fromRow);
        reserve(end - fromRow);
        for (int row = fromRow; row < end; row++) {
            offsets[++count] = rows.offset(row + 1) + shift;
        }
        body.raw(rows.bytes, rows.offset(fromRow), rows.offset(end) - rows.offset(fromRow));
    }

    /** Merges a range of each part's rows. Rows that tie are combined in the order of their parts. */
    void merge(List<RowIndex> parts, int[] fromRows, int[] toRows) {
        cursors.clear();
        for (int part = 0; part < parts.size(); part++) {
            if (fromRows[part] < toRows[part]) {
                cursors.add(new Cursor(parts.get(part), part, fromRows[part], toRows[part]));
            }
        }
        int lastPart = -1;
        int run = 0;
        while (!cursors.isEmpty() && !isFull()) {
            Cursor first = cursors.remove();
            Cursor second = cursors.peek();
            run = first.part == lastPart ? run + 1 : 0;
            lastPart = first.part;
            if (second == null) {
                copy(first.rows, first.row, first.end);
            } else if (format.isDistinct() && format.compare(first.key, second.key) == 0) {
                combine(first);
                run = 0;
            } else {
                int next = first.row + 1;
                int end = run < MIN_RUN ? next : Math.min(first.end, first.rows.firstAtOrAfter(second.key, next));
                copy(first.rows, first.row, end);
                advance(first, end);
            }
        }
    }

    private void combine(Cursor first) {
        List<Cursor> tied = new ArrayList<>(cursors.size() + 1);
        tied.add(first);
        while (!cursors.isEmpty() && format.compare(first.key, cursors.element().key) == 0) {
            tied.add(cursors.remove());
        }
        List<ByteReader> rows = new ArrayList<>(tied.size());
        for (Cursor cursor : tied) {
            rows.add(cursor.rows.readerAt(cursor.row));
            advance(cursor, cursor.row + 1);
        }
        format.combine(rows, body);
        reserve(1);
        offsets[++count] = body.size();
    }

    private void advance(Cursor cursor, int row) {
        if (row < cursor.end) {
            cursor.row = row;
            cursor.key = cursor.rows.key(row);
            cursors.add(cursor);
        }
    }

    private void reserve(int rows) {
        if (count + rows >= offsets.length) {
            offsets = Arrays.copyOf(offsets, count + rows + 1 + count / 2);
        }
    }

    RowIndex finish(WarningData warningData) {
        ByteWriter header = new ByteWriter();
        states.writeWarningData(warningData, header);
        format.writeCount(count, header);
        byte[] bytes = Arrays.copyOf(header.toByteArray(), header.size() + body.size());
        System.arraycopy(body.toByteArray(), 0, bytes, header.size(), body.size());
        int[] shifted = new int[count + 1];
        for (int row = 0; row <= count; row++) {
            shifted[row] = offsets[row] + header.size();
        }
        return new RowIndex(format, bytes, warningData, shifted);
    }
}
