package dev.orrery.fields;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EncodingTest {
    private enum Colour {
        RED,
        GREEN
    }

    private record Reading<T>(
            String place, double value, Colour colour, List<T> history, Optional<NodeId> by, Duration age) {}

    private static final Encoding ENCODING = Encoding.standard()
            .with(Colour.class)
            .with(Reading.class)
            .with(Duration.class, (age, out) -> out.signed(age.toMillis()), in -> Duration.ofMillis(in.signed()));

    private static Object carried(Object value, Encoding encoding) {
        return new Line<>(round -> round.neighbors("v", value).valueOf(NodeId.of(1)), 1)
                .with(encoding)
                .after(2)
                .get(0)
                .orElseThrow();
    }

    @Test
    void valuesReachNeighboursUnchanged() {
        Reading<Long> reading = new Reading<>(
                "café",
                0.1,
                Colour.GREEN,
                List.of(1L, Long.MIN_VALUE),
                Optional.of(NodeId.of("/eu/a")),
                Duration.ofSeconds(3));
        for (Object value :
                List.of(true, -7, 3.0, -3.0, -0.0, 0.5, 1e300, Double.NaN, Double.NEGATIVE_INFINITY, "", reading)) {
            assertThat(carried(value, ENCODING)).isEqualTo(value);
        }
    }

    @Test
    void anUnknownTypeIsNamed() {
        assertThatThrownBy(() -> carried(Colour.RED, Encoding.standard()))
                .hasMessageContaining("Colour")
                .hasMessageContaining("Encoding.with");
    }

    @Test
    void aPulseMessageIsFourteenBytesAndItsLeadersName() {
        Engine<NodeId> engine = new Engine<>(round -> Election.pulse().leader(round, "leader"), Duration.ofSeconds(1));
        Device<NodeId> device = engine.device(NodeId.of("/eu/ams/web1"));
        IntStream.range(0, 10_000).forEach(second -> device.run(new Inbox(), second));
        assertThat(engine.encode(device.export(), Encoding.standard())).hasSize(14 + "/eu/ams/web1".length());
    }

    @Test
    void damagedBytesAreReadOrRefusedAndNothingElse() {
        Program<NodeId> program = round -> Election.feedback()
                .leader(round, Election.pulse().leader(round, "p").name());
        Engine<NodeId> engine = new Engine<>(program, Duration.ofSeconds(1));
        Device<NodeId> device = engine.device(NodeId.of("a"));
        device.run(new Inbox(), 0);
        byte[] whole = engine.encode(device.export(), ENCODING);
        SplittableRandom random = new SplittableRandom(1);
        int refused = 0;
        for (int i = 0; i < 5000; i++) {
            byte[] bytes = Arrays.copyOf(whole, i % 2 == 0 ? whole.length : 1 + random.nextInt(whole.length));
            bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
            try {
                engine.decode(NodeId.of("b"), bytes, ENCODING);
            } catch (MalformedException e) {
                refused++;
            }
        }
        assertThat(refused).isBetween(2500, 4999);
    }

    @Test
    void aReaderThatThrowsRefusesTheValue() {
        Encoding encoding = Encoding.standard().with(Duration.class, (value, out) -> out.bool(true), in -> {
            throw new ArithmeticException("a user's bug");
        });
        ByteWriter out = new ByteWriter();
        encoding.write(Duration.ZERO, out);

        assertThatThrownBy(() -> encoding.read(new ByteReader(out.toByteArray())))
                .isInstanceOf(OrreryException.class)
                .hasMessageContaining("a user's bug");
    }
}
