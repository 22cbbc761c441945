package dev.orrery.sim.topology;

import static dev.orrery.sim.topology.TopologyTable.column;

import dev.orrery.sim.text.DelimitedText.Row;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a list of links: two nodes to a row, and perhaps a length. */
final class LinksReader {
    private static final String SOURCE = "(source|src|from)(node|host|station)?(id)?|(node|id|end)[1a]";
    private static final String TARGET = "(target|dst|dest|destination|to)(node|host|station)?(id)?|(node|id|end)[2b]";
    private static final String LENGTH = "(" + String.join("|", Graph.LENGTHS) + ")(k?m|ms)?";
    /** NetworkX ends a row with a dictionary of the link's attributes. */
    private static final Pattern DICTIONARY_LENGTH = Pattern.compile("'(?:" + LENGTH + ")': *(?<value>[^,}]+)");

    private LinksReader() {}

    static boolean isHeader(Row row) {
        return column(row, SOURCE) >= 0 && column(row, TARGET) >= 0;
    }

    static Topology read(TopologyTable table) {
        Row header = table.top(LinksReader::isHeader)
                .filter(row -> !namesNodes(row, table))
                .orElse(null);
        if (header == null && looksLikePositions(table)) {
            throw new TopologyException("the file looks like node positions: say with --radius how far a node reaches."
                    + " If it lists links, start it with the line: source target length");
        }
        TopologyBuilder builder = Topology.builder();
        int source = header == null ? 0 : column(header, SOURCE);
        int target = header == null ? 1 : column(header, TARGET);
        int length = header == null ? 2 : column(header, LENGTH);
        List<Row> rows = header == null ? withoutTitles(table.rows()) : table.below(header);
        UnaryOperator<String> ids = TopologyTable.ids(rows, source, target);
        for (Row row : rows) {
            if (row.cell(source).isEmpty() || row.cell(target).isEmpty()) {
                throw TopologyException.at(
                        row.line(),
                        "a link needs two nodes, but this line has only "
                                + TopologyException.quote(
                                        String.join(" ", row.cells()).strip()));
            }
            int columns = header == null ? 3 : header.cells().size();
            if (row.cells().size() > columns && !row.cell(2).startsWith("{")) {
                throw TopologyException.at(
                        row.line(),
                        "this line has " + row.cells().size() + " values where at most " + columns
                                + " are expected; name the columns in a header, such as: source target length");
            }
            builder.link(ids.apply(row.cell(source)), ids.apply(row.cell(target)), length(table, row, length));
        }
        return builder.build();
    }

    /** Whether a row such as "node1 node2" is a link, as it is if others have such names too. */
    private static boolean namesNodes(Row header, TopologyTable table) {
        String source = header.cell(column(header, SOURCE));
        String target = header.cell(column(header, TARGET));
        return table.below(header).stream()
                .anyMatch(row -> row.cells().contains(source) || row.cells().contains(target));
    }

    private static double length(TopologyTable table, Row row, int column) {
        if (row.cell(column).startsWith("{")) {
            Matcher found = DICTIONARY_LENGTH.matcher(String.join(" ", row.cells()));
            return found.find() ? Graph.length(found.group("value").split(" ", -1)[0], row.line()) : 1;
        }
        return row.cell(column).isEmpty() ? 1 : Graph.length(table.number(row, column), row.line());
    }

    /** Above links between numbered nodes, rows that start with no number can only be titles or a header. */
    private static List<Row> withoutTitles(List<Row> rows) {
        Predicate<String> integer = TopologyBuilder.INTEGER.asMatchPredicate();
        List<Row> rest = rows.stream()
                .dropWhile(row -> !integer.test(row.cell(0)) && !integer.test(row.cell(1)))
                .toList();
        int titles = rows.size() - rest.size();
        boolean numbered = rest.stream().allMatch(row -> integer.test(row.cell(0)) && integer.test(row.cell(1)));
        return numbered && titles <= 3 && rest.size() > titles ? rest : rows;
    }

    private static boolean looksLikePositions(TopologyTable table) {
        List<Row> rows = table.rows();
        boolean fractions = rows.stream().anyMatch(row -> row.cell(1).matches("-?[0-9]+[.,][0-9]+"));
        // A link between nodes called x and y is no header: numbers follow a header.
        boolean numbers =
                rows.get(rows.size() - 1).cells().stream().anyMatch(cell -> Graph.isNumber(cell.replace(',', '.')));
        return (numbers
                        && table.top(PositionsReader::isHeader)
                                .filter(row -> row.cells().stream().noneMatch(Graph::isNumber))
                                .isPresent())
                || (fractions
                        && rows.stream().map(row -> row.cell(0)).distinct().count() == rows.size());
    }
}
