package dev.orrery.protocol.catalog;

import dev.orrery.api.SqlException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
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

    private final String sql;
    private final long queryId;
    private volatile @Nullable Query query;

    private Definition(String name, String sql, Version version, Source source, long queryId) {
        super(MapName.CLUSTER, name, version, source);
        this.sql = sql;
        this.queryId = queryId;
    }

    Definition(String name, String sql, Version version, Source source) {
        this(name, sql, version, source, Hashes.of(sql));
    }

    public static Definition of(String name, Query query, Version version) {
        Definition definition = (Definition)
                of(Kind.DEFINITION, version.write(new ByteWriter().text(name).text(query.sql())));
        definition.query = query;
        return definition;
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

    /** Throws {@link SqlException} if a host of another release installed SQL that this one cannot run. */
    public Query query() {
        Query compiled = query;
        if (compiled == null) {
            compiled = Query.compile(sql, Limits.STANDING);
            query = compiled;
        }
        return compiled;
    }

    static Definition read(ByteReader in, Source source) {
        return new Definition(Names.readQuery(in), in.text(), Version.read(Version.Kind.PUT, in), source);
    }
}
