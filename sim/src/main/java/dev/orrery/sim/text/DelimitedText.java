package dev.orrery.sim.text;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The rows of text whose cells are separated by tabs, semicolons, bars, commas or spaces, as spreadsheets and people save it.
 * The separator is detected, cells are trimmed, and blank rows are dropped. Reading throws {@link MalformedLineException}.
 */
public record DelimitedText(char separator, List<Row> rows) {
    private static final List<Character> SEPARATORS = List.of('\t', ';', '|', ',');
    private static final int MAX_TITLE_ROWS = 50;
    private static final int SAMPLED_LINES = 100;

    /** A line added to the text. An unclosed quote swallows the rest of a file, which shows when this line is swallowed too. */
    private static final String END = "end of file";

    private static final Pattern COMMENT = Pattern.compile("#|%|//|```|\"?sep=.\"?$");
    private static final Pattern SPACES = Pattern.compile("\\s+");
    private static final Pattern SPACES_BESIDE_QUOTE = Pattern.compile("(?m)(?<=^|\t) ++(?=\")|(?<=\") ++(?=\t|$)");

    /** A line whose cells are separated by spaces, and whose commas are decimal marks. */
    private static final Pattern SPACED_NUMBERS =
            Pattern.compile("\\S*[^\\s,]\\s+[^\\s,]+\\s+-?[0-9]+,[0-9].*|[0-9]+\\s+-?[0-9]+,[0-9].*");

    /** Only a spreadsheet groups digits with no-break spaces. */
    private static final Pattern GROUPED_DIGITS =
            Pattern.compile("-?[1-9]\\d{0,2}(?:[\u00A0\u202F]\\d{3}){1,6}(?:[.,]\\d+)?");

    /**
     * One row.
     *
     * @param line the number of the line on which it starts, from 1
     * @param cells its cells, without the empty ones at the end
     * @param width how many cells were written, with those
     */
    public record Row(long line, List<String> cells, int width) {
        /** The cell, or an empty string where the row has none. */
        public String cell(int column) {
            return column >= 0 && column < cells.size() ? cells.get(column) : "";
        }

        /** How many cells are not empty. */
        public long filled() {
            return cells.stream().filter(cell -> !cell.isEmpty()).count();
        }

        /** Whether the row starts with a comment mark. It may still be data, such as the colour #ff0000. */
        public boolean looksLikeComment() {
            return isComment(cell(0));
        }
    }

    /** Reads text that may have no header. Each row must be on one line, and lines that start with a comment mark are dropped. */
    public static DelimitedText read(String text) {
        // Comments become empty lines, so that the other lines keep their numbers.
        List<String> lines =
                text.lines().map(line -> isComment(line.strip()) ? "" : line).toList();
        DelimitedText table = split(String.join("\n", lines), commonestSeparator(lines.stream()));
        for (Row row : table.rows) {
            if (row.cells.stream().anyMatch(cell -> cell.contains("\n"))) {
                throw new MalformedLineException(row.line, "a quotation mark is not closed on its line");
            }
        }
        return table;
    }

    /**
     * Reads text that has a header, using the separator with which a header is found first. A quoted cell may span lines.
     * Titles and comments are kept, since only the caller can tell them from data. Empty if no header is found.
     */
    public static Optional<DelimitedText> readWithHeader(String text, Predicate<Row> isHeader) {
        record Header(char separator, Row row) {}
        // Almost any title would pass for a header if it were split at spaces, so they count only if most lines use
        // them.
        char commonest = commonestSeparator(text.lines().filter(line -> !isComment(line.strip())));
        return Stream.of(Stream.of(',', ';', '\t', '|'), Stream.of(commonest))
                .flatMap(separators -> separators
                        .flatMap(separator ->
                                header(text, separator, isHeader).map(row -> new Header(separator, row)).stream())
                        .min(Comparator.comparingLong((Header header) -> header.row.line)
                                .thenComparingLong(header -> -header.row.filled()))
                        .stream())
                .findFirst()
                .map(header -> splitClosed(text, header.separator));
    }

    private static Optional<Row> header(String text, char separator, Predicate<Row> isHeader) {
        try {
            return rows(text, separator).limit(MAX_TITLE_ROWS).filter(isHeader).findFirst();
        } catch (CsvParseException notThisSeparator) {
            return Optional.empty();
        }
    }

    private static boolean isComment(String start) {
        return COMMENT.matcher(start).lookingAt();
    }

    /** The first separator that at least half the lines have, or else a space. Text in braces and decimal commas do not count. */
    private static char commonestSeparator(Stream<String> lines) {
        List<String> sample = lines.map(String::strip)
                .filter(line -> !line.isEmpty())
                .limit(SAMPLED_LINES)
                .toList();
        for (char separator : SEPARATORS) {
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

    /** As {@link #split}, but refuses a quote that is still open at the end of the text. */
    private static DelimitedText splitClosed(String text, char separator) {
        List<Row> rows = split(text + "\n" + END, separator).rows;
        Row last = rows.get(rows.size() - 1);
        if (!String.join(" ", last.cells).equals(END)) {
            throw new MalformedLineException(last.line, "a quote is opened and never closed");
        }
        return new DelimitedText(separator, rows.subList(0, rows.size() - 1));
    }

    private static DelimitedText split(String text, char separator) {
        List<Row> rows = new ArrayList<>();
        try {
            rows(text, separator).forEach(rows::add);
        } catch (CsvParseException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            throw new MalformedLineException(
                    rows.isEmpty() ? 1 : rows.get(rows.size() - 1).line + 1, "not valid CSV: " + cause.getMessage());
        }
        return new DelimitedText(separator, rows);
    }

    private static Stream<Row> rows(String text, char separator) {
        return (separator == ' ' ? spacedRows(text.lines().toList()) : csvRows(text, separator))
                .filter(row -> !row.cells.isEmpty());
    }

    private static Stream<Row> spacedRows(List<String> lines) {
        return IntStream.range(0, lines.size())
                .mapToObj(i ->
                        row(i + 1L, SPACES.splitAsStream(lines.get(i).strip()).map(DelimitedText::unquote)));
    }

    private static Stream<Row> csvRows(String text, char separator) {
        // The library would trim tabs along with the spaces around a quote, and so lose empty cells.
        boolean tabs = separator == '\t';
        return CsvReader.builder()
                .fieldSeparator(separator)
                .allowExtraFields(true)
                .allowMissingFields(true)
                .trimWhitespacesAroundQuotes(!tabs)
                .ofCsvRecord(tabs ? SPACES_BESIDE_QUOTE.matcher(text).replaceAll("") : text)
                .stream()
                .map(record -> row(record.getStartingLineNumber(), record.getFields().stream()));
    }

    private static Row row(long line, Stream<String> written) {
        List<String> cells = written.map(DelimitedText::trim)
                .map(cell -> GROUPED_DIGITS.matcher(cell).matches() ? cell.replaceAll("\\h", "") : cell)
                .toList();
        int end = cells.size();
        while (end > 0 && cells.get(end - 1).isEmpty()) {
            end--;
        }
        return new Row(line, cells.subList(0, end), cells.size());
    }

    private static String unquote(String cell) {
        return cell.length() > 1 && cell.startsWith("\"") && cell.endsWith("\"")
                ? cell.substring(1, cell.length() - 1)
                : cell;
    }

    /** Unlike {@code strip}, this also removes the no-break spaces that come with text pasted from a web page. */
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
}
