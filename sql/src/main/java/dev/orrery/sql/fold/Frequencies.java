package dev.orrery.sql.fold;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.ValueCodec;
import dev.orrery.sql.eval.Order;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Each distinct value, in order, with its count. It finishes as what {@link Distributions} reads. */
final class Frequencies implements Fold<List<Frequencies.Entry>> {
    private static final Comparator<Entry> BY_VALUE = (left, right) -> Order.byIdentity(left.value, right.value);

    record Entry(Value value, long count) {}

    private final boolean oneType;
    private final boolean distinct;

    /** With {@code oneType}, the result has only the type that ranks first. With {@code distinct}, each value counts once. */
    Frequencies(boolean oneType, boolean distinct) {
        this.oneType = oneType;
        this.distinct = distinct;
    }

    @Override
    public @Nullable List<Entry> lift(Value[] input) {
        return input[0].isNull() ? null : List.of(new Entry(input[0], 1));
    }

    @Override
    public List<Entry> merge(List<List<Entry>> parts) {
        return SortedLists.merge(parts, BY_VALUE, Frequencies::combine, Long.MAX_VALUE);
    }

    private static Entry combine(List<Entry> tied) {
        Value value = tied.get(0).value;
        long count = 0;
        for (Entry entry : tied) {
            value = Order.byLook(entry.value, value) < 0 ? entry.value : value;
            count = Count.add(count, entry.count);
        }
        return new Entry(value, count);
    }

    @Override
    public Value finish(List<Entry> entries) {
        Order.Rank first = Order.Rank.of(entries.get(0).value);
        List<Value> values = new ArrayList<>(entries.size());
        List<Value> running = new ArrayList<>(entries.size());
        long total = 0;
        for (Entry entry : entries) {
            if (!oneType || Order.Rank.of(entry.value) == first) {
                total = Count.add(total, distinct ? 1 : entry.count);
                values.add(entry.value);
                running.add(new Value.Int(total));
            }
        }
        return new Value.Array(List.of(new Value.Array(values), new Value.Array(running)));
    }

    @Override
    public void write(List<Entry> entries, ByteWriter out) {
        out.varint(entries.size());
        for (Entry entry : entries) {
            ValueCodec.write(entry.value, out);
            out.varint(entry.count);
        }
    }

    @Override
    public List<Entry> read(ByteReader in) {
        List<Entry> entries = in.list(item -> new Entry(Tuples.readValue(item), Count.readPositive(item)));
        SortedLists.checked(entries, BY_VALUE, true, Long.MAX_VALUE);
        if (entries.isEmpty() || entries.get(entries.size() - 1).value.isNull()) {
            throw new MalformedException("a distribution lacks a value");
        }
        return entries;
    }

    @Override
    public String holds() {
        return "every distinct value and its count";
    }
}
