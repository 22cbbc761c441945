package dev.orrery.coordination.invariants;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Inputs;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.Format1;
import dev.orrery.protocol.services.SharedMap;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/**
 * Moves the invariants that format 1 kept among the ballots into the replicated map. They stay among the ballots too
 * until the map is stored, so a crash or a full disk loses none. Moving them twice changes nothing.
 */
public final class Format1Invariants {
    private static final long MAX_VERSION = 1L << 62;

    /** As many as format 1 kept. Its file can have many more, since it appended every change. */
    private static final int MAX_KEPT = 1024;

    private static final Comparator<Stored> OLDEST_FIRST =
            Comparator.comparingLong(Stored::version).thenComparing(Stored::sql);

    /** With no SQL it is a removal. */
    private record Stored(String name, long version, String sql) {
        boolean isRemoval() {
            return sql.isEmpty();
        }

        Entry migrated() {
            return Format1.invariant(name, version, sql.getBytes(UTF_8));
        }

        void write(ByteWriter out) {
            out.text(name).varint(version).text(sql);
        }

        static Stored read(ByteReader in) {
            Stored stored = new Stored(in.text(), in.varint(), in.text());
            if (!Inputs.isName(stored.name)
                    || stored.version < 0
                    || stored.version > MAX_VERSION
                    || stored.sql.length() > InvariantRules.MAX_SQL_BYTES) {
                throw new MalformedException("an invariant is past its limits");
            }
            return stored;
        }
    }

    private final SharedMap map;
    /** The latest of each name. */
    private final Map<String, Stored> unmoved = new TreeMap<>();

    public Format1Invariants(SharedMap map) {
        this.map = map;
    }

    public void read(ByteReader in) {
        in.list(Stored::read).forEach(stored -> unmoved.merge(stored.name, stored, BinaryOperator.maxBy(OLDEST_FIRST)));
    }

    public static void skip(ByteReader in) {
        in.list(Stored::read);
    }

    /** Writes those that the map has yet to store. */
    public void write(ByteWriter out) {
        out.list(kept(), Stored::write);
    }

    /** Gives the map all that have been read. */
    public void migrate() {
        if (!unmoved.isEmpty()) {
            map.restore(() -> kept().stream().map(Stored::migrated).toList(), error -> {
                if (error == null) {
                    unmoved.clear();
                }
            });
        }
    }

    /** The invariants, and as many of the latest removals as there is room for. */
    private List<Stored> kept() {
        return unmoved.values().stream()
                .sorted(Comparator.comparing(Stored::isRemoval).thenComparing(OLDEST_FIRST.reversed()))
                .limit(MAX_KEPT)
                .toList();
    }
}
