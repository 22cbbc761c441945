package dev.orrery.protocol.fold;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.List;
import java.util.Set;

/**
 * Stands for every definition up to its stamp: of those, the ones that it lists hold, and all others are gone. So old
 * removals can be dropped, and yet a host that was cut off cannot bring a query back.
 */
public final class Floor extends Entry {
    static final String NAME = ":floor";

    private final Set<Long> survivors;

    private Floor(List<Long> survivors, Origin origin) {
        super(Kind.FLOOR, NAME, new ByteWriter().list(survivors, (id, out) -> out.fixed64(id)), origin);
        this.survivors = Set.copyOf(survivors);
    }

    static Floor at(long stamp, List<Definition> queries, long issuer) {
        List<Long> survivors = queries.stream()
                .filter(query -> query.stamp() <= stamp)
                .map(Definition::id)
                .toList();
        return new Floor(survivors, new Origin(stamp, issuer));
    }

    boolean buries(Entry entry) {
        return entry instanceof Definition && entry.stamp() <= stamp() && !survivors.contains(entry.id());
    }

    static Floor read(ByteReader in, Origin origin) {
        return new Floor(in.list(ByteReader::fixed64), origin);
    }
}
