package dev.orrery.protocol.fold;

import dev.orrery.protocol.Names;
import dev.orrery.protocol.support.Hashes;
import dev.orrery.sql.Limits;
import dev.orrery.sql.Query;
import dev.orrery.sql.SqlException;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** A standing query's entry in the catalog: its SQL, or its removal. Of two for one name, the later wins. */
public final class Definition {
    /** By Lamport time, then issuer. The id parts entries that a fault gave the same of both. */
    static final Comparator<Definition> ORDER = Comparator.comparingLong(Definition::stamp)
            .thenComparingLong(definition -> definition.issuer)
            .thenComparingLong(Definition::id);

    private final String name;
    private final String sql;
    private final long stamp;
    private final long issuer;
    private final long queryId;
    private final long id;
    private volatile @Nullable Query query;

    private Definition(String name, String sql, long stamp, long issuer) {
        this(name, sql, stamp, issuer, Hashes.of(sql));
    }

    private Definition(String name, String sql, long stamp, long issuer, long queryId) {
        this.name = name;
        this.sql = sql;
        this.stamp = stamp;
        this.issuer = issuer;
        this.queryId = queryId;
        this.id = Hashes.of(Hashes.of(Hashes.of(name), queryId), Hashes.of(stamp, issuer));
    }

    public static Definition of(String name, Query query, long stamp, long issuer) {
        Definition definition = new Definition(name, query.sql(), stamp, issuer);
        definition.query = query;
        return definition;
    }

    static Definition of(Board board) {
        return new Definition(board.name(), board.sql(), 0, 0, board.queryId());
    }

    public static Definition removal(String name, long stamp, long issuer) {
        return new Definition(name, "", stamp, issuer);
    }

    public String name() {
        return name;
    }

    public String sql() {
        return sql;
    }

    public long stamp() {
        return stamp;
    }

    public boolean isRemoval() {
        return sql.isEmpty();
    }

    /** Names this entry. */
    public long id() {
        return id;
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

    void write(ByteWriter out) {
        out.text(name).text(sql).varint(stamp).fixed64(issuer);
    }

    static Definition read(ByteReader in) {
        return new Definition(Names.readQuery(in), in.text(), in.varint(), in.fixed64());
    }
}
