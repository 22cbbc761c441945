package dev.orrery.cli.output;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import de.siegmar.fastcsv.writer.QuoteStrategy;
import dev.orrery.cli.output.Listing.Cell;
import dev.orrery.daemon.text.SafeText;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.List;

/** CSV in which no text becomes a spreadsheet's formula. NULL is an empty cell, and empty text is {@code ""}. */
final class CsvTable {
    private static final String FORMULA_STARTS = "=+-@";

    private CsvTable() {}

    static String render(Listing result) {
        StringWriter text = new StringWriter();
        try (CsvWriter csv = CsvWriter.builder()
                .lineDelimiter(LineDelimiter.LF)
                .quoteStrategy(new Quoting())
                .build(text)) {
            csv.writeRecord(result.columns.stream().map(CsvTable::inert).toList());
            for (List<Cell> row : result.rows) {
                CsvWriter.CsvWriterRecord line = csv.writeRecord();
                for (Cell cell : row) {
                    line.writeField(
                            switch (cell.kind()) {
                                case NULL -> null;
                                case NUMBER -> cell.text();
                                case TEXT -> inert(cell.text());
                            });
                }
                line.endRecord();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    private static String inert(String text) {
        String visible = text.stripLeading();
        boolean formula = !visible.isEmpty() && FORMULA_STARTS.indexOf(visible.charAt(0)) >= 0;
        return SafeText.lines(formula ? "'" + text : text);
    }

    /** Some spreadsheets split at semicolons and tabs too, which would let a formula start in mid-cell. */
    private static final class Quoting implements QuoteStrategy {
        @Override
        public boolean quoteEmpty(int line, int field) {
            return true;
        }

        @Override
        public boolean quoteValue(int line, int field, String value) {
            return value.contains(";") || value.contains("\t");
        }
    }
}
