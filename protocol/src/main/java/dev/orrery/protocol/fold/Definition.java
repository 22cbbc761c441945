package dev.orrery.protocol.fold;

import dev.orrery.protocol.Names;
import dev.orrery.protocol.support.Hashes;
import dev.orrery.sql.Limits;
import dev.orrery.sql.SqlException;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.plan.Query;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** A standing query's entry in the catalog: its SQL, or its removal. */
public final class Definition extends Entry {
    /** The oldest first. */
    static final Comparator<Definition> ORDER = Comparator.comparingLong(Definition::stamp)
            .thenComparingLong(Definition::issuer)
            .thenComparingLong(Definition::id);

    private final String sql;
    private final long queryId;
    private volatile @Nullable Query query;

    private Definition(String name, String sql, Origin origin, long queryId) {
        super(Kind.DEFINITION, name, new ByteWriter().text(name).text(sql), origin);
        this.sql = sql;
        this.queryId = queryId;
    }

    private Definition(String name, String sql, Origin origin) {
        this(name, sql, origin, Hashes.of(sql));
    }

    public static Definition of(String name, Query query, long stamp, long issuer) {
        Definition definition = new Definition(name, query.sql(), new Origin(stamp, issuer));
        definition.query = query;
        return definition;
    }

    static Definition of(Board board) {
        return new Definition(board.name(), board.sql(), new Origin(0, 0), board.queryId());
    }

    public static Definition removal(String name, long stamp, long issuer) {
        return new Definition(name, "", new Origin(stamp, issuer));
    }

    public String sql() {
        return sql;
    }

    public boolean isRemoval() {
        return sql.isEmpty();
    }

    /** Names the SQL, so that a state is never read by any query but the one that made it. */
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

    static Definition read(ByteReader in, Origin origin) {
        return new Definition(Names.readQuery(in), in.text(), origin);
    }
}
