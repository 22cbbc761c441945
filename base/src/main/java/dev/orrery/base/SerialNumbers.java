package dev.orrery.base;

/**
 * Counts that go round, as in RFC 1982. Honest hosts never get far. But were there a greatest count, a faulty host could
 * state it, and nobody could step past it even when that host had gone.
 */
public final class SerialNumbers {
    public static final long MAX = (1L << 62) - 1;

    private SerialNumbers() {}

    public static long next(long count) {
        return (count + 1) & MAX;
    }

    /** Of two counts, the later is the one that is less than half way round from the other. */
    public static int compare(long one, long other) {
        return Math.abs(one - other) <= MAX / 2 ? Long.compare(one, other) : Long.compare(other, one);
    }

    public static long read(ByteReader in) {
        long count = in.varint();
        if (count < 0 || count > MAX) {
            throw new MalformedException("a serial number is out of range");
        }
        return count;
    }
}
