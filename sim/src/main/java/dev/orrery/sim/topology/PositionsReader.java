package dev.orrery.sim.topology;

import static dev.orrery.sim.topology.TopologyTable.column;

import dev.orrery.sim.text.DelimitedText.Row;
import java.util.List;
import java.util.function.UnaryOperator;

/** Reads a list of positions, and links the nodes that are within a radius of each other. */
final class PositionsReader {
    private static final String AXIS =
            "(pos|position|coord|loc|location)?%s(pos|position|coord|coordinate|loc|location)?(k?m|cm|ft)?";
    private static final String X = AXIS.formatted("x") + "|easting";
    private static final String Y = AXIS.formatted("y") + "|northing";
    private static final String Z = AXIS.formatted("z");
    private static final String LONGITUDE = "lon|long|lng|longitude";
    private static final String LATITUDE = "lat|latitude";
    private static final double EARTH_RADIUS_KM = 6371.0088;

    /** An absent column is -1. With {@code degrees}, x is longitude and y latitude. */
    private record Columns(int id, int x, int y, int z, boolean degrees, int width) {
        static Columns of(Row header) {
            boolean degrees = column(header, X) < 0 || column(header, Y) < 0;
            int x = column(header, degrees ? LONGITUDE : X);
            int y = column(header, degrees ? LATITUDE : Y);
            int z = degrees ? -1 : column(header, Z);
            int id = column(header, "(node|mote|sensor|device|host)?id");
            if (id < 0) {
                id = column(header, "name|node|mote|sensor|device|host|label");
            }
            boolean firstIsFree = x != 0 && y != 0 && z != 0 && !header.cell(0).isEmpty();
            return new Columns(
                    id < 0 && firstIsFree ? 0 : id,
                    x,
                    y,
                    z,
                    degrees,
                    header.cells().size());
        }
    }

    private PositionsReader() {}

    static boolean isHeader(Row row) {
        return (column(row, X) >= 0 && column(row, Y) >= 0)
                || (column(row, LONGITUDE) >= 0 && column(row, LATITUDE) >= 0);
    }

    static Topology read(TopologyTable table, double radius) {
        Row header = table.top(PositionsReader::isHeader).orElse(null);
        if (header != null) {
            return read(table, table.below(header), Columns.of(header), radius);
        }
        if (table.top(LinksReader::isHeader).isPresent()) {
            throw new TopologyException("the file lists links, so a radius does not apply");
        }
        List<Row> rows = table.rows().stream()
                .dropWhile(row -> row.cells().stream().noneMatch(cell -> Graph.isNumber(cell.replace(',', '.'))))
                .toList();
        boolean named = rows.isEmpty() || rows.get(0).cells().size() != 2;
        return read(
                table, rows, named ? new Columns(0, 1, 2, -1, false, 3) : new Columns(-1, 0, 1, -1, false, 2), radius);
    }

    private static Topology read(TopologyTable table, List<Row> rows, Columns columns, double radius) {
        TopologyBuilder builder = Topology.builder();
        UnaryOperator<String> ids = TopologyTable.ids(rows, columns.id());
        refuseTotals(rows, columns);
        double[][] space = new double[3][rows.size()];
        for (int node = 0; node < rows.size(); node++) {
            Row row = rows.get(node);
            String id = columns.id() < 0 ? Integer.toString(node + 1) : ids.apply(row.cell(columns.id()));
            if (id.isEmpty() || row.cells().size() > columns.width()) {
                throw TopologyException.at(
                        row.line(),
                        id.isEmpty()
                                ? "this node has no id"
                                : "this line has " + row.cells().size() + " values where " + columns.width()
                                        + " are expected; name the columns in a header, such as: id x y");
            }
            Graph.requireNew(builder, id, row.line());
            double x = coordinate(table, row, columns.x());
            double y = coordinate(table, row, columns.y());
            double[] point = {x, y, columns.z() < 0 ? 0 : coordinate(table, row, columns.z())};
            if (columns.degrees()) {
                point = onEarth(x, y, row.line());
                builder.placeOnEarth(id, x, y);
            } else {
                builder.place(id, x, y);
            }
            for (int axis = 0; axis < point.length; axis++) {
                space[axis][node] = point[axis];
            }
        }
        return columns.degrees() || columns.z() >= 0
                ? builder.linkWithin(new Proximity(space[0], space[1], space[2], radius))
                        .build()
                : builder.linkWithin(radius).build();
    }

    private static void refuseTotals(List<Row> rows, Columns columns) {
        for (Row row : rows) {
            if (row.cell(columns.id()).matches("(?i)(grand |sub)?totals?:?")) {
                throw TopologyException.at(row.line(), "this looks like a row of totals, not a node: remove it");
            }
        }
    }

    private static double[] onEarth(double longitude, double latitude, long line) {
        if (Math.abs(latitude) > 90 || Math.abs(longitude) > 360) {
            throw TopologyException.at(
                    line, "latitude " + latitude + " and longitude " + longitude + " are not on Earth");
        }
        double fromAxis = EARTH_RADIUS_KM * Math.cos(Math.toRadians(latitude));
        return new double[] {
            fromAxis * Math.cos(Math.toRadians(longitude)),
            fromAxis * Math.sin(Math.toRadians(longitude)),
            EARTH_RADIUS_KM * Math.sin(Math.toRadians(latitude))
        };
    }

    private static double coordinate(TopologyTable table, Row row, int column) {
        String number = table.number(row, column);
        if (!Graph.isNumber(number)) {
            throw TopologyException.at(
                    row.line(),
                    "expected a coordinate in column " + (column + 1) + ", but found "
                            + (number.isEmpty() ? "nothing" : TopologyException.quote(row.cell(column))));
        }
        return Double.parseDouble(number);
    }
}
