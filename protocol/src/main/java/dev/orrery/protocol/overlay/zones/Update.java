package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.host.NodeConfig;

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
    }

    void write(ByteWriter out);

    /** Roughly. */
    long sizeBytes();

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
