package dev.orrery.protocol.catalog;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Names;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** A standing query's entry in the catalog. */
public final class Definition extends Entry {
    /** The oldest first. */
    static final Comparator<Definition> ORDER = Comparator.<Definition>comparingLong(
                    definition -> definition.version().stamp())
            .thenComparingLong(Definition::id);

    private record Compiled(Query query, long bytes) {}

    private final String sql;
    private final long queryId;
    /** Simulated hosts that share this entry share its compiled form too. */
    private volatile @Nullable Compiled compiled;

    private Definition(String name, String sql, Version version, Source source, long queryId) {
        super(MapName.CLUSTER, name, version, source);
        this.sql = sql;
        this.queryId = queryId;
    }

    Definition(String name, String sql, Version version, Source source) {
        this(name, sql, version, source, Hashes.of(sql));
    }

    public static Definition of(String name, Query query, Version version) {
        return (Definition)
                of(Kind.DEFINITION, version.write(new ByteWriter().text(name).text(query.sql())));
    }

    static Definition of(SystemQuery systemQuery) {
        Source source = new Source(new ByteWriter().text(systemQuery.name()).toByteArray(), new byte[0]);
        return new Definition(
                systemQuery.name(), systemQuery.sql(), Version.permanent(0), source, systemQuery.queryId());
    }

    public String sql() {
        return sql;
    }

    @Override
    public boolean agreesWith(Entry other) {
        return other instanceof Definition that && sql.equals(that.sql);
    }

    /** A hash of the SQL, so that a state is never read by any query but the one that made it. */
    public long queryId() {
        return queryId;
    }

    /** For a {@link SystemQuery}. A user's query may be large, and comes from {@link CompiledQueries}. */
    public Query query() {
        Compiled known = compiled;
        if (known == null) {
            known = new Compiled(Query.compile(sql, Limits.STANDING), 0);
            compiled = known;
        }
        return known.query;
    }

    /** @param constants an empty reservation, which grows by the query's size */
    Query compile(StandingMemory memory, Reservation constants) {
        Compiled known = compiled;
        if (known == null) {
            Query query = memory.compute(constants, () -> Query.compile(sql, Limits.STANDING));
            known = new Compiled(query, constants.bytes());
            compiled = known;
        }
        memory.keep(constants, known.bytes);
        return known.query;
    }

    static Definition read(ByteReader in, Source source) {
        return new Definition(Names.readQuery(in), in.text(), Version.read(Version.Kind.PUT, in), source);
    }
}
