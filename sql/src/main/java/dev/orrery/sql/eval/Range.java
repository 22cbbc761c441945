package dev.orrery.sql.eval;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.ValueCodec;
import java.util.stream.Stream;

/**
 * The values that a subquery's result could take without changing the states of some hosts. They lie strictly between
 * the bounds, where NULL means unbounded. If there is a pin, which is a hash, only the one value with that hash is in
 * the range.
 *
 * <p>For example, a host whose load is above the average records only that the average must be below its load. While
 * the average moves within that range, the host's state stays valid.
 */
public record Range(Value low, Value high, long pin) {
    public static final Range ALL = new Range(Value.NULL, Value.NULL, 0);
    public static final Range EMPTY = new Range(Value.NULL, Value.NULL, 1);

    private static final int MAX_BOUND_BYTES = 24;

    public static final int MAX_BYTES = 1 + 2 * MAX_BOUND_BYTES + Long.BYTES;

    private static final int HAS_LOW = 1;
    private static final int HAS_HIGH = 2;
    private static final int HAS_PIN = 4;
    private static final int IS_EMPTY = 8;

    /** The range that holds only the value with these bytes. */
    public static Range pinned(ByteWriter bytes) {
        // The top bit keeps a hash apart from the pins of ALL and EMPTY.
        return new Range(
                Value.NULL, Value.NULL, Hashing.komihash5_0().hashBytesToLong(bytes.toByteArray()) | Long.MIN_VALUE);
    }

    /** The range of thresholds that compare with the subject in the same way as this threshold does. */
    static Range alike(Value subject, Value threshold) {
        if (subject.isNull()) {
            return ALL;
        }
        boolean ordered = isBound(subject) && Order.Rank.of(subject) == Order.Rank.of(threshold);
        int order = ordered ? Order.byValue(subject, threshold) : 0;
        if (order == 0) {
            return pinned(threshold);
        }
        return order < 0 ? new Range(subject, Value.NULL, 0) : new Range(Value.NULL, subject, 0);
    }

    private static Range pinned(Value value) {
        ByteWriter bytes = new ByteWriter();
        ValueCodec.write(value, bytes);
        return pinned(bytes);
    }

    private static boolean isBound(Value value) {
        return (value instanceof Value.Numeric || Times.isTime(value)) && value.sizeBytes() <= MAX_BOUND_BYTES;
    }

    /** The intersection of the two ranges. */
    public Range and(Range other) {
        if (pin == EMPTY.pin
                || other.pin == EMPTY.pin
                || (pin != 0 && other.pin != 0 && pin != other.pin)
                || clash(low, other.low)
                || clash(high, other.high)) {
            return EMPTY;
        }
        return new Range(tighter(low, other.low, true), tighter(high, other.high, false), pin | other.pin);
    }

    public boolean contains(Value value) {
        return (pin == 0 || pin == pinned(value).pin) && isBeyond(value, low, 1) && isBeyond(value, high, -1);
    }

    public void write(ByteWriter out) {
        if (pin == EMPTY.pin) {
            out.u8(IS_EMPTY);
            return;
        }
        out.u8((low.isNull() ? 0 : HAS_LOW) | (high.isNull() ? 0 : HAS_HIGH) | (pin == 0 ? 0 : HAS_PIN));
        Stream.of(low, high).filter(bound -> !bound.isNull()).forEach(bound -> ValueCodec.write(bound, out));
        if (pin != 0) {
            out.fixed64(pin);
        }
    }

    public static Range read(ByteReader in) {
        int has = in.upTo(IS_EMPTY);
        if (has == IS_EMPTY) {
            return EMPTY;
        }
        Value low = (has & HAS_LOW) == 0 ? Value.NULL : bound(in);
        Value high = (has & HAS_HIGH) == 0 ? Value.NULL : bound(in);
        return new Range(low, high, (has & HAS_PIN) == 0 ? 0 : in.fixed64() | Long.MIN_VALUE);
    }

    private static Value bound(ByteReader in) {
        Value value = ValueCodec.read(in);
        if (!isBound(value)) {
            throw new MalformedException("a bound is neither a number nor a time");
        }
        return value;
    }

    private static boolean clash(Value one, Value other) {
        return !one.isNull() && !other.isNull() && Order.Rank.of(one) != Order.Rank.of(other);
    }

    private static Value tighter(Value one, Value other, boolean greater) {
        int order = Order.directed(one, other, greater, false);
        return (order == 0 ? Order.byLook(one, other) : order) <= 0 ? one : other;
    }

    private static boolean isBeyond(Value value, Value bound, int sign) {
        return bound.isNull()
                || (Order.Rank.of(value) == Order.Rank.of(bound)
                        && Integer.signum(Order.byValue(value, bound)) == sign);
    }
}
