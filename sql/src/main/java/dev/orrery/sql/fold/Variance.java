package dev.orrery.sql.fold;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Variance and standard deviation, by the pairwise update of Chan, Golub and LeVeque, which stays accurate when the
 * mean is large.
 */
final class Variance implements Fold<Variance.Moments> {
    /** The squares of numbers up to this size cannot overflow in any fleet. */
    private static final double MAX_TERM = 1e140;

    /** {@code squares} is the sum of the squared distances from the mean. */
    record Moments(long count, double mean, double squares) {}

    private final boolean sample;
    private final boolean root;

    Variance(String function) {
        this.sample = !function.endsWith("_pop");
        this.root = function.startsWith("stddev");
    }

    @Override
    public @Nullable Moments lift(Value[] input) {
        return input[0].isNull() ? null : new Moments(1, Sum.bounded(input[0], MAX_TERM), 0);
    }

    @Override
    public Moments merge(List<Moments> parts) {
        long count = 0;
        double mean = 0;
        double squares = 0;
        for (Moments part : parts) {
            double share = part.count / ((double) count + (double) part.count);
            double distance = part.mean - mean;
            mean += distance * share;
            squares += part.squares + distance * distance * (double) count * share;
            count = Count.add(count, part.count);
        }
        return new Moments(count, mean, squares);
    }

    @Override
    public Value finish(Moments moments) {
        long freedom = sample ? moments.count - 1 : moments.count;
        if (freedom == 0) {
            return Value.NULL;
        }
        double variance = moments.squares / (double) freedom;
        return new Value.Real(root ? Math.sqrt(variance) : variance);
    }

    @Override
    public int maxBytes() {
        return Count.MAX_BYTES + 2 * Double.BYTES;
    }

    @Override
    public void write(Moments moments, ByteWriter out) {
        out.varint(moments.count).real(moments.mean);
        if (moments.count > 1) {
            out.real(moments.squares);
        }
    }

    @Override
    public Moments read(ByteReader in) {
        long count = Count.readPositive(in);
        return new Moments(count, in.real(), count > 1 ? in.real() : 0);
    }
}
