package dev.orrery.sql.fold;

import com.dynatrace.hash4j.distinctcount.UltraLogLog;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.eval.Order;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * approx_count_distinct. It keeps the values' 32-bit hash tokens until an UltraLogLog sketch would be smaller, and then
 * switches to that.
 */
final class DistinctSketch implements Fold<DistinctSketch.Seen> {
    private static final int PRECISION = 12;
    private static final int REGISTERS = 1 << PRECISION;
    private static final int MAX_TOKENS = REGISTERS / Integer.BYTES;

    /** Sorted tokens, or if there are none, registers. */
    record Seen(int[] tokens, byte[] registers) {}

    @Override
    public @Nullable Seen lift(Value[] input) {
        if (input[0].isNull()) {
            return null;
        }
        ByteWriter bytes = new ByteWriter();
        Order.writeIdentity(input[0], bytes);
        long hash = Hashing.komihash5_0().hashBytesToLong(bytes.toByteArray());
        return new Seen(new int[] {UltraLogLog.computeToken(hash)}, new byte[0]);
    }

    @Override
    public Seen merge(List<Seen> parts) {
        int[] tokens = parts.stream()
                .flatMapToInt(part -> Arrays.stream(part.tokens))
                .sorted()
                .distinct()
                .toArray();
        if (tokens.length <= MAX_TOKENS && parts.stream().allMatch(part -> part.tokens.length > 0)) {
            return new Seen(tokens, new byte[0]);
        }
        UltraLogLog sketch = UltraLogLog.create(PRECISION);
        for (int token : tokens) {
            sketch.addToken(token);
        }
        for (Seen part : parts) {
            if (part.tokens.length == 0) {
                sketch.add(UltraLogLog.wrap(part.registers));
            }
        }
        return new Seen(new int[0], sketch.getState());
    }

    @Override
    public Value finish(Seen seen) {
        if (seen.tokens.length > 0) {
            return new Value.Int(seen.tokens.length);
        }
        return new Value.Int(Math.round(UltraLogLog.wrap(seen.registers).getDistinctCountEstimate()));
    }

    @Override
    public Value empty() {
        return new Value.Int(0);
    }

    @Override
    public int maxBytes() {
        return 2 + REGISTERS;
    }

    @Override
    public void write(Seen seen, ByteWriter out) {
        out.varint(seen.tokens.length).raw(seen.registers);
        for (int token : seen.tokens) {
            out.fixed32(token);
        }
    }

    @Override
    public Seen read(ByteReader in) {
        int[] tokens = new int[in.upTo(Math.min(MAX_TOKENS, in.remaining()))];
        for (int i = 0; i < tokens.length; i++) {
            tokens[i] = in.fixed32();
            if (i > 0 && tokens[i] <= tokens[i - 1]) {
                throw new MalformedException("a sketch is out of order");
            }
        }
        return new Seen(tokens, in.raw(tokens.length == 0 ? REGISTERS : 0));
    }
}
