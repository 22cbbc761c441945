package dev.orrery.agent.internal.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class SuspendedTimeTest {
    private long monotonic = 5;
    private long wall = 1_800_000_000_000L;
    private long uptime = 70_000;

    @Test
    void timeAsleepCountsAndSettingTheClockDoesNot() {
        SuspendedTime suspension = new SuspendedTime(() -> monotonic, () -> wall, () -> OptionalLong.of(uptime));
        monotonic += 1_000;
        uptime += 1_000;
        wall += 3_600_000;
        assertThat(suspension.totalMillis()).isZero();

        uptime += 60_000;
        wall -= 3_600_000;
        assertThat(suspension.totalMillis()).isBetween(60_000L, 60_050L);
    }

    @Test
    void withNoUptimeEveryGainOfTheWallClockCounts() {
        SuspendedTime suspension = new SuspendedTime(() -> monotonic, () -> wall, OptionalLong::empty);
        wall -= 5_000;
        assertThat(suspension.totalMillis()).isZero();
        wall += 60_000;
        assertThat(suspension.totalMillis()).isBetween(60_000L, 60_050L);
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void linuxHasAnUptime() {
        assertThat(SuspendedTime.readUptime().orElseThrow()).isPositive();
    }
}
