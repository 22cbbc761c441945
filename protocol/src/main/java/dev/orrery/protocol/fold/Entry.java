package dev.orrery.protocol.fold;

import dev.orrery.protocol.support.Hashes;
import dev.orrery.protocol.trust.Fingerprint;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One item of the {@link Catalog}. Of two with one name, the later wins. Under an authority each carries a proof of who
 * made it, and a signed copy takes the place of an unsigned one.
 */
public abstract sealed class Entry permits Definition, Floor, KeyChange, Revocation {
    public static final String PURPOSE = "catalog";

    /** Far below the largest number that the format holds, so that there is always a later one. */
    private static final long MAX_STAMP = 1L << 61;

    /** The order is part of the format. */
    enum Kind {
        DEFINITION,
        FLOOR,
        KEY_CHANGE,
        REVOCATION
    }

    /**
     * When an entry was made, and by whom.
     *
     * @param issuer the instance of the agent that made it
     */
    record Origin(long stamp, long issuer, byte[] proof) {
        Origin(long stamp, long issuer) {
            this(Math.min(stamp, MAX_STAMP), issuer, new byte[0]);
        }
    }

    private final String name;
    private final Origin origin;
    private final byte[] statement;
    private final long id;

    Entry(Kind kind, String name, ByteWriter body, Origin origin) {
        this.name = name;
        this.origin = origin;
        this.statement = new ByteWriter()
                .varint(kind.ordinal())
                .varint(origin.stamp)
                .fixed64(origin.issuer)
                .bytes(body.toByteArray())
                .toByteArray();
        this.id = Hashes.of(statement);
    }

    /** Only a query's is a valid name for a query. */
    public String name() {
        return name;
    }

    public long stamp() {
        return origin.stamp;
    }

    /** Names this entry among honest hosts. */
    public long id() {
        return id;
    }

    /** Tells a signed copy from an unsigned one as well. */
    public long version() {
        return isSigned() ? id + 1 : id;
    }

    public boolean isSigned() {
        return origin.proof.length > 0;
    }

    /** Names this entry even to a forger. */
    public Fingerprint fingerprint() {
        return Fingerprint.of(statement);
    }

    /** What is signed. It must not be changed. */
    public byte[] statement() {
        return statement;
    }

    /** Empty if the entry is not signed. It must not be changed. */
    public byte[] proof() {
        return origin.proof;
    }

    /** The same entry with a proof. */
    public Entry proved(byte[] proof) {
        return Arrays.equals(proof, origin.proof)
                ? this
                : decode(new ByteWriter().raw(statement).bytes(proof).toByteArray());
    }

    /** Whether this takes the place of another entry of its name: by stamp, then issuer. */
    boolean supersedes(Entry held) {
        if (origin.stamp != held.origin.stamp) {
            return origin.stamp > held.origin.stamp;
        }
        return origin.issuer != held.origin.issuer ? origin.issuer > held.origin.issuer : version() > held.version();
    }

    long issuer() {
        return origin.issuer;
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof Entry that && version() == that.version();
    }

    @Override
    public final int hashCode() {
        return Long.hashCode(version());
    }

    public byte[] encode() {
        ByteWriter out = new ByteWriter();
        write(out);
        return out.toByteArray();
    }

    public static Entry decode(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        Entry entry = read(in);
        in.end();
        return entry;
    }

    void write(ByteWriter out) {
        out.raw(statement).bytes(origin.proof);
    }

    static Entry read(ByteReader in) {
        Kind kind = in.oneOf(List.of(Kind.values()));
        long stamp = readStamp(in);
        long issuer = in.fixed64();
        ByteReader body = new ByteReader(in.bytes());
        Origin origin = new Origin(stamp, issuer, in.bytes());
        Entry entry = switch (kind) {
            case DEFINITION -> Definition.read(body, origin);
            case FLOOR -> Floor.read(body, origin);
            case KEY_CHANGE -> KeyChange.read(body, origin);
            case REVOCATION -> Revocation.read(body, origin);
        };
        body.end();
        return entry;
    }

    private static long readStamp(ByteReader in) {
        long stamp = in.varint();
        if (stamp < 0 || stamp > MAX_STAMP) {
            throw new MalformedException("a Lamport stamp is out of range");
        }
        return stamp;
    }
}
