package dev.orrery.cli.output;

import dev.orrery.cli.output.Listing.Cell;
import dev.orrery.cli.output.Listing.Kind;
import dev.orrery.daemon.text.SafeText;
import java.util.ArrayList;
import java.util.List;

/** Aligned columns, numbers to the right. Nothing is cut short. */
final class TextTable {
    /** A longer cell overhangs its column, rather than padding every other row to its width. */
    private static final int MAX_COLUMN_WIDTH = 80;

    private static final String GAP = "  ";

    private TextTable() {}

    static String render(Listing result) {
        int count = result.columns.size();
        int[] widths = new int[count];
        boolean[] hasText = new boolean[count];
        List<String[]> lines = new ArrayList<>();
        String[] header = new String[count];
        String[] rule = new String[count];
        for (int i = 0; i < count; i++) {
            header[i] = SafeText.line(result.columns.get(i));
            widths[i] = width(header[i]);
        }
        lines.add(header);
        lines.add(rule);
        for (List<Cell> row : result.rows) {
            String[] line = new String[count];
            for (int i = 0; i < count; i++) {
                Cell cell = row.get(i);
                line[i] = cell.kind() == Kind.NULL ? "NULL" : SafeText.line(cell.text());
                widths[i] = Math.max(widths[i], width(line[i]));
                hasText[i] |= cell.kind() == Kind.TEXT;
            }
            lines.add(line);
        }
        for (int i = 0; i < count; i++) {
            rule[i] = "-".repeat(widths[i]);
        }
        StringBuilder table = new StringBuilder();
        for (String[] line : lines) {
            append(table, line, widths, hasText);
        }
        return table.toString();
    }

    private static void append(StringBuilder table, String[] line, int[] widths, boolean[] hasText) {
        for (int i = 0; i < line.length; i++) {
            boolean last = i == line.length - 1;
            String padding = " ".repeat(widths[i] - width(line[i]));
            if (hasText[i]) {
                table.append(line[i]).append(last ? "" : padding);
            } else {
                table.append(padding).append(line[i]);
            }
            table.append(last ? "\n" : GAP);
        }
    }

    /** The text's width in terminal cells, capped at the maximum column width. */
    private static int width(String text) {
        int width = 0;
        for (int i = 0; i < text.length() && width < MAX_COLUMN_WIDTH; ) {
            int c = text.codePointAt(i);
            i += Character.charCount(c);
            width += c < 0x300 ? 1 : width(c);
        }
        return Math.min(width, MAX_COLUMN_WIDTH);
    }

    private static int width(int c) {
        int type = Character.getType(c);
        if (type == Character.NON_SPACING_MARK || type == Character.FORMAT) {
            return 0;
        }
        boolean eastAsian = (c >= 0x2E80 && c <= 0xA4CF) || (c >= 0xAC00 && c <= 0xD7A3) || Character.isIdeographic(c);
        boolean fullWidth = c >= 0xFF01 && c <= 0xFF60;
        boolean emoji = c >= 0x1F300 && c <= 0x1FAFF;
        return eastAsian || fullWidth || emoji ? 2 : 1;
    }
}
