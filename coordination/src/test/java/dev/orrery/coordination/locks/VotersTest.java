package dev.orrery.coordination.locks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.VoterStatus.Role;
import dev.orrery.base.Time;
import dev.orrery.coordination.locks.wire.LockOutcome;
import dev.orrery.protocol.services.ServiceTiming;
import java.util.List;
import org.junit.jupiter.api.Test;

class VotersTest {
    @Test
    void aReplacedVoterThatStillFollowsDoesNotOverruleTheLeader() {
        Voters voters = new Voters(List.of(), new Time(), hosts -> new ServiceTiming(3_000, 0), false);
        voters.heard("/a", report(Role.LEADER, List.of("/a", "/new")));
        voters.heard("/old", report(Role.FOLLOWER, List.of("/a", "/old")));
        assertThat(voters.names()).containsExactly("/a", "/new");
    }

    @Test
    void theVotersThatALeaderlessVoterNamesAreAskedAndBelieved() {
        Voters voters = new Voters(List.of("/old"), new Time(), hosts -> new ServiceTiming(3_000, 0), true);
        voters.heard("/old", new LockOutcome.Status(Role.FOLLOWER, "", List.of("/old", "/new"), ""));
        assertThat(voters.candidates()).containsExactly("/old", "/new");
        assertThat(voters.believes("/new")).isTrue();
        assertThat(voters.believes("/other")).isFalse();
    }

    @Test
    void aReplacedVoterIsNotBelievedOnItsOwnWord() {
        Voters voters = new Voters(List.of("/a"), new Time(), hosts -> new ServiceTiming(3_000, 0), true);
        voters.heard("/old", report(Role.FOLLOWER, List.of("/a", "/old")));
        voters.heard("/a", report(Role.LEADER, List.of("/a", "/new")));
        assertThat(voters.believes("/old")).isFalse();
    }

    private static LockOutcome.Status report(Role role, List<String> voters) {
        return new LockOutcome.Status(role, "/a", voters, "");
    }
}
