package dev.orrery.daemon.text;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import java.util.OptionalDouble;

/** A neighbour as a command line gives it: {@code ADDR} or {@code ADDR=COST}. */
public record NeighborArgument(String address, OptionalDouble cost) {
    public static NeighborArgument parse(String text) {
        String[] parts = text.split("=", 2);
        if (parts.length == 1) {
            return new NeighborArgument(text, OptionalDouble.empty());
        }
        if (!parts[1].strip().matches("\\d{1,15}(\\.\\d{1,15})?")) {
            throw new OrreryException(BAD_INPUT, "the cost in '" + text + "' is not a number such as 3 or 0.5");
        }
        return new NeighborArgument(parts[0], OptionalDouble.of(Double.parseDouble(parts[1])));
    }
}
