package dev.orrery.sql.plan;

import java.util.List;
import java.util.Set;

/**
 * What a query reads from a host, and what the numbers in its {@link WarningData} stand for.
 *
 * @param sites the expressions that can leave a value out
 * @param flags how many flags there are
 * @param width how many slots a row has
 * @param outer whether hosts are on the right of a LEFT JOIN
 */
record Layout(
        List<Column> columns,
        List<Star> stars,
        List<Kept> kept,
        List<Ranked> ranked,
        List<String> sites,
        int flags,
        int width,
        boolean outer) {
    static final int NO_FLAG = -1;

    /**
     * A column that the query names.
     *
     * @param required whether some use of the name can only mean the column
     * @param hasFlag set by a host that has the column
     * @param lacksFlag if the name is also an alias, set by a host that lacks the column
     * @param shadowed whether a joined table has the name too, so that no host may
     */
    record Column(
            String name, int slot, int position, boolean required, int hasFlag, int lacksFlag, boolean shadowed) {}

    /** A {@code *}, which a host evaluates to an object of its columns. */
    record Star(int slot, Set<String> excluded, int site) {}

    /** An attribute that is named in the rows that a subquery's {@code *} kept, in that column of its table. */
    record Kept(String name, int table, int column, int position, boolean shadowed) {}

    /**
     * An expression that is sorted or compared. To warn of mixed types, hosts where it is a number set a flag, and the
     * others are counted by type.
     */
    record Ranked(int site, int numberFlag) {}
}
