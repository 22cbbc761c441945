package dev.orrery.sql.fold;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.sql.eval.Args;
import dev.orrery.sql.eval.InvalidValue;
import dev.orrery.sql.eval.Order;
import dev.orrery.sql.eval.Times;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** sum and avg. Integers add exactly, in 128 bits, apart from the doubles. */
final class Sum implements Fold<Sum.Total> {
    /** Doubles up to this size cannot overflow in any fleet, so one host cannot make a sum infinite. */
    private static final double MAX_TERM = 1e290;

    private static final int NARROW = 1;
    private static final int WIDE = 2;
    private static final int REAL = 4;
    private static final int TYPE_SHIFT = 3;
    private static final List<Order.Rank> TYPES = List.of(Order.Rank.NUMBER, Order.Rank.TIMESTAMP, Order.Rank.INTERVAL);

    /**
     * The integers' sum is {@code carries} times 2^64, plus the signed {@code low}.
     *
     * @param count how many were added, or 0 if only the sum is wanted
     * @param type what was added. Times are averaged as microseconds, and among mixed types the first in rank wins
     */
    record Total(long low, long carries, boolean hasReal, double real, long count, Order.Rank type) {}

    private final boolean averages;

    Sum(boolean averages) {
        this.averages = averages;
    }

    /** A number no larger than the limit. */
    static double bounded(Value value, double limit) {
        double number = Args.real(value);
        if (Math.abs(number) > limit) {
            throw new InvalidValue(InvalidValue.show(value) + " is so large that it could overflow the result");
        }
        return number;
    }

    @Override
    public @Nullable Total lift(Value[] input) {
        long count = averages ? 1 : 0;
        if (input[0] instanceof Value.Int integer) {
            return new Total(integer.value(), 0, false, 0, count, Order.Rank.NUMBER);
        } else if (averages && Times.isTime(input[0])) {
            return new Total(Times.micros(input[0]), 0, false, 0, count, Order.Rank.of(input[0]));
        }
        return input[0].isNull() ? null : new Total(0, 0, true, bounded(input[0], MAX_TERM), count, Order.Rank.NUMBER);
    }

    @Override
    public Total merge(List<Total> parts) {
        long low = 0;
        long carries = 0;
        boolean hasReal = false;
        double real = 0;
        double lost = 0;
        long count = 0;
        Order.Rank type = parts.get(0).type;
        for (int i = 1; type != Order.Rank.NUMBER && i < parts.size(); i++) {
            type = parts.get(i).type.compareTo(type) < 0 ? parts.get(i).type : type;
        }
        for (Total part : parts) {
            if (part.type != type) {
                continue;
            }
            long sum = low + part.low;
            if (((low ^ sum) & (part.low ^ sum)) < 0) {
                carries += low < 0 ? -1 : 1;
            }
            low = sum;
            carries += part.carries;
            count = Count.add(count, part.count);
            if (part.hasReal) {
                // Neumaier's compensation, so that ten times 0.1 is 1.0.
                double next = real + part.real;
                lost += Math.abs(real) >= Math.abs(part.real) ? (real - next) + part.real : (part.real - next) + real;
                real = next;
                hasReal = true;
            }
        }
        return new Total(low, carries, hasReal, real + lost, count, type);
    }

    @Override
    public Value finish(Total total) {
        if (total.type != Order.Rank.NUMBER) {
            return meanTime(total);
        } else if (averages || total.hasReal) {
            double sum = (double) total.carries * 0x1p64 + (double) total.low + total.real;
            return new Value.Real(averages ? sum / (double) total.count : sum);
        } else if (total.carries == 0) {
            return new Value.Int(total.low);
        }
        return Value.of(integers(total));
    }

    private static BigInteger integers(Total total) {
        return BigInteger.valueOf(total.carries).shiftLeft(Long.SIZE).add(BigInteger.valueOf(total.low));
    }

    private static Value meanTime(Total total) {
        long micros = new BigDecimal(integers(total))
                .divide(BigDecimal.valueOf(total.count), RoundingMode.HALF_UP)
                .longValue();
        try {
            return total.type == Order.Rank.TIMESTAMP ? Times.timestamp(micros) : Times.span(micros);
        } catch (InvalidValue outOfRange) {
            return Value.NULL;
        }
    }

    @Override
    public int maxBytes() {
        return 1 + 2 * ByteWriter.MAX_VARINT_BYTES + Double.BYTES + (averages ? Count.MAX_BYTES : 0);
    }

    @Override
    public void write(Total total, ByteWriter out) {
        out.u8((total.low == 0 ? 0 : NARROW)
                | (total.carries == 0 ? 0 : WIDE)
                | (total.hasReal ? REAL : 0)
                | TYPES.indexOf(total.type) << TYPE_SHIFT);
        if (total.low != 0) {
            out.signed(total.low);
        }
        if (total.carries != 0) {
            out.signed(total.carries);
        }
        if (total.hasReal) {
            out.real(total.real);
        }
        if (averages) {
            out.varint(total.count);
        }
    }

    @Override
    public Total read(ByteReader in) {
        int has = in.upTo(NARROW | WIDE | REAL | (averages ? TYPES.size() - 1 : 0) << TYPE_SHIFT);
        long low = (has & NARROW) == 0 ? 0 : in.signed();
        long carries = (has & WIDE) == 0 ? 0 : in.signed();
        boolean hasReal = (has & REAL) != 0;
        return new Total(
                low,
                carries,
                hasReal,
                hasReal ? in.real() : 0,
                averages ? Count.readPositive(in) : 0,
                TYPES.get(has >> TYPE_SHIFT));
    }
}
