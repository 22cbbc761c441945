package dev.orrery.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/**
 * Reads what a {@link ByteWriter} wrote. Any other input ends in a {@link MalformedException}, and no length in it can
 * make the reader allocate more than the input's own size.
 */
public final class ByteReader {
    private final byte[] buffer;
    private int position;

    public ByteReader(byte[] buffer) {
        this(buffer, 0);
    }

    /** Reads from a position within the buffer. */
    public ByteReader(byte[] buffer, int position) {
        this.buffer = buffer;
        this.position = position;
    }

    public int u8() {
        require(1);
        return buffer[position++] & 0xFF;
    }

    public boolean bool() {
        return u8() != 0;
    }

    public long varint() {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            int next = u8();
            value |= (long) (next & 0x7F) << shift;
            if (next < 0x80) {
                return value;
            }
        }
        throw new MalformedException("a number is longer than 64 bits");
    }

    /** A varint from 0 to {@code max}. */
    public int upTo(int max) {
        long value = varint();
        if (value < 0 || value > max) {
            throw new MalformedException("found " + value + " where the most allowed is " + max);
        }
        return (int) value;
    }

    /** A varint that counts things still to be read, each of at least one byte. */
    public int count() {
        return upTo(remaining());
    }

    /** The constant whose position in {@code values} was written as a varint. */
    public <T> T oneOf(List<T> values) {
        return values.get(upTo(values.size() - 1));
    }

    public long signed() {
        long folded = varint();
        return (folded >>> 1) ^ -(folded & 1);
    }

    public int fixed32() {
        return u8() << 24 | u8() << 16 | u8() << 8 | u8();
    }

    public long fixed64() {
        return (long) fixed32() << 32 | Integer.toUnsignedLong(fixed32());
    }

    public double real() {
        return Double.longBitsToDouble(fixed64());
    }

    public byte[] bytes() {
        return raw(count());
    }

    public String text() {
        return text(count());
    }

    /** Text whose length in bytes the reader knows. */
    public String text(int length) {
        require(length);
        MemoryMeter.charge(2L * MemoryMeter.OBJECT_BYTES + length);
        position += length;
        String text = new String(buffer, position - length, length, UTF_8);
        if (text.length() < length) {
            // Beyond ASCII, a character may take two bytes.
            MemoryMeter.charge(text.length());
        }
        return text;
    }

    public byte[] raw(int length) {
        require(length);
        MemoryMeter.charge(length);
        position += length;
        return Arrays.copyOfRange(buffer, position - length, position);
    }

    /** Every byte not yet read. */
    public byte[] rest() {
        return raw(remaining());
    }

    public <T> List<T> list(Function<ByteReader, T> readItem) {
        int count = count();
        MemoryMeter.charge((count + 2L) * MemoryMeter.OBJECT_BYTES);
        List<T> items = new ArrayList<>(Math.min(count, 64));
        for (int i = 0; i < count; i++) {
            items.add(readItem.apply(this));
        }
        return Collections.unmodifiableList(items);
    }

    public int position() {
        return position;
    }

    public int remaining() {
        return buffer.length - position;
    }

    /** Refuses bytes left over. */
    public void end() {
        if (remaining() > 0) {
            throw new MalformedException(remaining() + " bytes are left over");
        }
    }

    private void require(int length) {
        if (length > remaining()) {
            throw new MalformedException("the data ends too soon");
        }
    }
}
