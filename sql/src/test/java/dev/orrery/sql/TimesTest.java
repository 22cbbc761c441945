package dev.orrery.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Value;
import dev.orrery.sql.plan.Query;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Period;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Times as hosts really hold them, and as callers get them. */
class TimesTest {
    private static final Instant NOON = Instant.parse("2030-01-05T12:00:00Z");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "2030-01-05T12:00:00Z",
                "2030-01-05 12:00",
                "2030-1-5t12:00:00.000000000z",
                "2030/01/05 12:00:00 UTC",
                " 2030-01-05T13:30:00+01:30 ",
                "2030-01-05 07:00:00,0-05",
                "2030-01-05 12:00:00 +0000 UTC",
                "2030-01-05T14:00:00+0200"
            })
    void theUsualSpellingsOfATimestampAreOne(String text) {
        assertThat(Value.Timestamp.parse(text)).isEqualTo(Value.of(NOON));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "05/01/2030",
                "2030-02-30",
                "2030-01-05 25:00",
                "2030-01-05 12:00 CET",
                "0000-01-01",
                "12:00",
                "soon"
            })
    void anAmbiguousOrImpossibleTimestampIsLeftOut(String text) {
        Result result =
                new Fleet(List.of(Fleet.host("/a", Map.of("seen", text)))).ask("SELECT seen::TIMESTAMP FROM hosts");
        assertThat(result.rows()).hasToString("[[NULL]]");
        assertThat(result.warnings()).singleElement().asString().contains("is not a timestamp such as");
    }

    @Test
    void textBesideATimeIsReadAsOneAndANumberIsNot() {
        Fleet fleet = Fleet.of("seen=2030-01-05T11:58:00Z", "seen=2030-01-05T12:50:00+01:00", "seen=1893844740");
        Query query = Query.compile(
                "SELECT name, now() - seen FROM hosts WHERE seen > now() - INTERVAL 5 MINUTE",
                Limits.ONE_OFF,
                List.of(),
                NOON);
        Result result = query.answer(fleet.hosts());
        assertThat(result.rows()).hasToString("[[/h0, PT2M]]");
        assertThat(result.warnings()).singleElement().asString().contains("/h2", "to_timestamp(seconds)");
        assertThat(fleet.rows("SELECT to_timestamp(seen), epoch_ms(seen * 1000) FROM hosts WHERE name = '/h2'"))
                .isEqualTo("[['2030-01-05T11:59:00Z','2030-01-05T11:59:00Z']]");
        assertThat(Fleet.of("a=2030-01-01 b=2030-01-02T01:00:00Z").rows("SELECT b - a FROM hosts"))
                .isEqualTo("[['P1DT1H']]");
    }

    @Test
    void timesHaveAJsonAndAJavaForm() {
        List<Object> objects = List.of(NOON, Duration.ofHours(-25).minusMillis(500));
        Value value = Value.of(objects);
        assertThat(value.toJson()).isEqualTo("[\"2030-01-05T12:00:00Z\",\"P-1DT-1H-0.5S\"]");
        assertThat(value.toJava()).isEqualTo(objects);
        assertThat(Value.of(NOON.atOffset(ZoneOffset.ofHours(2)))).isEqualTo(Value.of(NOON));
        assertThat(Value.of(Period.of(1, 2, 3))).hasToString("P1Y2M3D");
        assertThatThrownBy(() -> Value.of(Instant.MAX)).hasMessageContaining("years 1 to 9999");
        assertThatThrownBy(() -> Value.of(LocalDate.EPOCH)).hasMessageContaining("an Instant");
    }

    @Test
    void aTimeOutOfRangeIsLeftOut() {
        Result result = Fleet.of("v=9223372036854775807", "v=1e300", "v=9000")
                .ask(
                        "SELECT DATE '2030-01-01' + to_years(v), to_timestamp(v * v * v * v), INTERVAL 99 YEAR * v FROM hosts");
        assertThat(result.rows()).allMatch(row -> row.stream().allMatch(Value::isNull));
        assertThat(result.warnings()).anyMatch(warning -> warning.contains("out of range"));
    }
}
