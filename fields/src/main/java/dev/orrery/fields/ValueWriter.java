package dev.orrery.fields;

import dev.orrery.base.ByteWriter;
import java.util.Collection;
import java.util.function.BiConsumer;

/** Writes a value of a type given to {@link Encoding#with}. A {@link ValueReader} reads it with the same methods. */
public final class ValueWriter {
    private final ByteWriter out;

    ValueWriter(ByteWriter out) {
        this.out = out;
    }

    /** The low eight bits of the value. */
    public ValueWriter u8(int value) {
        out.u8(value);
        return this;
    }

    public ValueWriter bool(boolean value) {
        out.bool(value);
        return this;
    }

    /** A number that is not negative, in one byte for each seven bits. */
    public ValueWriter varint(long value) {
        out.varint(value);
        return this;
    }

    /** Any number. It is short when it is near zero. */
    public ValueWriter signed(long value) {
        out.signed(value);
        return this;
    }

    public ValueWriter fixed32(int value) {
        out.fixed32(value);
        return this;
    }

    public ValueWriter fixed64(long value) {
        out.fixed64(value);
        return this;
    }

    public ValueWriter real(double value) {
        out.real(value);
        return this;
    }

    /** Bytes with their length. */
    public ValueWriter bytes(byte[] value) {
        out.bytes(value);
        return this;
    }

    public ValueWriter text(String value) {
        out.text(value);
        return this;
    }

    /** Bytes whose length the reader knows. */
    public ValueWriter raw(byte[] value) {
        out.raw(value);
        return this;
    }

    /** A count, then the items. Each item must write at least one byte. */
    public <T> ValueWriter list(Collection<? extends T> items, BiConsumer<T, ValueWriter> writeItem) {
        out.<T>list(items, (item, unused) -> writeItem.accept(item, this));
        return this;
    }
}
