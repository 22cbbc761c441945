package dev.orrery.protocol.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
import org.junit.jupiter.api.Test;

class QueueReportTest {
    private static final Address MEASURER = Address.ipv4(0x7F000001, 1);
    private static final Address RELAY = Address.ipv4(0x7F000001, 2);

    private final Time time = new Time();
    private final RoundTrips roundTrips = new RoundTrips(time, null);

    @Test
    void aPeerIsTheReporterOnlyWhileItsOwnReportCounts() {
        report(0, MEASURER, 0);
        report(10, RELAY, 1);
        assertThat(roundTrips.queueReporter()).isEqualTo(MEASURER);

        report(3_600_000, RELAY, 1);
        assertThat(roundTrips.queueReporter()).isNull();
    }

    private void report(long atMillis, Address from, int hops) {
        time.advanceTo(atMillis);
        roundTrips.readQueue(
                from, new ByteReader(new ByteWriter().varint(500).varint(hops).toByteArray()));
    }
}
