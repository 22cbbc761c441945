package dev.orrery.protocol.catalog;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.EnumCodes;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.services.map.ReplicatedMap;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.trust.Fingerprint;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One write to a map of the {@link Catalog}. Under an authority it carries a proof of who made it, unless its map is
 * open.
 */
public abstract sealed class Entry implements ReplicatedMap.Write
        permits Definition, Format1.Cutoff, Item, KeyChange, Revocation, Removal, UnknownEntry {
    public static final String PURPOSE = "catalog";

    /** The first four have a {@link Format1.Origin} before their body. From {@link #ITEM} on, the body begins with its map. */
    enum Kind {
        FORMAT_1_DEFINITION(0),
        FORMAT_1_CUTOFF(1),
        KEY_CHANGE(2),
        REVOCATION(3),
        DEFINITION(4),
        KEY_IN_USE(5),
        ITEM(6),
        REMOVAL(7),
        SUMMARY(8);

        final int code;

        Kind(int code) {
            this.code = code;
        }
    }

    private static final EnumCodes<Kind> KINDS = EnumCodes.of(Kind.values(), kind -> kind.code);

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
        Entry entry = read(in).orElseThrow(
                        () -> new MalformedException("an entry is of a map or kind that this version does not know"));
        in.end();
        return entry;
    }

    /** Unsigned. */
    static Entry of(Kind kind, ByteWriter body) {
        return of(frame(kind.code, Format1.Origin.NONE, body.toByteArray()), new byte[0]);
    }

    private static Entry of(ByteWriter content, byte[] proof) {
        return decode(content.bytes(proof).toByteArray());
    }

    void write(ByteWriter out) {
        out.raw(source.content).bytes(source.proof);
    }

    /** Empty for an entry of a later version's map, or of its kind in an open map. Fields that a later version has added to a body are kept, but not read. */
    static Optional<Entry> read(ByteReader in) {
        int code = in.upTo(Integer.MAX_VALUE);
        Format1.Origin origin = hasOrigin(code) ? Format1.Origin.read(in) : Format1.Origin.NONE;
        byte[] body = in.bytes();
        Source source = new Source(frame(code, origin, body).toByteArray(), in.bytes());
        Kind kind = KINDS.find(code);
        MapName map = code < Kind.ITEM.code
                ? MapName.CLUSTER
                : MapName.CODES.find(new ByteReader(body).upTo(Integer.MAX_VALUE));
        if (map == null || (kind == null && map.isOpen())) {
            return Optional.empty();
        }
        Entry entry = kind == null
                ? UnknownEntry.read(new ByteReader(body), source)
                : read(kind, new ByteReader(body), origin, source);
        if (entry.map.isOpen() && entry.isSigned()) {
            throw new MalformedException("a write to an open map has a signature");
        }
        return Optional.of(entry);
    }

    private static Entry read(Kind kind, ByteReader body, Format1.Origin origin, Source source) {
        return switch (kind) {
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
    }

    static ByteWriter frame(int kind, Format1.Origin origin, byte[] body) {
        ByteWriter out = new ByteWriter().varint(kind);
        return (hasOrigin(kind) ? origin.write(out) : out).bytes(body);
    }

    private static boolean hasOrigin(int kind) {
        return kind <= Kind.REVOCATION.code;
    }
}
