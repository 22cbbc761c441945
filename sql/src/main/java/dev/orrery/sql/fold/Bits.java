package dev.orrery.sql.fold;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.sql.eval.Args;
import dev.orrery.sql.eval.InvalidValue;
import java.util.List;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/** The bitwise aggregates, and the boolean ones as bitwise aggregates of one bit. */
final class Bits implements Fold<Long> {
    private final boolean booleans;
    private final LongBinaryOperator operator;

    Bits(String function) {
        this.booleans = function.startsWith("bool");
        if (function.endsWith("_and")) {
            this.operator = (left, right) -> left & right;
        } else if (function.endsWith("_or")) {
            this.operator = (left, right) -> left | right;
        } else {
            this.operator = (left, right) -> left ^ right;
        }
    }

    @Override
    public @Nullable Long lift(Value[] input) {
        if (input[0].isNull()) {
            return null;
        } else if (!booleans) {
            return Args.integer(input[0]);
        } else if (input[0] instanceof Value.Bool bool) {
            return bool.value() ? 1L : 0L;
        }
        throw InvalidValue.expected("a boolean", input[0]);
    }

    @Override
    public Long merge(List<Long> parts) {
        long bits = parts.get(0);
        for (int i = 1; i < parts.size(); i++) {
            bits = operator.applyAsLong(bits, parts.get(i));
        }
        return bits;
    }

    @Override
    public Value finish(Long bits) {
        return booleans ? Value.Bool.of(bits != 0) : new Value.Int(bits);
    }

    @Override
    public int maxBytes() {
        return ByteWriter.MAX_VARINT_BYTES;
    }

    @Override
    public void write(Long bits, ByteWriter out) {
        out.signed(bits);
    }

    @Override
    public Long read(ByteReader in) {
        return in.signed();
    }
}
