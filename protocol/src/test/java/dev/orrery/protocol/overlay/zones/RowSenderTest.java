package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.testing.Fleet;
import org.junit.jupiter.api.Test;

class RowSenderTest {
    @Test
    void smallPushesDoNotPileUpForAPeerThatIsAway() {
        Fleet fleet = Fleet.of(Fleet.flat(2));
        fleet.host(1).pause();

        for (int i = 0; i < 300; i++) {
            ZoneOverlay overlay =
                    (ZoneOverlay) TableCorruptor.field(fleet.host(0).node(), "overlay");
            overlay.announce(overlay.replica.catalog().query("totals"));
            fleet.cluster.runFor(5);
        }
        fleet.change(fleet.host(0));
        fleet.cluster.runFor(100);

        assertThat(fleet.host(0).peek().backlog()).isLessThan(100);
        fleet.host(1).resume();
        fleet.settle(3_000);
    }
}
