package dev.orrery.sql.fold;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.sql.ValueCodec;
import dev.orrery.sql.eval.Order;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** min and max. If types are mixed, both use the type that comes first in {@link Order.Rank}. */
final class Extreme implements Fold<Value> {
    private final boolean greatest;

    Extreme(boolean greatest) {
        this.greatest = greatest;
    }

    @Override
    public @Nullable Value lift(Value[] input) {
        return input[0].isNull() ? null : input[0];
    }

    @Override
    public Value merge(List<Value> parts) {
        Value best = parts.get(0);
        for (int i = 1; i < parts.size(); i++) {
            Value part = parts.get(i);
            int order = Order.directed(part, best, greatest, false);
            if (order < 0 || (order == 0 && Order.byLook(part, best) < 0)) {
                best = part;
            }
        }
        return best;
    }

    @Override
    public Value finish(Value best) {
        return best;
    }

    @Override
    public String holds() {
        return "1 value";
    }

    @Override
    public void write(Value best, ByteWriter out) {
        ValueCodec.write(best, out);
    }

    @Override
    public Value read(ByteReader in) {
        return ValueCodec.read(in);
    }
}
