package dev.orrery.agent.internal.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.agent.Agent;
import dev.orrery.agent.Lease;
import dev.orrery.agent.Locks;
import dev.orrery.agent.internal.log.AgentLog;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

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
    @Timeout(60)
    void aLeaseIsNotHeldOnceTheMachineHasSleptForItsTimeToLive(@TempDir Path directory) {
        Duration ttl = Duration.ofHours(1);
        AtomicLong asleep = new AtomicLong();
        try (Agent agent =
                Agent.builder().name("/a").voters("/a").dataDir(directory).start()) {
            Executor workers = ForkJoinPool.commonPool();
            Locks locks = new Locks(agent.loop(), workers, List.of("/a"), asleep::get, new AgentLog("/a", workers));
            Lease lease = locks.lock("job", ttl);
            assertThat(lease.isHeld()).isTrue();

            asleep.set(ttl.toMillis());

            assertThat(lease.isHeld()).isFalse();
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void linuxHasAnUptime() {
        assertThat(SuspendedTime.readUptime().orElseThrow()).isPositive();
    }
}
