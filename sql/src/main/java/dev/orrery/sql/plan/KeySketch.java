package dev.orrery.sql.plan;

import com.dynatrace.hash4j.distinctcount.UltraLogLog;
import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.sql.Limits;
import dev.orrery.sql.eval.Order;

/**
 * Estimates how many distinct keys some states have between them, and how many bytes those take, each with a standard
 * error of 2.4%. Their merged state has at least that many rows and bytes. Keys' bytes are counted in blocks, each of
 * which is a distinct value to the second sketch.
 */
final class KeySketch {
    private static final int PRECISION = 10;
    private static final int REGISTERS = 1 << PRECISION;
    private static final int BLOCK_BYTES = 64;

    static final int SIZE_BYTES = 2 * REGISTERS;

    private final UltraLogLog keys;
    private final UltraLogLog blocks;

    KeySketch() {
        this(UltraLogLog.create(PRECISION), UltraLogLog.create(PRECISION));
    }

    private KeySketch(UltraLogLog keys, UltraLogLog blocks) {
        this.keys = keys;
        this.blocks = blocks;
    }

    void add(Value[] key, int sizeBytes) {
        ByteWriter identity = new ByteWriter();
        for (Value value : key) {
            Order.writeIdentity(value, identity);
        }
        long hash = Hashes.of(identity.toByteArray());
        keys.add(hash);
        // Each key's blocks begin at a random offset, so that a key of half a block counts half of the time.
        for (int offset = (int) (hash & (BLOCK_BYTES - 1)); offset < sizeBytes; offset += BLOCK_BYTES) {
            blocks.add(Hashes.of(hash, offset));
        }
    }

    void add(KeySketch other) {
        keys.add(other.keys);
        blocks.add(other.blocks);
    }

    /** The rows, as a multiple of their limit. */
    double rowShare(Limits limits) {
        return keys.getDistinctCountEstimate() / limits.maxRows();
    }

    /** The bytes, as a multiple of their limit. */
    double byteShare(Limits limits) {
        return blocks.getDistinctCountEstimate() * BLOCK_BYTES / limits.maxStateBytes();
    }

    void write(ByteWriter out) {
        out.raw(keys.getState()).raw(blocks.getState());
    }

    static KeySketch read(ByteReader in) {
        return new KeySketch(UltraLogLog.wrap(in.raw(REGISTERS)), UltraLogLog.wrap(in.raw(REGISTERS)));
    }
}
