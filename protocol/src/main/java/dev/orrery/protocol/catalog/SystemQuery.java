package dev.orrery.protocol.catalog;

/**
 * The built-in standing queries. Services post notices (a key and a value) on hosts, apart from their attributes and
 * hidden from users' queries, and these queries group them by key. They are not among the catalog's entries, and a host
 * with no notice has no cell for them, so an unused one adds nothing to any packet.
 */
public enum SystemQuery {
    /** The least value posted under each key. */
    LEAST(0, "SELECT topic, min(notice) FROM hosts GROUP BY topic"),

    /** The keys alone, so that a second host that posts one changes little. */
    PRESENT(1, "SELECT DISTINCT topic, '' FROM hosts");

    private final long queryId;
    private final String sql;

    SystemQuery(long queryId, String sql) {
        this.queryId = queryId;
        this.sql = sql;
    }

    /** Whether the id is of one of these. A host with no cell for such a query has no notices, and is not missing. */
    public static boolean isSystem(long queryId) {
        return queryId == LEAST.queryId() || queryId == PRESENT.queryId();
    }

    public long queryId() {
        return queryId;
    }

    String sql() {
        return sql;
    }
}
