package dev.orrery.server;

import dev.orrery.api.OrreryException;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.MemoryMeter;
import dev.orrery.sql.HeapSize;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A request's JSON as it arrives. It reserves memory for the bytes before it takes them, and for the values before they
 * are parsed. Its methods throw {@link OrreryException} if there is no room.
 */
final class RequestBody {
    private static final String WORK = "this request";
    /** The bytes, the text that they decode to, and the strings that are parsed from that. */
    private static final int COPIES = 3;
    /** The parser builds a string from two-byte pieces, in a builder. */
    private static final int PARSER_COPIES = 3;

    private final HostMemory memory;
    private final Reservation held;
    private final long headBytes;
    private byte[] bytes = {};
    private int size;

    /** @param length negative if it is not known */
    RequestBody(HostMemory memory, Reservation held, long length) {
        this.memory = memory;
        this.held = held;
        this.headBytes = held.bytes();
        resize((int) Math.max(0, length));
    }

    int size() {
        return size;
    }

    void add(ByteBuffer data) {
        int length = data.remaining();
        if (size + length > bytes.length) {
            resize(Math.max(size + length, size + size / 2));
        }
        data.get(bytes, size, length);
        size += length;
    }

    byte[] finish() {
        reserve(parsedBytes());
        return size == bytes.length ? bytes : Arrays.copyOf(bytes, size);
    }

    private void resize(int capacity) {
        reserve((long) COPIES * capacity);
        bytes = Arrays.copyOf(bytes, capacity);
    }

    private void reserve(long wantedBytes) {
        if (wantedBytes <= MemoryMeter.SMALL_BYTES) {
            held.resize(headBytes + wantedBytes);
        } else {
            memory.grow(WORK, held, headBytes + wantedBytes - held.bytes());
        }
    }

    /** An estimate from the punctuation, which does not check that the JSON is valid. */
    private long parsedBytes() {
        long values = 0;
        boolean wide = false;
        int longestString = 0;
        int stringStart = -1;
        boolean escaped = false;
        for (int i = 0; i < size; i++) {
            byte next = bytes[i];
            wide |= next < 0 || (escaped && next == 'u');
            if (stringStart < 0) {
                values += valueBytes(next);
                stringStart = next == '"' ? i : -1;
            } else {
                longestString = Math.max(longestString, i - stringStart);
                stringStart = next == '"' && !escaped ? -1 : stringStart;
                escaped = next == '\\' && !escaped;
            }
        }
        return values + ((long) COPIES * size + (long) PARSER_COPIES * longestString) * (wide ? 2 : 1);
    }

    private static int valueBytes(byte punctuation) {
        return switch (punctuation) {
            case ',' -> MemoryMeter.OBJECT_BYTES;
            case '"', '[', '.', 'e', 'E', '-' -> HeapSize.TEXT_BYTES;
            // An object's fields are copied once or twice on their way.
            case '{', ':' -> 2 * HeapSize.FIELD_BYTES;
            default -> 0;
        };
    }
}
