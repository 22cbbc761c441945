package dev.orrery.bench.interfaces;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Samples;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;

/** Repeats a step, and gives the median time of the later half of its runs. */
final class Stopwatch {
    /** What is timed. Its result is kept, so that the compiler cannot drop the work. */
    interface Step {
        Object run() throws IOException;
    }

    private static final int MIN_RUNS = 6;
    private static final Object[] KEPT = new Object[1];

    private Stopwatch() {}

    /** @param batch how many runs to time at once, for a step that is quicker than reading the clock */
    static double millis(double seconds, int batch, Step step) throws IOException {
        List<Double> times = new ArrayList<>();
        double end = Clock.millis() + seconds * 1000;
        while (times.size() < MIN_RUNS || Clock.millis() < end) {
            double start = Clock.millis();
            for (int i = 0; i < batch; i++) {
                KEPT[0] = step.run();
            }
            times.add((Clock.millis() - start) / batch);
        }
        Samples warm = new Samples();
        times.subList(times.size() / 2, times.size()).forEach(warm::add);
        return warm.percentile(50);
    }

    /** To two figures, or three from 100 up. */
    static String format(double value) {
        return BigDecimal.valueOf(value)
                .round(new MathContext(value < 100 ? 2 : 3))
                .toPlainString();
    }
}
