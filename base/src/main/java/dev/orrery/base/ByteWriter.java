package dev.orrery.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Collection;
import java.util.function.BiConsumer;

/** Builds the bytes that a {@link ByteReader} reads back with the methods of the same names. */
public final class ByteWriter {
    public static final int MAX_VARINT_BYTES = 10;

    /** So that a few bytes after one large write do not double the buffer. */
    private static final int SLACK_BYTES = 256;

    private byte[] buffer;
    private int size;

    public ByteWriter() {
        this(64);
    }

    public ByteWriter(int expectedBytes) {
        MemoryMeter.charge(expectedBytes > SLACK_BYTES ? expectedBytes : 0);
        buffer = new byte[expectedBytes];
    }

    /** The low eight bits of the value. */
    public ByteWriter u8(int value) {
        reserve(1);
        buffer[size++] = (byte) value;
        return this;
    }

    public ByteWriter bool(boolean value) {
        return u8(value ? 1 : 0);
    }

    /** A number that is not negative, in one byte for each seven bits. */
    public ByteWriter varint(long value) {
        long rest = value;
        while ((rest & ~0x7FL) != 0) {
            u8((int) rest | 0x80);
            rest >>>= 7;
        }
        return u8((int) rest);
    }

    /** Any number, short when it is near zero. */
    public ByteWriter signed(long value) {
        return varint((value << 1) ^ (value >> 63));
    }

    public ByteWriter fixed32(int value) {
        return u8(value >> 24).u8(value >> 16).u8(value >> 8).u8(value);
    }

    public ByteWriter fixed64(long value) {
        return fixed32((int) (value >> 32)).fixed32((int) value);
    }

    public ByteWriter real(double value) {
        return fixed64(Double.doubleToLongBits(value));
    }

    /** Bytes with their length. */
    public ByteWriter bytes(byte[] value) {
        return varint(value.length).raw(value);
    }

    public ByteWriter text(String value) {
        MemoryMeter.expect(value.length() > SLACK_BYTES ? 2L * value.length() : 0);
        return bytes(value.getBytes(UTF_8));
    }

    /** Bytes whose length the reader knows. */
    public ByteWriter raw(byte[] value) {
        return raw(value, 0, value.length);
    }

    public ByteWriter raw(byte[] value, int offset, int length) {
        reserve(length);
        System.arraycopy(value, offset, buffer, size, length);
        size += length;
        return this;
    }

    /** A count, then the items. Each item must write at least one byte. */
    public <T> ByteWriter list(Collection<? extends T> items, BiConsumer<T, ByteWriter> writeItem) {
        varint(items.size());
        for (T item : items) {
            writeItem.accept(item, this);
        }
        return this;
    }

    public int size() {
        return size;
    }

    public byte[] toByteArray() {
        // The copy takes the place of the buffer, which was charged.
        MemoryMeter.expect(size);
        return Arrays.copyOf(buffer, size);
    }

    private void reserve(int length) {
        if (size + length > buffer.length) {
            int capacity = size + length > buffer.length * 2 ? size + length + SLACK_BYTES : buffer.length * 2;
            MemoryMeter.expect(capacity);
            MemoryMeter.charge(capacity - buffer.length);
            buffer = Arrays.copyOf(buffer, capacity);
        }
    }
}
