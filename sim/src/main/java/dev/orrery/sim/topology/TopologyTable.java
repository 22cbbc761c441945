package dev.orrery.sim.topology;

import dev.orrery.sim.text.DelimitedText;
import dev.orrery.sim.text.DelimitedText.Row;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A file of links or positions, with the means to find its header and to read its ids and numbers.
 *
 * @param commaColumns the columns in which some number has a decimal comma
 */
record TopologyTable(List<Row> rows, Set<Integer> commaColumns) {
    /** A header is looked for this far down, below any titles. */
    private static final int HEADER_ROWS = 10;

    private static final Pattern WHOLE = Pattern.compile("-?[0-9]+(\\.0+)?");
    private static final Pattern DECIMAL_COMMA = Pattern.compile("[-+\u2212]?[0-9]*,[0-9]*([eE].*)?");

    static TopologyTable parse(String text) {
        DelimitedText table = DelimitedText.read(text);
        if (table.rows().isEmpty()) {
            throw new TopologyException("the file has no nodes or links");
        }
        Set<Integer> commaColumns = table.rows().stream()
                .filter(row -> table.separator() != ',')
                .flatMap(row -> IntStream.range(0, row.cells().size())
                        .filter(column ->
                                DECIMAL_COMMA.matcher(row.cell(column)).matches())
                        .boxed())
                .collect(Collectors.toSet());
        return new TopologyTable(table.rows(), commaColumns);
    }

    /** The first column whose cell, in lower case and with only its letters and digits, matches the pattern; or -1. */
    static int column(Row header, String pattern) {
        return IntStream.range(0, header.cells().size())
                .filter(column -> header.cell(column)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^a-z0-9]", "")
                        .matches(pattern))
                .findFirst()
                .orElse(-1);
    }

    /** The first of the top rows that passes the test. */
    Optional<Row> top(Predicate<Row> test) {
        return rows.stream().limit(HEADER_ROWS).filter(test).findFirst();
    }

    /** The rows below a header, less any repeats of it. */
    List<Row> below(Row header) {
        return rows.stream()
                .filter(row -> row.line() > header.line() && !row.cells().equals(header.cells()))
                .toList();
    }

    /** Reads ids from these columns. Where all are whole numbers, a spreadsheet's 7.0 is 7. */
    static UnaryOperator<String> ids(List<Row> rows, int... columns) {
        boolean whole = rows.stream()
                .flatMap(row -> Arrays.stream(columns).mapToObj(row::cell))
                .allMatch(WHOLE.asMatchPredicate());
        return id -> whole && id.contains(".") ? id.substring(0, id.indexOf('.')) : id.replace('\u00A0', ' ');
    }

    /** A cell with any decimal comma made a point. */
    String number(Row row, int column) {
        String cell = row.cell(column).replace('\u2212', '-');
        boolean decimalComma = commaColumns.contains(column);
        if (cell.matches("[-+]?[1-9][0-9]{0,2},[0-9]{3}")) {
            throw TopologyException.at(
                    row.line(),
                    "the comma in " + cell + " could mark thousands or decimals; drop it, or write a point");
        }
        if (decimalComma && cell.matches("[-+]?[1-9][0-9]{0,2}\\.[0-9]{3}")) {
            throw TopologyException.at(
                    row.line(),
                    "the point in " + cell
                            + " could mark thousands or decimals, since its column has decimal commas; save it without thousands marks");
        }
        return decimalComma ? cell.replace(',', '.') : cell;
    }
}
