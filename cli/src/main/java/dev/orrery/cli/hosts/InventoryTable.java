package dev.orrery.cli.hosts;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.cli.hosts.HostsFile.fault;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.sim.text.DelimitedText;
import dev.orrery.sim.text.DelimitedText.Row;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Turns an inventory's table into hosts. Its header is the first row with a cell "name". */
final class InventoryTable {
    private static final Pattern TOTAL = Pattern.compile("(?i)(grand |sub)?totals?(:.*)?|sum");

    private InventoryTable() {}

    static List<HostsFile.Entry> read(String text, Consumer<String> notes) {
        DelimitedText table = DelimitedText.readWithHeader(text, InventoryTable::isHeader)
                .orElseThrow(
                        () -> new OrreryException(
                                BAD_INPUT,
                                "no header has a column `name`: start CSV with a line such as name,role,load, and JSON Lines with {"));
        Row header = table.rows().stream()
                .filter(InventoryTable::isHeader)
                .findFirst()
                .orElseThrow();
        List<String> columns = lowered(header);
        requireDistinct(header.line(), columns);
        List<Row> body = body(table, header, notes);
        List<HostsFile.Entry> hosts = body.stream()
                .map(row -> new HostsFile.Entry(row.line(), new LinkedHashMap<>()))
                .toList();
        boolean commaLocale = CsvColumn.mayUseDecimalCommas(table.separator(), body);
        for (int i = 0; i < columns.size(); i++) {
            if (!columns.get(i).isEmpty()) {
                List<Value> values = new CsvColumn(columns.get(i), i, body).values(commaLocale, notes);
                for (int row = 0; row < hosts.size(); row++) {
                    hosts.get(row).values().put(columns.get(i), values.get(row));
                }
            }
        }
        return hosts;
    }

    private static boolean isHeader(Row row) {
        return lowered(row).contains("name");
    }

    private static List<String> lowered(Row row) {
        return row.cells().stream().map(cell -> cell.toLowerCase(Locale.ROOT)).toList();
    }

    private static List<Row> body(DelimitedText table, Row header, Consumer<String> notes) {
        List<String> columns = lowered(header);
        List<Row> body = new ArrayList<>();
        for (Row row : table.rows()) {
            if (row.line() < header.line()) {
                notes.accept("skipped line " + row.line() + ", which is above the header");
            } else if (!lowered(row).equals(columns) && !isComment(row, header)) {
                requireHost(row, columns, header.width());
                if (table.separator() == ' ' && row.width() < header.width()) {
                    throw fault(
                            row.line(), "a cell is missing, and spaces cannot show which: put commas between cells");
                }
                body.add(row);
            }
        }
        return body;
    }

    /** A full row is data unless it starts with the name. So is a name such as %1, which only looks like a comment. */
    private static boolean isComment(Row row, Row header) {
        return row.looksLikeComment()
                && !row.cell(0).matches("%\\S.*")
                && (header.cell(0).equalsIgnoreCase("name") || row.width() < header.width());
    }

    private static void requireDistinct(long line, List<String> columns) {
        Set<String> seen = new HashSet<>();
        for (String column : columns) {
            if (!column.isEmpty() && !seen.add(column)) {
                throw fault(line, "the column '" + column + "' appears twice: attribute names ignore case");
            }
        }
    }

    private static void requireHost(Row row, List<String> columns, int width) {
        for (int i = 0; i < row.cells().size(); i++) {
            if (!row.cell(i).isEmpty() && (i >= columns.size() || columns.get(i).isEmpty())) {
                throw fault(
                        row.line(),
                        "the cell '" + row.cell(i) + "' is in column " + (i + 1)
                                + ", which has no header: name that column, or quote a value that holds the separator");
            }
        }
        String name = row.cell(columns.indexOf("name"));
        boolean prose = row.filled() == 1 && name.contains(" ") && !name.startsWith("/") && width > 1;
        if (prose || TOTAL.matcher(name).matches()) {
            throw fault(
                    row.line(),
                    "'" + name + "' looks like a note or a total rather than a host: remove the line, or if it is a"
                            + " host, write its name with a leading /");
        }
    }
}
