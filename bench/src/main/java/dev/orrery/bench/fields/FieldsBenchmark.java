package dev.orrery.bench.fields;

import java.io.IOException;
import java.util.List;
import java.util.Locale;

/** Runs the measurement that the first argument names. */
public final class FieldsBenchmark {
    private FieldsBenchmark() {}

    public static void main(String[] args) throws IOException {
        switch (args.length == 0 ? "speed" : args[0]) {
            case "speed" -> Speed.besideProtelis();
            case "rate" -> row("%.0f", Speed.rate(args[1], Integer.parseInt(args[2])));
            case "million" -> Speed.million();
            case "recovery" -> ElectionRounds.recovery(List.of(args).subList(1, args.length));
            case "scramble" -> ElectionRounds.scramble();
            case "conditions" -> ElectionRounds.conditions();
            default -> {
                System.err.println("Choose one of: speed, million, recovery [FILE[@RADIUS]...], scramble, conditions");
                System.exit(2);
            }
        }
    }

    static void row(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }
}
