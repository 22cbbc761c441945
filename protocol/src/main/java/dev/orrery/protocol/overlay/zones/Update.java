package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.StateAllowance;
import dev.orrery.protocol.transport.Address;
import java.util.List;
import java.util.stream.Stream;

/** A row on the wire, whole or as a change. */
sealed interface Update permits Update.Whole, Delta {
    /**
     * @param lifeMillis how much longer a tombstone is kept, so that every host drops it at about the same time
     * @param confirmed as for a {@link Tombstone}
     */
    record Whole(Row row, long lifeMillis, boolean confirmed) implements Update {
        Whole(Row row, long lifeMillis) {
            this(row, lifeMillis, true);
        }

        @Override
        public void write(ByteWriter out) {
            row.write(out.varint(0));
            if (!row.isAlive()) {
                out.varint(lifeMillis).bool(confirmed);
            }
        }

        @Override
        public long sizeBytes() {
            return row.cells.sizeBytes() + 256;
        }

        @Override
        public Stream<Cell> wholeCells() {
            return row.cells.stream();
        }

        @Override
        public Update within(StateAllowance allowance) {
            Row smaller = row.withCells(row.cells.map((id, cell) -> allowance.fit(cell)));
            return smaller == null ? this : new Whole(smaller, lifeMillis, confirmed);
        }
    }

    void write(ByteWriter out);

    /** Roughly. */
    long sizeBytes();

    Stream<Cell> wholeCells();

    Update within(StateAllowance allowance);

    /** The updates as one message to that peer can carry them. */
    static List<Update> toward(Address peer, List<Update> updates, NodeContext context) {
        StateAllowance allowance =
                StateAllowance.of(context, peer, () -> updates.stream().flatMap(Update::wholeCells));
        return allowance == null
                ? updates
                : updates.stream().map(update -> update.within(allowance)).toList();
    }

    static Update read(ByteReader in) {
        int header = in.upTo(Integer.MAX_VALUE);
        if (header != 0) {
            return Delta.read(header, in);
        }
        Row row = Row.read(in);
        return row.isAlive()
                ? new Whole(row, 0)
                : new Whole(row, Math.min(Row.number(in), NodeConfig.MAX_FORGET_AFTER_MILLIS), in.bool());
    }
}
