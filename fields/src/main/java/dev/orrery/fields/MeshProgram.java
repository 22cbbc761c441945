package dev.orrery.fields;

import dev.orrery.api.OrreryException;
import java.time.Duration;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * A {@code fields} program, with what hosts must agree on to run it together.
 *
 * @param id with {@code version}, names the program: a host hears only neighbours that run the same of both
 * @param period the time between rounds
 * @param retention how long a neighbour's values last after they arrive; a few periods lets lost packets pass unnoticed
 * @param reactive whether news from a neighbour or a sensor starts a round at once, besides those of the period
 */
public record MeshProgram<R>(
        String id,
        int version,
        Program<R> program,
        Encoding encoding,
        Duration period,
        Duration retention,
        boolean reactive) {
    private static final Pattern ID = Pattern.compile("[A-Za-z0-9_.-]{1,64}");
    private static final Duration MIN_PERIOD = Duration.ofMillis(10);
    private static final Duration MAX_RETENTION = Duration.ofDays(30);

    public MeshProgram {
        Objects.requireNonNull(program);
        Objects.requireNonNull(encoding);
        require(ID.matcher(id).matches(), "a program's id must be 1 to 64 letters, digits, '_', '.' or '-'");
        require(version >= 0, "a program's version cannot be negative");
        require(period.compareTo(MIN_PERIOD) >= 0, "a program's period must be at least 10 ms");
        require(
                retention.compareTo(period) > 0 && retention.compareTo(MAX_RETENTION) <= 0,
                "a program's retention must be longer than its period, and at most 30 days");
    }

    /** With the standard encoding, a round a second, and values that last five. */
    public static <R> MeshProgram<R> of(String id, int version, Program<R> program) {
        return new MeshProgram<>(
                id, version, program, Encoding.standard(), Duration.ofSeconds(1), Duration.ofSeconds(5), false);
    }

    public MeshProgram<R> withEncoding(Encoding value) {
        return new MeshProgram<>(id, version, program, value, period, retention, reactive);
    }

    public MeshProgram<R> withTiming(Duration newPeriod, Duration newRetention) {
        return new MeshProgram<>(id, version, program, encoding, newPeriod, newRetention, reactive);
    }

    /** Makes changes travel as they happen, rather than one hop each period. Not for a program that counts its rounds. */
    public MeshProgram<R> reacting() {
        return new MeshProgram<>(id, version, program, encoding, period, retention, true);
    }

    private static void require(boolean condition, String rule) {
        if (!condition) {
            throw new OrreryException(OrreryException.Kind.BAD_INPUT, rule);
        }
    }
}
