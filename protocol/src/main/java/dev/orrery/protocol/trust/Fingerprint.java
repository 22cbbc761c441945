package dev.orrery.protocol.trust;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** The first half of a SHA-256 hash: an id for some bytes, for which nobody can find other bytes. */
public record Fingerprint(long high, long low) {
    public static Fingerprint of(byte[] bytes) {
        try {
            return read(new ByteReader(MessageDigest.getInstance("SHA-256").digest(bytes)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("this JDK cannot do SHA-256", e);
        }
    }

    public void write(ByteWriter out) {
        out.fixed64(high).fixed64(low);
    }

    public static Fingerprint read(ByteReader in) {
        return new Fingerprint(in.fixed64(), in.fixed64());
    }

    /** Throws {@link IllegalArgumentException} for anything but what {@link #toString} gives. */
    public static Fingerprint parse(String text) {
        if (!text.matches("[0-9a-f]{32}")) {
            throw new IllegalArgumentException("a fingerprint is 32 hex digits");
        }
        return new Fingerprint(HexFormat.fromHexDigitsToLong(text, 0, 16), HexFormat.fromHexDigitsToLong(text, 16, 32));
    }

    @Override
    public String toString() {
        return HexFormat.of().toHexDigits(high) + HexFormat.of().toHexDigits(low);
    }
}
