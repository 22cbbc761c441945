package dev.orrery.sql.fold;

import com.datadoghq.sketch.ddsketch.DDSketch;
import com.datadoghq.sketch.ddsketch.mapping.IndexMapping;
import com.datadoghq.sketch.ddsketch.mapping.LogarithmicMapping;
import com.datadoghq.sketch.ddsketch.store.SparseStore;
import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.MemoryMeter;
import dev.orrery.sql.eval.Args;
import dev.orrery.sql.eval.Distributions;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** approx_quantile, on DDSketch. Its bins travel as an immutable sorted list, and become a sketch again to finish. */
final class QuantileSketch implements Fold<QuantileSketch.Bins> {
    /** With the result cut to four digits, this keeps it within 1%. */
    private static final IndexMapping MAPPING = new LogarithmicMapping(0.009);

    private static final MathContext DIGITS = new MathContext(4);
    private static final double MAX_MAGNITUDE = 1e300;
    private static final double MIN_MAGNITUDE = 1e-300;
    private static final int BIAS = MAPPING.index(MIN_MAGNITUDE) - 1;
    private static final int MAX_KEY = MAPPING.index(MAX_MAGNITUDE) - BIAS;
    private static final Comparator<Bin> BY_KEY = Comparator.comparingInt(Bin::key);

    /** The key has the sign of its values, and grows with them. */
    record Bin(int key, long count) {}

    record Bins(boolean integers, List<Bin> bins) {}

    private final Value fractions;

    /** Takes a fraction from 0 to 1, or a list of them. */
    QuantileSketch(Value fractions) {
        this.fractions = fractions;
    }

    @Override
    public @Nullable Bins lift(Value[] input) {
        if (input[0].isNull()) {
            return null;
        }
        double value = Sum.bounded(input[0], MAX_MAGNITUDE);
        int key = Math.abs(value) < MIN_MAGNITUDE ? 0 : MAPPING.index(Math.abs(value)) - BIAS;
        return new Bins(input[0] instanceof Value.Int, List.of(new Bin(value < 0 ? -key : key, 1)));
    }

    @Override
    public Bins merge(List<Bins> parts) {
        List<Bin> bins = SortedLists.merge(
                parts.stream().map(Bins::bins).toList(),
                BY_KEY,
                tied -> new Bin(tied.get(0).key, total(tied)),
                Long.MAX_VALUE);
        return new Bins(parts.stream().allMatch(Bins::integers), bins);
    }

    @Override
    public Value finish(Bins partial) {
        DDSketch sketch = new DDSketch(MAPPING, SparseStore::new);
        for (Bin bin : partial.bins) {
            sketch.accept(Integer.signum(bin.key) * MAPPING.value(Math.abs(bin.key) + BIAS), (double) bin.count);
        }
        long count = total(partial.bins);
        UnaryOperator<Value> quantile = fraction -> quantile(sketch, count, Args.real(fraction), partial.integers);
        return fractions instanceof Value.Array list
                ? new Value.Array(list.items().stream().map(quantile).toList())
                : quantile.apply(fractions);
    }

    /** Aims at the rank that SQL's quantile_disc takes, where DDSketch would round down. */
    private static Value quantile(DDSketch sketch, long count, double fraction, boolean integers) {
        double rank = (double) Distributions.rank(fraction, count);
        double value = sketch.getValueAtQuantile(Math.min(1, (rank - 0.5) / (double) Math.max(1, count - 1)));
        return integers
                ? new Value.Int(Math.round(value))
                : new Value.Real(new BigDecimal(value, DIGITS).doubleValue());
    }

    private static long total(List<Bin> bins) {
        return bins.stream().mapToLong(Bin::count).reduce(0, Count::add);
    }

    @Override
    public String holds() {
        return "about 2 bytes for each 1.8% step that holds a value";
    }

    @Override
    public void write(Bins partial, ByteWriter out) {
        out.bool(partial.integers).varint(partial.bins.size());
        long previous = 0;
        for (Bin bin : partial.bins) {
            out.signed(bin.key - previous).varint(bin.count);
            previous = bin.key;
        }
    }

    @Override
    public Bins read(ByteReader in) {
        boolean integers = in.bool();
        List<Bin> bins = new ArrayList<>();
        long key = 0;
        for (long left = Count.readPositive(in); left > 0; left--) {
            key += in.signed();
            if (key < -MAX_KEY || key > MAX_KEY) {
                throw new MalformedException("a sketch's bin is out of range");
            }
            MemoryMeter.charge(MemoryMeter.OBJECT_BYTES);
            bins.add(new Bin((int) key, Count.readPositive(in)));
        }
        return new Bins(integers, SortedLists.checked(bins, BY_KEY, true, Long.MAX_VALUE));
    }
}
