package dev.orrery.cli.hosts;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.cli.hosts.CsvRows.Line;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Types one column's cells. It takes the whole column to tell a decimal comma from any other comma. */
record CsvColumn(String name, int index, List<Line> lines) {
    /** Digits with any grouping, decimal mark, sign or unit sign that a spreadsheet displays. */
    private static final Pattern NUMBER_LIKE =
            Pattern.compile("[-+\u2212(]?\\p{Sc}?\\h?-?\\d[\\d.,'\\h]*+(?:[eE][-+]?\\d+)?\\h?[%\\p{Sc})]?");

    private static final Pattern DECIMAL_COMMA = Pattern.compile("-?(?:0|[1-9]\\d*),\\d+(?:[eE][-+]?\\d+)?");
    private static final Pattern MAYBE_THOUSANDS = Pattern.compile("-?[1-9]\\d{0,2},\\d{3}");
    /** Versions, addresses and codes with leading zeros, which are text in every locale. */
    private static final Pattern PLAIN = Pattern.compile("-?[\\d.]+(?:[eE][-+]?\\d+)?");

    private static final Pattern MAYBE_THOUSANDS_POINT = Pattern.compile("-?[1-9]\\d{0,2}\\.\\d{3}");
    /** Only a spreadsheet groups digits with no-break spaces. */
    private static final Pattern SPACE_GROUPED =
            Pattern.compile("-?[1-9]\\d{0,2}(?:[\u00A0\u202F]\\d{3}){1,6}(?:[.,]\\d+)?");

    static String ungroup(String cell) {
        return SPACE_GROUPED.matcher(cell).matches() ? cell.replaceAll("\\h", "") : cell;
    }

    /** Spreadsheets separate with semicolons where the comma is the decimal mark. */
    static boolean mayUseDecimalCommas(char separator, List<Line> lines) {
        return separator == ';'
                || (separator != ','
                        && lines.stream()
                                .flatMap(line -> line.cells().stream())
                                .anyMatch(DECIMAL_COMMA.asMatchPredicate()));
    }

    List<Value> values(boolean commaLocale, Consumer<String> notes) {
        boolean numeric = !name.equals("name")
                && first(cell -> !NUMBER_LIKE.matcher(cell).matches()).isEmpty();
        boolean decimalComma = numeric && commaLocale && hasDecimalCommas();
        List<Value> values = lines.stream()
                .map(line -> line.cell(index))
                .map(cell -> value(decimalComma ? cell.replace(',', '.') : cell))
                .toList();
        if (numeric && !decimalComma) {
            first(PLAIN.asMatchPredicate().negate())
                    .ifPresent(line -> notes.accept("line " + line.number() + ": '" + line.cell(index)
                            + "' in the column " + name + " is text; for a number, write it plainly, as in 1234.5"));
        }
        return values;
    }

    private boolean hasDecimalCommas() {
        Optional<Line> comma = first(DECIMAL_COMMA.asMatchPredicate());
        if (comma.isEmpty()) {
            Optional<Line> point = first(MAYBE_THOUSANDS_POINT.asMatchPredicate());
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
        Optional<Line> other = first(cell -> !DECIMAL_COMMA.matcher(cell).matches() && !cell.matches("-?\\d+"));
        if (certain && other.isEmpty()) {
            return true;
        }
        throw unclear(other.filter(found -> certain).orElse(comma.get()));
    }

    private OrreryException unclear(Line line) {
        return HostsFile.fault(
                line.number(),
                "in the column " + name + ", it is unclear which marks in '" + line.cell(index)
                        + "' are decimal: save it without thousands marks, with commas between cells and points in numbers");
    }

    private Optional<Line> first(Predicate<String> test) {
        return lines.stream()
                .filter(line -> !line.cell(index).isEmpty() && test.test(line.cell(index)))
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
