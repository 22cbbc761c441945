package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import org.jspecify.annotations.Nullable;

/**
 * A scalar function.
 *
 * @param strict whether any NULL argument makes the result NULL
 * @param scans whether its time grows with the size of its arguments and result
 * @param sample a first argument that always fits, with which constant later ones are tried at compile time
 * @param samplesLast whether the sample stands instead for every argument after a constant first
 */
record Scalar(
        int minArgs,
        int maxArgs,
        boolean strict,
        boolean scans,
        @Nullable Value sample,
        boolean samplesLast,
        Body body) {
    static final int MANY = Integer.MAX_VALUE;

    /** Throws {@link InvalidValue} to leave the result out. */
    interface Body {
        Value apply(Args args);
    }

    static Scalar of(int arity, Body body) {
        return of(arity, arity, body);
    }

    static Scalar of(int minArgs, int maxArgs, Body body) {
        return new Scalar(minArgs, maxArgs, true, true, null, false, body);
    }

    Scalar seeingNulls() {
        return new Scalar(minArgs, maxArgs, false, scans, sample, samplesLast, body);
    }

    Scalar inConstantTime() {
        return new Scalar(minArgs, maxArgs, strict, false, sample, samplesLast, body);
    }

    Scalar triedOn(Value first) {
        return new Scalar(minArgs, maxArgs, strict, scans, first, false, body);
    }

    Scalar triedOnLast(Value last) {
        return new Scalar(minArgs, maxArgs, strict, scans, last, true, body);
    }
}
