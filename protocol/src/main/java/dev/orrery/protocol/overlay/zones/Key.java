package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.EnumCodes;
import dev.orrery.base.Hashes;
import dev.orrery.base.Names;
import java.util.Comparator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The hosts that a row stands for. Keys are the nodes of one tree, in which a zone's children lie under the hex digits
 * of their names' hashes, so of any two keys either one covers the other or they share no host.
 */
final class Key {
    /** A hash has 16 hex digits; the last is never used, so that a zone's depths stay below its children's. */
    static final int MAX_DIGITS = 15;

    private static final EnumCodes<Kind> KINDS =
            new EnumCodes<>(Map.of(0, Kind.RANGE, 1, Kind.LOST, 2, Kind.ZONE, 3, Kind.HOST));

    static final Key ROOT = new Key(Kind.ZONE, Names.ROOT, 0, 0);

    /** The order of rows in a table, and so of states in a merge. A range comes before the children in it. */
    static final Comparator<Key> ORDER = (a, b) -> {
        if (a.position != b.position) {
            return Long.compareUnsigned(a.position, b.position);
        }
        return a.kind != b.kind ? a.kind.compareTo(b.kind) : a.path.compareTo(b.path);
    };

    private static final int DIGIT_BITS = 4;

    enum Kind {
        /** The children of the zone {@code path} whose hashes begin with some digits: a hidden subzone. */
        RANGE,
        /** Failed hosts of a zone or range that have no rows, because every host that held those failed too. */
        LOST,
        ZONE,
        HOST
    }

    final Kind kind;
    final String path;
    final int digits;
    final long id;

    /** How far down the tree it is: 16 for each part of its path, and one for each digit. */
    final int depth;

    /** The hash of a child's name; or a range's digits, followed by zeros. */
    private final long position;

    private Key(Kind kind, String path, int digits, long prefix) {
        this.kind = kind;
        this.path = path;
        this.digits = digits;
        this.position = isNamed() ? Hashes.of(path.substring(path.lastIndexOf('/') + 1)) : leading(prefix, digits);
        this.id = Hashes.of(Hashes.of(Hashes.of(path), position), KINDS.code(kind) << Byte.SIZE | digits);
        int parts = 0;
        for (int i = 0; i < path.length() - 1; i++) {
            parts += path.charAt(i) == '/' ? 1 : 0;
        }
        this.depth = parts * (MAX_DIGITS + 1) + digits;
    }

    static Key host(String name) {
        return new Key(Kind.HOST, name, 0, 0);
    }

    static Key zone(String name) {
        return name.equals(Names.ROOT) ? ROOT : new Key(Kind.ZONE, name, 0, 0);
    }

    /** The range, one digit narrower than this zone or range, that holds one of its children. */
    Key rangeOf(Key child) {
        return new Key(Kind.RANGE, path, digits + 1, child.position);
    }

    /** The child of this zone or range that a host is, or lies in. */
    Key childToward(String host) {
        int end = host.indexOf('/', path.length() + 1);
        return end < 0 ? host(host) : zone(host.substring(0, end));
    }

    /** The key under which {@link LostHosts} counts this zone's or range's. */
    Key lost() {
        return new Key(Kind.LOST, path, digits, position);
    }

    boolean isNamed() {
        return kind == Kind.HOST || kind == Kind.ZONE;
    }

    /** How users are told of these hosts. */
    String label() {
        return isNamed() ? path : someOf();
    }

    /** How users are told of only some of them. */
    String someOf() {
        return kind == Kind.HOST ? path : Names.child(path, "*");
    }

    boolean covers(Key other) {
        if (kind == Kind.HOST || kind == Kind.LOST) {
            return equals(other);
        }
        if (other.kind != Kind.HOST && other.path.equals(path)) {
            return other.digits >= digits && inRange(other.position);
        }
        boolean isChild = other.isNamed() && holdsDirectly(other) && Names.isBelow(other.path, path);
        return isChild ? inRange(other.position) : covers(other.path);
    }

    /** Whether the host, or anything else of that name, is among these. */
    boolean covers(String name) {
        if (kind == Kind.HOST || kind == Kind.LOST) {
            return kind == Kind.HOST && path.equals(name);
        }
        if (!Names.isBelow(name, path)) {
            return false;
        }
        if (digits == 0) {
            return true;
        }
        int start = path.length() == 1 ? 1 : path.length() + 1;
        int end = name.indexOf('/', start);
        return inRange(Hashes.of(name.substring(start, end < 0 ? name.length() : end)));
    }

    /** Whether a row with that key, which this zone or range covers, belongs in this one's own table. */
    boolean holdsDirectly(Key row) {
        return switch (row.kind) {
            case HOST, ZONE -> row.depth == depth - digits + MAX_DIGITS + 1;
            case RANGE -> row.depth == depth + 1;
            case LOST -> row.depth == depth;
        };
    }

    void write(ByteWriter out) {
        out.varint(KINDS.code(kind)).text(path);
        if (!isNamed()) {
            out.varint(digits).varint(Long.reverse(position));
        }
    }

    static Key read(ByteReader in) {
        Kind kind = KINDS.read(in);
        return switch (kind) {
            case HOST -> host(Names.readHost(in));
            case ZONE -> zone(Names.readZone(in));
            case RANGE, LOST -> new Key(kind, Names.readZone(in), in.upTo(MAX_DIGITS), Long.reverse(in.varint()));
        };
    }

    private boolean inRange(long hash) {
        return leading(hash, digits) == leading(position, digits);
    }

    private static long leading(long hash, int digits) {
        return hash & ~(-1L >>> (digits * DIGIT_BITS));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Key that && id == that.id && path.equals(that.path);
    }

    @Override
    public int hashCode() {
        return Long.hashCode(id);
    }

    @Override
    public String toString() {
        return isNamed() ? path : someOf() + String.format("%016x", position).substring(0, digits);
    }
}
