package dev.orrery.bench.cluster;

import java.util.Locale;
import java.util.Optional;

/** What Orrery aims for in one {@link Figure}, and how that row is written. */
sealed interface Target {
    /** The peer that did best in a row. */
    record Best(Contender peer, double value) {}

    String describe(Optional<Best> best);

    String format(double value);

    /** Orrery's figure, and whether it meets the target. */
    String judge(double orrery, Optional<Best> best);

    private static String verdict(boolean met) {
        return met ? "met" : "**missed**";
    }

    /** So many times better than the best peer of the run. */
    record TimesBetter(int factor, int factorOverConsul) implements Target {
        TimesBetter(int factor) {
            this(factor, factor);
        }

        @Override
        public String describe(Optional<Best> best) {
            return best.map(of -> factorOver(of) + "x " + of.peer().label).orElse("");
        }

        @Override
        public String format(double value) {
            return String.format(Locale.ROOT, value < 100 ? "%.1f" : "%,.0f", value);
        }

        /** The ratio is rounded down, so that a near miss never reads as the target. */
        @Override
        public String judge(double orrery, Optional<Best> best) {
            return format(orrery)
                    + best.map(of -> String.format(
                                    Locale.ROOT,
                                    " (%.1fx, %s)",
                                    Math.floor(of.value() / orrery * 10) / 10,
                                    verdict(orrery * factorOver(of) <= of.value())))
                            .orElse("");
        }

        private int factorOver(Best best) {
            return best.peer().isConsul() ? factorOverConsul : factor;
        }
    }

    /** A limit that does not depend on a peer. */
    record AtMost(double limit) implements Target {
        @Override
        public String describe(Optional<Best> best) {
            return Double.toString(limit);
        }

        @Override
        public String format(double value) {
            return String.format(Locale.ROOT, "%.2f", value);
        }

        @Override
        public String judge(double orrery, Optional<Best> best) {
            return format(orrery) + " (" + verdict(orrery <= limit) + ")";
        }
    }

    /** A count that should be 0. */
    record None() implements Target {
        @Override
        public String describe(Optional<Best> best) {
            return "none";
        }

        @Override
        public String format(double value) {
            return String.format(Locale.ROOT, "%,.0f", value);
        }

        @Override
        public String judge(double orrery, Optional<Best> best) {
            return format(orrery) + " (" + verdict(orrery == 0) + ")";
        }
    }
}
