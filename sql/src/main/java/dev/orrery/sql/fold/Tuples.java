package dev.orrery.sql.fold;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.ValueCodec;
import dev.orrery.sql.eval.Context;
import dev.orrery.sql.eval.Order;
import java.util.Arrays;
import java.util.List;

/** Orders and encodes arrays of values of one length. */
public final class Tuples {
    /** A field to sort by. */
    public record Key(int field, boolean descending, boolean nullsFirst) {}

    private Tuples() {}

    public static int byKeys(List<Key> keys, Value[] left, Value[] right) {
        for (Key key : keys) {
            int order = Order.directed(left[key.field], right[key.field], key.descending, key.nullsFirst);
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }

    public static int byIdentity(Value[] left, Value[] right) {
        for (int i = 0; i < left.length; i++) {
            int order = Order.byIdentity(left[i], right[i]);
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }

    public static int byLook(Value[] left, Value[] right) {
        return Arrays.compare(left, right, Order::byLook);
    }

    public static void write(Value[] tuple, ByteWriter out) {
        for (Value value : tuple) {
            ValueCodec.write(value, out);
        }
    }

    public static Value[] read(ByteReader in, int width) {
        Value[] tuple = new Value[width];
        for (int i = 0; i < width; i++) {
            tuple[i] = readValue(in);
        }
        return tuple;
    }

    static Value readValue(ByteReader in) {
        Value value = ValueCodec.read(in);
        if (value.nesting() > Context.MAX_NESTING + 1) {
            throw new MalformedException("a value nests deeper than a host's or a row of them can");
        }
        return value;
    }
}
