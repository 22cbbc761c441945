package dev.orrery.fields;

import dev.orrery.base.ByteReader;
import java.util.List;
import java.util.function.Function;

/** Reads what a {@link ValueWriter} wrote. On other bytes its methods throw, and the neighbour's message is ignored. */
public final class ValueReader {
    private final ByteReader in;

    ValueReader(ByteReader in) {
        this.in = in;
    }

    public int u8() {
        return in.u8();
    }

    public boolean bool() {
        return in.bool();
    }

    public long varint() {
        return in.varint();
    }

    public long signed() {
        return in.signed();
    }

    public int fixed32() {
        return in.fixed32();
    }

    public long fixed64() {
        return in.fixed64();
    }

    public double real() {
        return in.real();
    }

    public byte[] bytes() {
        return in.bytes();
    }

    public String text() {
        return in.text();
    }

    public byte[] raw(int length) {
        return in.raw(length);
    }

    /** A varint from 0 to {@code max}. */
    public int upTo(int max) {
        return in.upTo(max);
    }

    /** A varint that counts things still to be read, each of at least one byte. */
    public int count() {
        return in.count();
    }

    /** The item whose position in {@code values} was written as a varint. */
    public <T> T oneOf(List<T> values) {
        return in.oneOf(values);
    }

    public <T> List<T> list(Function<ValueReader, T> readItem) {
        return in.list(unused -> readItem.apply(this));
    }
}
