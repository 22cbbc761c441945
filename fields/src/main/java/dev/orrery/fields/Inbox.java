package dev.orrery.fields;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The neighbours that a device hears in a round. Whatever runs the device fills it, and may reuse it afterwards. */
public final class Inbox {
    private final @Nullable Inbox outer;
    private Export[] exports;
    private double[] lengths;
    private double[] lags;
    private int size;

    public Inbox() {
        this(null, 8);
    }

    private Inbox(@Nullable Inbox outer, int capacity) {
        this.outer = outer;
        exports = new Export[capacity];
        lengths = new double[capacity];
        lags = new double[capacity];
    }

    public void clear() {
        size = 0;
    }

    /**
     * Adds a neighbour's latest export, made or decoded by the device's own {@link Engine}. Fields keep this order.
     *
     * @param length the length of the link, above zero
     * @param lagSeconds how long ago the export arrived
     */
    public Inbox add(Export export, double length, double lagSeconds) {
        if (size == exports.length) {
            grow();
        }
        exports[size] = export;
        lengths[size] = length;
        lags[size] = lagSeconds;
        size++;
        return this;
    }

    private void grow() {
        exports = Arrays.copyOf(exports, size * 2);
        lengths = Arrays.copyOf(lengths, size * 2);
        lags = Arrays.copyOf(lags, size * 2);
    }

    int size() {
        return size;
    }

    Export export(int index) {
        return exports[index];
    }

    double length(int index) {
        return lengths[index];
    }

    double lagSeconds(int index) {
        return lags[index];
    }

    double longestLink() {
        double longest = 0;
        for (int i = 0; i < size; i++) {
            if (lengths[i] > longest) {
                longest = lengths[i];
            }
        }
        return longest;
    }

    /** The neighbours that have {@code key} in a slot. */
    Inbox agreeing(int slot, Object key) {
        Inbox agreeing = new Inbox(this, size);
        for (int i = 0; i < size; i++) {
            if (key.equals(exports[i].at(slot))) {
                agreeing.add(exports[i], lengths[i], lags[i]);
            }
        }
        return agreeing;
    }

    boolean isWithin(Inbox other) {
        return this == other || (outer != null && outer.isWithin(other));
    }
}
