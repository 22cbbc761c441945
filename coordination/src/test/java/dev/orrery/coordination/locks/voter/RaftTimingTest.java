package dev.orrery.coordination.locks.voter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RaftTimingTest {
    @ParameterizedTest
    @CsvSource({"0, 1", "250, 250", "2147483647, 30000"})
    void thePeriodThatAPeerTellsOfIsBounded(long toldMillis, long takenMillis) {
        ByteWriter out = new ByteWriter();
        new RaftTiming.Pace(toldMillis, 0).write(out);

        assertThat(RaftTiming.Pace.read(new ByteReader(out.toByteArray())).heartbeatMillis())
                .isEqualTo(takenMillis);
    }
}
