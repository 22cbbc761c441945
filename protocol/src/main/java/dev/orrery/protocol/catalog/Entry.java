package dev.orrery.protocol.catalog;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.services.map.ReplicatedMap;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.trust.Fingerprint;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One write to a map of the {@link Catalog}. Under an authority it carries a proof of who made it, unless its map is
 * open.
 */
public abstract sealed class Entry implements ReplicatedMap.Write
        permits Definition, Format1.Cutoff, Item, KeyChange, Revocation, Removal {
    public static final String PURPOSE = "catalog";

    /** The order is part of the format. The first four have a {@link Format1.Origin} before their body. */
    enum Kind {
        FORMAT_1_DEFINITION,
        FORMAT_1_CUTOFF,
        KEY_CHANGE,
        REVOCATION,
        DEFINITION,
        KEY_IN_USE,
        ITEM,
        REMOVAL,
        SUMMARY
    }

    private static final List<Kind> KINDS = List.of(Kind.values());

    /** An entry's bytes as its writer made them, and the signature over them. */
    record Source(byte[] content, byte[] proof) {}

    private final MapName map;
    private final String name;
    private final Version version;
    private final Source source;
    private final Fingerprint fingerprint;

    Entry(MapName map, String name, Version version, Source source) {
        this.map = map;
        this.name = name;
        this.version = version;
        this.source = source;
        this.fingerprint = Fingerprint.of(source.content);
    }

    public MapName map() {
        return map;
    }

    /** In the cluster's map, the names of other entries start with a colon, so they cannot clash with a query's. */
    @Override
    public String name() {
        return name;
    }

    @Override
    public Version version() {
        return version;
    }

    @Override
    public long id() {
        return fingerprint.high();
    }

    @Override
    public boolean isSigned() {
        return source.proof.length > 0;
    }

    @Override
    public int sizeBytes() {
        return source.content.length + source.proof.length;
    }

    /** Whether the two would give their name the same value. */
    public boolean agreesWith(Entry other) {
        return id() == other.id();
    }

    public Fingerprint fingerprint() {
        return fingerprint;
    }

    /** What is signed. It must not be changed. */
    public byte[] statement() {
        return source.content;
    }

    /** Empty if the entry is not signed. It must not be changed. */
    public byte[] proof() {
        return source.proof;
    }

    /** The same entry with a proof. */
    public Entry proved(byte[] proof) {
        return Arrays.equals(proof, source.proof) ? this : of(new ByteWriter().raw(source.content), proof);
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof Entry that && hash() == that.hash();
    }

    @Override
    public final int hashCode() {
        return Long.hashCode(hash());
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

    /** Unsigned. */
    static Entry of(Kind kind, ByteWriter body) {
        return of(frame(kind, Format1.Origin.NONE, body.toByteArray()), new byte[0]);
    }

    private static Entry of(ByteWriter content, byte[] proof) {
        return decode(content.bytes(proof).toByteArray());
    }

    void write(ByteWriter out) {
        out.raw(source.content).bytes(source.proof);
    }

    static Entry read(ByteReader in) {
        Kind kind = in.oneOf(KINDS);
        Format1.Origin origin = hasOrigin(kind) ? Format1.Origin.read(in) : Format1.Origin.NONE;
        byte[] content = in.bytes();
        Source source = new Source(frame(kind, origin, content).toByteArray(), in.bytes());
        ByteReader body = new ByteReader(content);
        Entry entry = switch (kind) {
            case FORMAT_1_DEFINITION -> Format1.readDefinition(body, origin, source);
            case FORMAT_1_CUTOFF -> new Format1.Cutoff(body, origin, source);
            case KEY_CHANGE -> KeyChange.read(body, origin, source);
            case REVOCATION -> Revocation.read(body, origin, source);
            case DEFINITION -> Definition.read(body, source);
            case KEY_IN_USE -> KeyChange.readUse(body, source);
            case ITEM -> Item.read(body, source);
            case REMOVAL -> Removal.readRemoval(body, source);
            case SUMMARY -> Removal.readSummary(body, source);
        };
        body.end();
        if (entry.map.isOpen() && entry.isSigned()) {
            throw new MalformedException("a write to an open map has a signature");
        }
        return entry;
    }

    static ByteWriter frame(Kind kind, Format1.Origin origin, byte[] body) {
        ByteWriter out = new ByteWriter().varint(kind.ordinal());
        return (hasOrigin(kind) ? origin.write(out) : out).bytes(body);
    }

    private static boolean hasOrigin(Kind kind) {
        return kind.compareTo(Kind.REVOCATION) <= 0;
    }
}
