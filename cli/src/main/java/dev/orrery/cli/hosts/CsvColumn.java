package dev.orrery.cli.hosts;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.sim.text.DelimitedText.Row;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Converts one column's cells to values. The whole column is needed to tell a decimal comma from a thousands mark. */
record CsvColumn(String name, int index, List<Row> rows) {
    /** Digits with any grouping, decimal mark, sign or unit sign that a spreadsheet displays. */
    private static final Pattern NUMBER_LIKE =
            Pattern.compile("[-+\u2212(]?\\p{Sc}?\\h?-?\\d[\\d.,'\\h]*+(?:[eE][-+]?\\d+)?\\h?[%\\p{Sc})]?");

    private static final Pattern DECIMAL_COMMA = Pattern.compile("-?(?:0|[1-9]\\d*),\\d+(?:[eE][-+]?\\d+)?");
    private static final Pattern MAYBE_THOUSANDS = Pattern.compile("-?[1-9]\\d{0,2},\\d{3}");
    /** Versions, addresses and codes with leading zeros, which are text in every locale. */
    private static final Pattern PLAIN = Pattern.compile("-?[\\d.]+(?:[eE][-+]?\\d+)?");

    private static final Pattern MAYBE_THOUSANDS_POINT = Pattern.compile("-?[1-9]\\d{0,2}\\.\\d{3}");

    /** Spreadsheets separate with semicolons where the comma is the decimal mark. */
    static boolean mayUseDecimalCommas(char separator, List<Row> rows) {
        return separator == ';'
                || (separator != ','
                        && rows.stream()
                                .flatMap(row -> row.cells().stream())
                                .anyMatch(DECIMAL_COMMA.asMatchPredicate()));
    }

    List<Value> values(boolean commaLocale, Consumer<String> notes) {
        boolean numeric = !name.equals("name")
                && first(cell -> !NUMBER_LIKE.matcher(cell).matches()).isEmpty();
        boolean decimalComma = numeric && commaLocale && hasDecimalCommas();
        List<Value> values = rows.stream()
                .map(row -> row.cell(index))
                .map(cell -> value(decimalComma ? cell.replace(',', '.') : cell))
                .toList();
        if (numeric && !decimalComma) {
            first(PLAIN.asMatchPredicate().negate())
                    .ifPresent(row -> notes.accept("line " + row.line() + ": '" + row.cell(index) + "' in the column "
                            + name + " is text; for a number, write it plainly, as in 1234.5"));
        }
        return values;
    }

    private boolean hasDecimalCommas() {
        Optional<Row> comma = first(DECIMAL_COMMA.asMatchPredicate());
        if (comma.isEmpty()) {
            Optional<Row> point = first(MAYBE_THOUSANDS_POINT.asMatchPredicate());
            Predicate<String> hasPoint = cell -> cell.contains(".");
            if (point.isPresent()
                    && first(hasPoint.and(
                                    MAYBE_THOUSANDS_POINT.asMatchPredicate().negate()))
                            .isEmpty()) {
                throw unclear(point.get());
            }
            return false;
        }
        boolean certain = first(DECIMAL_COMMA
                        .asMatchPredicate()
                        .and(MAYBE_THOUSANDS.asMatchPredicate().negate()))
                .isPresent();
        Optional<Row> other = first(cell -> !DECIMAL_COMMA.matcher(cell).matches() && !cell.matches("-?\\d+"));
        if (certain && other.isEmpty()) {
            return true;
        }
        throw unclear(other.filter(found -> certain).orElse(comma.get()));
    }

    private OrreryException unclear(Row row) {
        return HostsFile.fault(
                row.line(),
                "in the column " + name + ", it is unclear which marks in '" + row.cell(index)
                        + "' are decimal: save it without thousands marks, with commas between cells and points in numbers");
    }

    private Optional<Row> first(Predicate<String> test) {
        return rows.stream()
                .filter(row -> !row.cell(index).isEmpty() && test.test(row.cell(index)))
                .findFirst();
    }

    private Value value(String cell) {
        if (cell.isEmpty()) {
            return Value.NULL;
        }
        if (name.equals("name")) {
            return Value.of(cell);
        }
        // Spreadsheets save booleans in capitals.
        boolean isBoolean = cell.equalsIgnoreCase("true") || cell.equalsIgnoreCase("false");
        return Value.parse(isBoolean ? cell.toLowerCase(Locale.ROOT) : cell);
    }
}
