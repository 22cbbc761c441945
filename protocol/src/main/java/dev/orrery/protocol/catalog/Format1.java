package dev.orrery.protocol.catalog;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.protocol.services.map.Dot;
import dev.orrery.protocol.services.map.DotSet;
import dev.orrery.protocol.services.map.Version;
import java.util.Set;

/**
 * Gives a {@link Version} to each entry of format 1, in which the latest entry for a name won. The name serves as the
 * dot's run, the entry's place in time as its counter, and the entry replaces all lower counters. The result depends
 * only on the entry, so hosts can migrate separately. The entry's bytes do not change, so its signature still holds.
 */
public final class Format1 {
    private static final long MAX_STAMP = 1L << 61;
    private static final int ISSUER_BITS = 24;

    /** When an entry was made, and by which run. Of two with one stamp, that of the greater issuer was the later. */
    record Origin(long stamp, long issuer) {
        static final Origin NONE = new Origin(0, 0);

        /** A counter in the same order as the origins, except that stamps too large for an honest host may tie. */
        long place() {
            long tie = (issuer ^ Long.MIN_VALUE) >>> (Long.SIZE - ISSUER_BITS);
            if (stamp == MAX_STAMP) {
                return Dot.MAX_COUNTER - (1L << ISSUER_BITS) + tie;
            }
            return stamp < 1L << (60 - ISSUER_BITS) ? stamp << ISSUER_BITS | tie : (1L << 60) + stamp;
        }

        ByteWriter write(ByteWriter out) {
            return out.varint(stamp).fixed64(issuer);
        }

        static Origin read(ByteReader in) {
            long stamp = in.varint();
            if (stamp < 0 || stamp > MAX_STAMP) {
                throw new MalformedException("a stamp is out of range");
            }
            return new Origin(stamp, in.fixed64());
        }
    }

    /**
     * What format 1 kept in place of old removals: of its queries up to a stamp, only those listed hold. None is made
     * any more, and it has no bearing on later writes. It is kept for hosts that have yet to return with a format 1
     * disk.
     */
    static final class Cutoff extends Entry {
        static final String NAME = ":cutoff";

        private final Set<Long> survivors;

        Cutoff(ByteReader in, Origin origin, Source source) {
            super(MapName.CLUSTER, NAME, Version.permanent(origin.stamp), source);
            this.survivors = Set.copyOf(in.list(ByteReader::fixed64));
        }

        boolean excludes(Entry entry) {
            return entry instanceof Definition
                    && entry.statement()[0] == Kind.FORMAT_1_DEFINITION.code
                    && entry.version().stamp() <= version().stamp()
                    && !survivors.contains(Hashes.of(entry.statement()));
        }
    }

    private Format1() {}

    /** An invariant, or with no value its removal. Of the two with one stamp, the invariant was the later. */
    public static Entry invariant(String name, long stamp, byte[] value) {
        boolean removal = value.length == 0;
        long place = 2 * Math.min(stamp, MAX_STAMP - 1) + (removal ? 0 : 1);
        return removal
                ? Removal.of(MapName.INVARIANTS, name, removal(name, stamp, place))
                : Item.of(MapName.INVARIANTS, name, value, put(name, stamp, place));
    }

    /** With no SQL it is a removal. */
    static Entry readDefinition(ByteReader in, Origin origin, Entry.Source source) {
        String name = Names.readQuery(in);
        String sql = in.text();
        return sql.isEmpty()
                ? new Removal(MapName.CLUSTER, name, removal(name, origin.stamp, origin.place()), source)
                : new Definition(name, sql, put(name, origin), source);
    }

    static Version put(String name, Origin origin) {
        return put(name, origin.stamp, origin.place());
    }

    private static Version put(String name, long stamp, long place) {
        long run = Hashes.of(name);
        return new Version(Version.Kind.PUT, new Dot(run, place), stamp, DotSet.range(run, 0, place - 1));
    }

    private static Version removal(String name, long stamp, long place) {
        return Version.removal(stamp, DotSet.range(Hashes.of(name), 0, place));
    }
}
