package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ValueTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "0",
                "-0",
                "42",
                "-7",
                "1.10",
                "1.0",
                "0.0001",
                "1E5",
                "1e-7",
                "9223372036854775807",
                "9223372036854775808"
            })
    void aJsonNumberIsANumberThatKeepsItsSpelling(String cell) {
        Value value = Value.parse(cell);
        assertThat(value).isInstanceOf(Value.Numeric.class).isEqualTo(Value.fromJson(cell));
        assertThat(((Value.Numeric) value).doubleValue()).isEqualTo(Double.parseDouble(cell));
        assertThat(value.display()).isEqualTo(cell).isEqualTo(value.toJson());
        assertRoundTrips(value);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "", "007", "1.2.3", "+1", "1.", ".5", "1e", "1.e5", "-", " 1", "0x10", "NaN", "TRUE", "null", "[1]",
                "12e4567", "١"
            })
    void anyOtherCellIsText(String cell) {
        assertThat(Value.parse(cell)).isEqualTo(new Value.Text(cell));
    }

    @Test
    void aDoubleIsWrittenInTheFewestDigitsThatReadBack() {
        Random random = new Random(1);
        for (int i = 0; i < 20_000; i++) {
            BigDecimal written =
                    BigDecimal.valueOf(random.nextLong() >> random.nextInt(16, 63), random.nextInt(-20, 30));
            String shown = Value.of(written.doubleValue()).display();
            assertThat(new BigDecimal(shown)).isEqualByComparingTo(written);
            double size = Math.abs(written.doubleValue());
            boolean plain = size == 0 || (size >= 1e-4 && size < 1e16);
            assertThat(shown).matches(plain ? "-?(0|[1-9]\\d*)\\.(0|\\d*[1-9])" : "-?[1-9](\\.\\d*[1-9])?e[+-]\\d\\d");
        }
    }

    @Test
    void aChangeOfSpellingIsAChange() {
        assertThat(Value.parse("1.10")).isNotEqualTo(Value.parse("1.1"));
        assertThat(Value.parse("1.0")).isNotEqualTo(Value.parse("1"));
        assertThat(Value.parse("1.1")).isEqualTo(Value.of(1.1)).isEqualTo(Value.of(1.1f));
    }

    @Test
    void javaObjectsComeBack() {
        Map<String, Object> object = Map.of("a", Arrays.asList(1L, 2.5, "x", true, null), "b", Map.of());
        assertThat(Value.of(object).toJava()).isEqualTo(object);
        assertThat(Value.fromJson(Value.of(object).toJson())).isEqualTo(Value.of(object));
    }

    @Test
    void otherJavaObjectsAreRefusedWithTheCause() {
        assertThatThrownBy(() -> Value.of(new int[0])).hasMessageContaining("int[] cannot be a value");
        assertThatThrownBy(() -> Value.of(Map.of(1, 2))).hasMessageContaining("keys must be text");
        List<Object> loop = new ArrayList<>();
        loop.add(loop);
        assertThatThrownBy(() -> Value.of(loop))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("limit of 64");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "[1",
                "[1,]",
                "{\"a\":1,\"a\":2}",
                "1 2",
                "nope",
                "NaN",
                "'a'",
                "\"a\nb\"",
                "{\"a\":",
                "01",
                "+1",
                "[1}",
                "/**/1"
            })
    void badJsonGetsOnePlainLine(String json) {
        assertThatThrownBy(() -> Value.fromJson(json))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageStartingWith("invalid JSON")
                .hasMessageNotContainingAny("\n", "Feature", "Source");
    }

    @Test
    void jsonMayNestToTheLimitAndNoFurther() {
        assertRoundTrips(Value.fromJson("[".repeat(64) + "]".repeat(64)));
        assertThatThrownBy(() -> Value.fromJson("[".repeat(65) + "]".repeat(65)))
                .hasMessageContaining("limit of 64");
    }

    @Test
    void jsonIsValidWhateverTheValue() {
        assertThat(Value.of(List.of(Double.NaN, Double.NEGATIVE_INFINITY)).toJson())
                .isEqualTo("[\"NaN\",\"-Infinity\"]");
        Value hostile = Value.of(Map.of("\"\n", "\u001b[2J\\\"</script>\0"));
        assertThat(hostile.toJson()).doesNotContain("\n", "\u001b", "\0");
        assertThat(Value.fromJson(hostile.toJson())).isEqualTo(hostile);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 126, 127, 128, 239, 240, 255, 256, 16_383, 16_384, 65_535, 65_536})
    void countsAndLengthsAroundEachBoundaryRoundTrip(int size) {
        assertRoundTrips(Value.of(size));
        assertRoundTrips(Value.of(-size));
        assertRoundTrips(Value.of("x".repeat(size)));
        assertRoundTrips(Value.of(Map.of("é€😀\ud800".repeat(size), Collections.nCopies(size, "\udc00"))));
    }

    @Test
    void textThatIsNotUtf8IsReadWithItsTrueSize() {
        assertRoundTrips(ValueCodec.read(new ByteReader(new byte[] {6, 3, 'a', (byte) 0xFF, (byte) 0xC3})));
    }

    @Test
    void everyDoubleSurvivesBytesAndText() {
        Random random = new Random(1);
        for (int i = 0; i < 5000; i++) {
            double number =
                    i % 2 == 0 ? Double.longBitsToDouble(random.nextLong()) : random.nextInt() / Math.pow(10, i % 9);
            assertRoundTrips(Value.of(number));
            if (Double.isFinite(number)) {
                assertThat(Value.parse(Value.of(number).display())).isEqualTo(Value.of(number));
            }
        }
        assertRoundTrips(Value.of(-0.0));
    }

    private static void assertRoundTrips(Value value) {
        ByteWriter out = new ByteWriter();
        ValueCodec.write(value, out);
        assertThat(value.sizeBytes()).isEqualTo(out.size());
        assertThat(ValueCodec.read(new ByteReader(out.toByteArray()))).isEqualTo(value);
    }
}
