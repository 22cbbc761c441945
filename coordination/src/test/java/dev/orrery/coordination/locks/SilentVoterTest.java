package dev.orrery.coordination.locks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** One voter's host is alive, but runs no voter, so it answers nothing that the leader sends. */
class SilentVoterTest {
    private final LockFleet fleet = LockFleet.started(1, 3, 2);

    private long bytesPerSecond(LockFleet.Host host) {
        long before = host.machine.bytesSent();
        fleet.cluster.runFor(60_000);
        return (host.machine.bytesSent() - before) / 60;
    }

    @Test
    void theLeaderBacksOffAndTheVoterStillCatchesUpWhenItReturns() {
        LockFleet.Host leader = fleet.leader();
        LockFleet.Host silent = fleet.followers().get(0);
        LockFleet.Host other = fleet.followers().get(1);
        long healthy = bytesPerSecond(leader);
        List<String> voters = silent.named;
        silent.named = List.of();
        silent.start();
        for (int i = 0; i < 10; i++) {
            fleet.last().touch("job");
        }
        fleet.cluster.runFor(30_000);
        assertThat(bytesPerSecond(leader)).isLessThan(healthy + 1_000);

        silent.named = voters;
        silent.start();
        fleet.cluster.runFor(3_000);
        other.crash();
        assertThat(fleet.last().take("job", 10_000).held()).isTrue();
    }
}
