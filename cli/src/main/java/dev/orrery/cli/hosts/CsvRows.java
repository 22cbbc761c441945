package dev.orrery.cli.hosts;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.cli.hosts.HostsFile.fault;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.cli.hosts.HostsFile.Row;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the table in a CSV file as spreadsheets and people save it. Its header is the first row with a cell "name". */
final class CsvRows {
    private static final int MAX_TITLE_LINES = 50;
    /** A line added to the text. The reader lets an open quote swallow the rest of a file, and then swallows this too. */
    private static final String END = "end of file";

    private static final Pattern TOTAL = Pattern.compile("(?i)(grand |sub)?totals?(:.*)?|sum");

    /** A record's cells, without the spaces around them. */
    record Line(long number, List<String> cells) {
        String cell(int column) {
            return column < cells.size() ? cells.get(column) : "";
        }

        List<String> lowered() {
            return cells.stream().map(cell -> cell.toLowerCase(Locale.ROOT)).toList();
        }

        long filled() {
            return cells.stream().filter(cell -> !cell.isEmpty()).count();
        }
    }

    private record Header(char separator, Line line) {}

    private CsvRows() {}

    static List<Row> read(String text, Consumer<String> notes) {
        Header header = Stream.of(',', ';', '\t', '|')
                .flatMap(separator -> header(text, separator).stream())
                .min(Comparator.comparingLong((Header found) -> found.line().number())
                        .thenComparingLong(found -> -found.line().filled()))
                .orElseThrow(
                        () -> new OrreryException(
                                BAD_INPUT,
                                "no header has a column `name`: start CSV with a line such as name,role,load, and JSON Lines with {"));
        List<String> columns = header.line().lowered();
        requireDistinct(header.line().number(), columns);
        List<Line> body = body(text, header, notes);
        List<Row> rows = body.stream()
                .map(line -> new Row(line.number(), new LinkedHashMap<>()))
                .toList();
        boolean commaLocale = CsvColumn.mayUseDecimalCommas(header.separator(), body);
        for (int i = 0; i < columns.size(); i++) {
            if (!columns.get(i).isEmpty()) {
                List<Value> values = new CsvColumn(columns.get(i), i, body).values(commaLocale, notes);
                for (int row = 0; row < rows.size(); row++) {
                    Map<String, Value> host = rows.get(row).values();
                    host.put(columns.get(i), values.get(row));
                }
            }
        }
        return rows;
    }

    private static Optional<Header> header(String text, char separator) {
        try {
            return lines(text, separator)
                    .limit(MAX_TITLE_LINES)
                    .filter(line -> line.lowered().contains("name"))
                    .findFirst()
                    .map(line -> new Header(separator, line));
        } catch (CsvParseException notThisSeparator) {
            return Optional.empty();
        }
    }

    private static List<Line> body(String text, Header header, Consumer<String> notes) {
        List<String> columns = header.line().lowered();
        List<Line> all;
        try {
            all = lines(text + "\n" + END, header.separator()).toList();
        } catch (CsvParseException e) {
            Throwable cause = e.getCause() == null ? e : e.getCause();
            throw new OrreryException(BAD_INPUT, "not valid CSV: " + cause.getMessage());
        }
        Line last = all.get(all.size() - 1);
        if (!last.cells().equals(List.of(END))) {
            throw fault(last.number(), "a quote is opened and never closed");
        }
        List<Line> body = new ArrayList<>();
        for (Line line : all.subList(0, all.size() - 1)) {
            if (line.number() < header.line().number()) {
                notes.accept("skipped line " + line.number() + ", which is above the header");
            } else if (!line.lowered().equals(columns) && !isComment(line, columns)) {
                requireHost(line, columns);
                body.add(line);
            }
        }
        return body;
    }

    private static boolean isComment(Line line, List<String> columns) {
        return (line.cell(0).startsWith("#") || line.cell(0).startsWith("```"))
                && (columns.get(0).equals("name") || line.cells().size() < columns.size());
    }

    private static Stream<Line> lines(String text, char separator) {
        return CsvReader.builder()
                .fieldSeparator(separator)
                .allowExtraFields(true)
                .allowMissingFields(true)
                .trimWhitespacesAroundQuotes(separator != '\t')
                .ofCsvRecord(text)
                .stream()
                .map(CsvRows::line)
                .filter(line -> line.filled() > 0);
    }

    private static Line line(CsvRecord record) {
        return new Line(
                record.getStartingLineNumber(),
                record.getFields().stream()
                        .map(CsvRows::trim)
                        .map(CsvColumn::ungroup)
                        .toList());
    }

    /** {@code strip} leaves the no-break spaces that come with text pasted from a page. */
    private static String trim(String cell) {
        int start = 0;
        int end = cell.length();
        while (start < end && isSpace(cell.charAt(start))) {
            start++;
        }
        while (start < end && isSpace(cell.charAt(end - 1))) {
            end--;
        }
        return cell.substring(start, end);
    }

    private static boolean isSpace(char c) {
        return Character.isWhitespace(c) || Character.isSpaceChar(c);
    }

    private static void requireDistinct(long line, List<String> columns) {
        Set<String> seen = new HashSet<>();
        for (String column : columns) {
            if (!column.isEmpty() && !seen.add(column)) {
                throw fault(line, "the column '" + column + "' appears twice: attribute names ignore case");
            }
        }
    }

    private static void requireHost(Line line, List<String> columns) {
        for (int i = 0; i < line.cells().size(); i++) {
            if (!line.cell(i).isEmpty()
                    && (i >= columns.size() || columns.get(i).isEmpty())) {
                throw fault(
                        line.number(),
                        "the cell '" + line.cell(i) + "' is in column " + (i + 1)
                                + ", which has no header: name that column, or quote a value that holds the separator");
            }
        }
        String name = line.cell(columns.indexOf("name"));
        boolean prose = line.filled() == 1 && name.contains(" ") && !name.startsWith("/") && columns.size() > 1;
        if (prose || TOTAL.matcher(name).matches()) {
            throw fault(
                    line.number(),
                    "'" + name + "' looks like a note or a total rather than a host: remove the line, or if it is a"
                            + " host, write its name with a leading /");
        }
    }
}
