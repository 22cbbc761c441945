package dev.orrery.sql.fold;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** count(*), or count(x). */
public final class Count implements Fold<Long> {
    static final int MAX_BYTES = 8;

    /** No fleet is this large, and sums of counts that stop here cannot overflow. */
    private static final long MAX = 1L << 53;

    Count() {}

    public static long add(long left, long right) {
        return Math.min(MAX, left + right);
    }

    public static long readPositive(ByteReader in) {
        long count = in.varint();
        if (count < 1 || count > MAX) {
            throw new MalformedException("a count is out of range");
        }
        return count;
    }

    @Override
    public @Nullable Long lift(Value[] input) {
        return input.length > 0 && input[0].isNull() ? null : 1L;
    }

    @Override
    public Long merge(List<Long> parts) {
        long total = 0;
        for (long part : parts) {
            total = add(total, part);
        }
        return total;
    }

    @Override
    public Value finish(Long count) {
        return new Value.Int(count);
    }

    @Override
    public Value empty() {
        return new Value.Int(0);
    }

    @Override
    public int maxBytes() {
        return MAX_BYTES;
    }

    @Override
    public void write(Long count, ByteWriter out) {
        out.varint(count);
    }

    @Override
    public Long read(ByteReader in) {
        return readPositive(in);
    }
}
