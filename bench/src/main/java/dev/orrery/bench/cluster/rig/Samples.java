package dev.orrery.bench.cluster.rig;

import java.util.ArrayList;
import java.util.List;

/** Measurements of one quantity. */
public final class Samples {
    private final List<Double> values = new ArrayList<>();

    public void add(double value) {
        values.add(value);
    }

    /** By nearest rank, so it is always a value that was measured. */
    public double percentile(int percent) {
        return values.stream().sorted().toList().get(Math.max(0, (percent * values.size() + 99) / 100 - 1));
    }

    public double first() {
        return values.get(0);
    }

    public double mean() {
        return values.stream().mapToDouble(Double::doubleValue).average().orElseThrow();
    }
}
