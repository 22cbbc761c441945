package dev.orrery.protocol.transport;

import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.trust.Fingerprint;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The 256-bit secret that a cluster's hosts share. */
public final class ClusterKey {
    static final int TAG_BYTES = 8;

    private static final int BYTES = 32;

    private final byte[] secret;
    private final long id;

    private ClusterKey(byte[] secret) {
        this.secret = secret;
        this.id = Fingerprint.of(new ByteWriter().text("orrery/key").raw(secret).toByteArray())
                .high();
    }

    /** Outside a simulation the generator must be a secure one. */
    public static ClusterKey generate(RandomGenerator random) {
        byte[] secret = new byte[BYTES];
        random.nextBytes(secret);
        return new ClusterKey(secret);
    }

    /**
     * Reads what {@link #encode} wrote. The error never repeats the text, which may be a real key with a slip in it.
     */
    public static ClusterKey parse(String text) {
        String trimmed = text.strip();
        if (!trimmed.matches("[A-Za-z0-9+/]{43}=?")) {
            throw new IllegalArgumentException(
                    "a cluster key is 32 bytes in base64 (44 characters); make one with `orrery keygen`");
        }
        return new ClusterKey(Base64.getDecoder().decode(trimmed));
    }

    public String encode() {
        return Base64.getEncoder().encodeToString(secret);
    }

    /** A fingerprint, which gives nothing away. */
    public long id() {
        return id;
    }

    /** An id as people see it. */
    public static String label(long id) {
        return HexFormat.of().toHexDigits(id);
    }

    public static boolean isLabel(String text) {
        return text.matches("[0-9a-fA-F]{16}");
    }

    /** Shows, with no curve arithmetic, that a welcome comes from a holder of this key and answers this hello. */
    byte[] tag(byte[] hello, byte[] welcome) {
        byte[] message = new ByteWriter()
                .text("orrery/welcome")
                .bytes(hello)
                .raw(welcome)
                .toByteArray();
        return Arrays.copyOf(Primitives.hmac(secret, message), TAG_BYTES);
    }

    byte[] secret() {
        return secret;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ClusterKey that && MessageDigest.isEqual(secret, that.secret);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(secret);
    }

    @Override
    public String toString() {
        return "ClusterKey[hidden]";
    }
}
