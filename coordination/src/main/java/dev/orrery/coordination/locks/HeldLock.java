package dev.orrery.coordination.locks;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;

/**
 * A lock, as the voters see it.
 *
 * @param holder the host through whose agent it was taken
 * @param waiting how many claims are queued behind the holder's
 */
public record HeldLock(String name, String holder, long fence, long waiting) {
    public void write(ByteWriter out) {
        out.text(name).text(holder).varint(fence).varint(waiting);
    }

    public static HeldLock read(ByteReader in) {
        return new HeldLock(in.text(), in.text(), in.varint(), in.varint());
    }
}
