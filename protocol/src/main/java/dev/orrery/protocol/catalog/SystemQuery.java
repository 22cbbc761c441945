package dev.orrery.protocol.catalog;

/**
 * The built-in standing queries. Each groups by key the notices that hosts post, which are no attributes and which no
 * user's query sees. They are in no catalog's entries or hash, and hosts with no notice have no cell for them, so an
 * unused board adds nothing to any packet. The order is part of the wire format.
 */
public enum SystemQuery {
    /** The least value posted under each key. */
    LEAST("SELECT topic, min(notice) FROM hosts GROUP BY topic"),

    /** The keys alone, so that a second host that posts one changes little. */
    PRESENT("SELECT DISTINCT topic, '' FROM hosts");

    private final String sql;

    SystemQuery(String sql) {
        this.sql = sql;
    }

    /** Whether a part with no cell for this query has nothing to say, rather than being missing. */
    public static boolean isBoard(long queryId) {
        return queryId == LEAST.queryId() || queryId == PRESENT.queryId();
    }

    public long queryId() {
        return ordinal();
    }

    String sql() {
        return sql;
    }
}
