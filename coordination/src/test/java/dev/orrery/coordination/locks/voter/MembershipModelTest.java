package dev.orrery.coordination.locks.voter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.coordination.locks.voter.MembershipModel.Rules;
import io.microraft.RaftEndpoint;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MembershipModelTest {
    private static final Rules OURS = new Rules(MembershipModelTest::paddedQuorum, true, false);

    @ParameterizedTest
    @CsvSource({"2, 1, 5", "3, 2, 4", "4, 3, 4", "5, 4, 3", "5, 5, 3"})
    void noStateHasTwoLeadersOrLosesACommittedEntry(int servers, int founders, int entries) {
        MembershipModel model = new MembershipModel(OURS, servers, founders, entries);
        assertThat(model.check()).isEmpty();
        assertThat(model.states()).isGreaterThan(100);
    }

    @Test
    void theModelFindsTheFaultInCommittingWithHalfOfAnEvenGroup() {
        assertThat(model(new Rules(MembershipModelTest::microRaftQuorum, true, false))
                        .check())
                .contains("a leader lacks a committed entry");
    }

    @Test
    void theModelFindsTheFaultInAChangeBeforeTheLeadersFirstCommit() {
        assertThat(model(new Rules(OURS.commitQuorum(), false, false)).check()).isPresent();
    }

    @Test
    void theModelFindsTheFaultInARemovedCandidateCountingItself() {
        assertThat(model(new Rules(OURS.commitQuorum(), true, true)).check()).isPresent();
    }

    private static MembershipModel model(Rules rules) {
        return new MembershipModel(rules, 4, 4, 3);
    }

    private static int microRaftQuorum(int members) {
        return members % 2 == 0 && members > 2 ? members / 2 : members / 2 + 1;
    }

    private static int paddedQuorum(int voters) {
        return microRaftQuorum(OddGroups.padded(IntStream.range(0, voters)
                        .<RaftEndpoint>mapToObj(id -> new MemberId("/v" + id, id))
                        .toList())
                .size());
    }
}
