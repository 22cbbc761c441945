package dev.orrery.sql.plan;

/**
 * One SELECT of a query, whose result is a table.
 *
 * @param number the number of its result table. It reads only tables with lower numbers
 * @param pass the pass in which hosts lift it, from 1, or 0 if it reads only other tables
 * @param ready the pass after which its table can be worked out; 0 if it is a constant
 */
record Block(int number, Plan plan, States states, Use use, int pass, int ready, int start, int end) {
    /** How the query uses the block's rows. */
    enum Use {
        TABLE(Long.MAX_VALUE),
        /** The groups, and as a fallback a group of no rows. */
        GROUPS_OR_EMPTY(Long.MAX_VALUE),
        /** A scalar subquery. A second row is kept only so that it can be reported as an error. */
        ONE_ROW(2),
        ANY_ROW(1);

        final long maxRows;

        Use(long maxRows) {
            this.maxRows = maxRows;
        }
    }

    boolean readsHosts() {
        return pass > 0;
    }
}
