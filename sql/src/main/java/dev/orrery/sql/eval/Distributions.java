package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Computes quantiles, modes and histograms from a distribution: a sorted list of distinct values, and a list of their
 * cumulative counts. Functions with a colon in their name are internal to the planner.
 */
public final class Distributions {
    public static final String CONTINUOUS = "quantile_cont:";
    public static final String DISCRETE = "quantile_disc:";
    public static final String MEDIAN = "median:";
    public static final String MODE = "mode:";
    public static final String HISTOGRAM = "histogram:";
    public static final String BIN = "bin:";

    private static final int QUANTILE_STEPS = 512;
    private static final int MAX_BINS = 10_000;
    private static final String OVERFLOW = "Infinity";

    private final List<Value> values;
    private final List<Value> running;

    private Distributions(Args args) {
        this.values = Args.list(args.list(0).get(0));
        this.running = Args.list(args.list(0).get(1));
    }

    static @Nullable Scalar find(String name) {
        return switch (name) {
            case CONTINUOUS, DISCRETE, MEDIAN ->
                Scalar.of(3, args -> new Distributions(args).quantiles(name, args))
                        .inConstantTime();
            case MODE -> Scalar.of(1, args -> new Distributions(args).mode());
            case HISTOGRAM -> Scalar.of(1, 2, args -> new Distributions(args).histogram(args));
            case BIN -> Scalar.of(2, Distributions::bin);
            case "equi_width_bins" -> Scalar.of(4, Distributions::evenBins);
            default -> null;
        };
    }

    /** The place, from 1, that SQL's quantile_disc takes among so many values. */
    public static long rank(double fraction, long count) {
        BigDecimal exact = BigDecimal.valueOf(fraction).multiply(BigDecimal.valueOf(count));
        return Math.max(1, exact.setScale(0, RoundingMode.CEILING).longValue());
    }

    /** The arguments after the distribution are a fraction or a list of them, and whether to count from the top. */
    private Value quantiles(String name, Args args) {
        boolean measurable = values.get(0) instanceof Value.Numeric || Times.isTime(values.get(0));
        boolean continuous = name.equals(CONTINUOUS) || (name.equals(MEDIAN) && measurable);
        UnaryOperator<Value> quantile = fraction -> {
            args.spend(QUANTILE_STEPS);
            return args.context().spendOn(quantile(Args.real(fraction), continuous, args.get(2) == Value.Bool.TRUE));
        };
        return args.get(1) instanceof Value.Array list
                ? new Value.Array(list.items().stream().map(quantile).toList())
                : quantile.apply(args.get(1));
    }

    private Value quantile(double fraction, boolean continuous, boolean descending) {
        long count = upTo(values.size() - 1);
        LongFunction<Value> nth = index -> at(descending ? count - 1 - index : index);
        if (!continuous) {
            return nth.apply(rank(fraction, count) - 1);
        }
        double place = (double) (count - 1) * fraction;
        Value low = nth.apply((long) Math.floor(place));
        Value high = nth.apply((long) Math.ceil(place));
        double share = place - Math.floor(place);
        if (Times.isTime(low)) {
            long micros = Times.micros(low) + Math.round((double) (Times.micros(high) - Times.micros(low)) * share);
            return low instanceof Value.Timestamp ? Times.timestamp(micros) : Times.span(micros);
        }
        double gap = Args.real(high) - Args.real(low);
        return new Value.Real(
                Double.isFinite(gap)
                        ? Args.real(low) + gap * share
                        : Args.real(low) * (1 - share) + Args.real(high) * share);
    }

    /** The value at this position in sorted order, counted from 0. */
    private Value at(long index) {
        int found = Collections.binarySearch(running, new Value.Int(index + 1), Order::byValue);
        return values.get(found >= 0 ? found : -found - 1);
    }

    private long upTo(int position) {
        return position < 0 ? 0 : Args.integer(running.get(position));
    }

    private long count(int position) {
        return upTo(position) - upTo(position - 1);
    }

    private Value mode() {
        int best = 0;
        for (int i = 1; i < values.size(); i++) {
            best = count(i) > count(best) ? i : best;
        }
        return values.get(best);
    }

    /** With a list of bounds, the values are what {@link #bin} gave. */
    private Value histogram(Args args) {
        Map<String, Value> counts = new LinkedHashMap<>();
        List<Value> bounds = args.count() > 1 ? args.list(1) : null;
        for (Value bound : bounds == null ? List.<Value>of() : ListFunctions.sorted(bounds, false, args.context())) {
            counts.put(bound.display(), new Value.Int(0));
        }
        for (int i = 0; i < values.size(); i++) {
            args.spend(4L * Context.ITEM_STEPS);
            Value key = bounds == null ? values.get(i) : ListFunctions.item(bounds, (int) Args.integer(values.get(i)));
            counts.merge(key.isNull() ? OVERFLOW : key.display(), new Value.Int(count(i)), NumberFunctions::add);
        }
        return new Value.Obj(counts);
    }

    /** The position of the least bound that is no less than the value, or 0 if there is none. */
    private static Value bin(Args args) {
        List<Value> bounds = args.list(1);
        Context context = args.context();
        int best = -1;
        for (int i = 0; i < bounds.size(); i++) {
            context.spend(Context.ITEM_STEPS);
            Value bound = bounds.get(i);
            if (Comparisons.order(context.spendOn(args.get(0)), bound, false, context) <= 0
                    && (best < 0 || Comparisons.order(bound, context.spendOn(bounds.get(best)), false, context) < 0)) {
                best = i;
            }
        }
        return new Value.Int(best + 1L);
    }

    /** The upper bounds of bins from a least value to a greatest. Nice ones are multiples of 1, 2 or 5 times a power of ten. */
    private static Value evenBins(Args args) {
        long count = args.integer(2);
        if (count < 1 || count > MAX_BINS || args.real(0) > args.real(1)) {
            throw new InvalidValue("equi_width_bins takes a least value, a greatest, and from 1 to 10,000 bins");
        }
        args.spend(8L * QUANTILE_STEPS * count);
        BigDecimal low = BigDecimal.valueOf(args.real(0));
        BigDecimal high = BigDecimal.valueOf(args.real(1));
        BigDecimal step =
                high.subtract(low, MathContext.DECIMAL128).divide(BigDecimal.valueOf(count), MathContext.DECIMAL128);
        if (args.get(3) == Value.Bool.TRUE && step.signum() > 0) {
            step = nice(step);
            high = high.divide(step, 0, RoundingMode.CEILING).multiply(step);
            count *= 2;
        }
        boolean whole = args.get(0) instanceof Value.Int && args.get(1) instanceof Value.Int;
        Set<Value> bounds = new TreeSet<>(Order::byValue);
        for (long i = 0; i < count && (i == 0 || high.compareTo(low) > 0); i++) {
            double bound = high.doubleValue();
            if (!Double.isFinite(bound)) {
                throw new InvalidValue("the bounds are too large");
            }
            bounds.add(whole ? new Value.Int((long) bound) : new Value.Real(bound));
            high = high.subtract(step, MathContext.DECIMAL128);
        }
        return new Value.Array(List.copyOf(bounds));
    }

    private static BigDecimal nice(BigDecimal step) {
        int exponent = step.precision() - step.scale() - 1;
        double leading = step.scaleByPowerOfTen(-exponent).doubleValue();
        int rounded = leading < 1.5 ? 1 : leading < 3.5 ? 2 : leading < 7.5 ? 5 : 10;
        return BigDecimal.valueOf(rounded).scaleByPowerOfTen(exponent);
    }
}
