package dev.orrery.base;

import com.dynatrace.hash4j.hashing.Hashing;

/** The 64-bit hash that every host must compute alike. It is part of the wire format, and is not cryptographic. */
public final class Hashes {
    private Hashes() {}

    public static long of(String text) {
        return Hashing.komihash5_0().hashCharsToLong(text);
    }

    public static long of(byte[] bytes) {
        return Hashing.komihash5_0().hashBytesToLong(bytes);
    }

    public static long of(long first, long second) {
        return Hashing.komihash5_0().hashLongLongToLong(first, second);
    }
}
