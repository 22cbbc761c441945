package dev.orrery.daemon.text;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Staleness;
import java.math.BigDecimal;

/** Parses an attribute's tolerance: how far a number may move before standing answers are updated. */
public final class Tolerances {
    private Tolerances() {}

    /** From a distance such as {@code 0.1}, or a share such as {@code 5%}. */
    public static Staleness parse(String text) {
        boolean percent = text.endsWith("%");
        try {
            double number = new BigDecimal(
                            text.substring(0, text.length() - (percent ? 1 : 0)).strip())
                    .doubleValue();
            return percent ? Staleness.NONE.withTolerancePercent(number) : Staleness.NONE.withTolerance(number);
        } catch (NumberFormatException e) {
            throw new OrreryException(BAD_INPUT, "the tolerance '" + text + "' is not a distance such as 0.1 or 5%");
        }
    }
}
