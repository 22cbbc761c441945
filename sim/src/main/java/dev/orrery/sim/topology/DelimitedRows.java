package dev.orrery.sim.topology;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The rows of a file whose cells are set apart by tabs, semicolons, commas, bars or spaces, less blanks and comments. */
record DelimitedRows(List<Row> rows, boolean decimalComma) {
    /** A header is looked for this far down, below any titles. */
    private static final int HEADER_ROWS = 10;

    private static final Pattern WHOLE = Pattern.compile("-?[0-9]+(\\.0+)?");
    private static final Pattern SPACES = Pattern.compile("\\s+");
    private static final Pattern SPACED_NUMBERS =
            Pattern.compile("\\S*[^\\s,]\\s+[^\\s,]+\\s+-?[0-9]+,[0-9].*|[0-9]+\\s+-?[0-9]+,[0-9].*");

    record Row(long line, List<String> cells) {
        /** The cell, or an empty string where the row has none. */
        String cell(int column) {
            return column >= 0 && column < cells.size() ? cells.get(column) : "";
        }

        /** The first column whose cell, in lower case and with only its letters and digits, matches; or -1. */
        int column(String pattern) {
            return IntStream.range(0, cells.size())
                    .filter(column -> cells.get(column)
                            .toLowerCase(Locale.ROOT)
                            .replaceAll("[^a-z0-9]", "")
                            .matches(pattern))
                    .findFirst()
                    .orElse(-1);
        }
    }

    static DelimitedRows parse(String text) {
        // Comments become empty lines, so that the others keep their numbers.
        List<String> lines =
                text.lines().map(line -> isComment(line.strip()) ? "" : line).toList();
        char separator = separator(lines);
        List<Row> rows = new ArrayList<>();
        if (separator == ' ') {
            for (int i = 0; i < lines.size(); i++) {
                add(rows, i + 1L, SPACES.splitAsStream(lines.get(i).strip()).map(DelimitedRows::unquote));
            }
        } else {
            readSeparated(String.join("\n", lines), separator, rows);
        }
        if (rows.isEmpty()) {
            throw new TopologyException("the file has no nodes or links");
        }
        return new DelimitedRows(rows, separator != ',');
    }

    private static boolean isComment(String line) {
        return line.startsWith("#") || line.startsWith("%") || line.startsWith("//") || line.matches("\"?sep=.\"?");
    }

    private static String unquote(String cell) {
        return cell.length() > 1 && cell.startsWith("\"") && cell.endsWith("\"")
                ? cell.substring(1, cell.length() - 1)
                : cell;
    }

    /** The first separator that most lines have; a comma does not count inside braces, or as a decimal one among spaces. */
    private static char separator(List<String> lines) {
        List<String> sample = lines.stream()
                .map(String::strip)
                .filter(line -> !line.isEmpty())
                .limit(100)
                .toList();
        for (char separator : new char[] {'\t', ';', '|', ','}) {
            long having = sample.stream()
                    .filter(line -> line.split("\\{", -1)[0].indexOf(separator) >= 0)
                    .filter(line -> separator != ','
                            || line.length() > 200
                            || !SPACED_NUMBERS.matcher(line).matches())
                    .count();
            if (2 * having >= sample.size() && having > 0) {
                return separator;
            }
        }
        return ' ';
    }

    private static void readSeparated(String text, char separator, List<Row> rows) {
        try (CsvReader<CsvRecord> csv = CsvReader.builder()
                .fieldSeparator(separator)
                .allowExtraFields(true)
                .allowMissingFields(true)
                .trimWhitespacesAroundQuotes(true)
                .ofCsvRecord(text)) {
            for (CsvRecord record : csv) {
                if (record.getFields().stream().anyMatch(cell -> cell.contains("\n"))) {
                    throw TopologyException.at(
                            record.getStartingLineNumber(), "a quotation mark is not closed on its line");
                }
                add(rows, record.getStartingLineNumber(), record.getFields().stream());
            }
        } catch (CsvParseException | IOException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            throw TopologyException.at(
                    rows.isEmpty() ? 1 : rows.get(rows.size() - 1).line() + 1, String.valueOf(cause.getMessage()));
        }
    }

    private static void add(List<Row> rows, long line, Stream<String> cells) {
        List<String> stripped =
                cells.map(cell -> cell.replace('\u00A0', ' ').strip()).toList();
        int end = stripped.size();
        while (end > 0 && stripped.get(end - 1).isEmpty()) {
            end--;
        }
        if (end > 0) {
            rows.add(new Row(line, stripped.subList(0, end)));
        }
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
        return id -> whole && id.contains(".") ? id.substring(0, id.indexOf('.')) : id;
    }

    /** A cell with any decimal comma made a point. */
    String number(Row row, int column) {
        String cell = row.cell(column).replace('\u2212', '-');
        if (cell.indexOf(',') < 0) {
            return cell;
        }
        if (cell.matches("[-+]?[1-9][0-9]{0,2},[0-9]{3}")) {
            throw TopologyException.at(
                    row.line(),
                    "the comma in " + cell + " could mark thousands or decimals; drop it, or write a point");
        }
        return decimalComma ? cell.replace(',', '.') : cell;
    }
}
