package dev.orrery.coordination.locks.voter;

import io.microraft.MembershipChangeMode;
import io.microraft.RaftEndpoint;
import io.microraft.model.groupop.UpdateRaftGroupMembersOp;
import io.microraft.model.groupop.UpdateRaftGroupMembersOp.UpdateRaftGroupMembersOpBuilder;
import io.microraft.model.impl.DefaultRaftModelFactory;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * Makes MicroRaft commit by a true majority, by never showing it a group of even size.
 *
 * <p>In a group of 2k, MicroRaft commits with k members. That is safe while the group stays the same, but those k need
 * not include any of a majority of the group with one member more or less, and every replacement of a voter passes
 * through both. So an even group gets a placeholder that never answers. A majority of the 2k + 1 is then k + 1 real
 * voters, for commits, elections and a leader's check that it is still followed.
 *
 * <p>The placeholder exists only in MicroRaft's memory: it is not stored or sent.
 */
final class OddGroups extends DefaultRaftModelFactory {
    static final RaftEndpoint PLACEHOLDER = new Placeholder();

    private record Placeholder() implements RaftEndpoint {
        @Override
        public Object getId() {
            return "(nobody)";
        }
    }

    static List<RaftEndpoint> padded(Collection<RaftEndpoint> members) {
        List<RaftEndpoint> padded = new ArrayList<>(realMembers(members));
        if (padded.size() % 2 == 0) {
            padded.add(PLACEHOLDER);
        }
        return padded;
    }

    static List<RaftEndpoint> realMembers(Collection<RaftEndpoint> members) {
        return members.stream().filter(MemberId.class::isInstance).toList();
    }

    /** Every change of members is built here, whether MicroRaft proposes it or it is read from a message or a log. */
    @Override
    public UpdateRaftGroupMembersOpBuilder createUpdateRaftGroupMembersOpBuilder() {
        return new PaddingBuilder(super.createUpdateRaftGroupMembersOpBuilder());
    }

    private record PaddingBuilder(UpdateRaftGroupMembersOpBuilder builder) implements UpdateRaftGroupMembersOpBuilder {
        @Override
        public UpdateRaftGroupMembersOpBuilder setMembers(Collection<RaftEndpoint> members) {
            return new PaddingBuilder(builder.setMembers(padded(members)));
        }

        @Override
        public UpdateRaftGroupMembersOpBuilder setVotingMembers(Collection<RaftEndpoint> members) {
            return new PaddingBuilder(builder.setVotingMembers(padded(members)));
        }

        @Override
        public UpdateRaftGroupMembersOpBuilder setEndpoint(RaftEndpoint endpoint) {
            return new PaddingBuilder(builder.setEndpoint(endpoint));
        }

        @Override
        public UpdateRaftGroupMembersOpBuilder setMode(MembershipChangeMode mode) {
            return new PaddingBuilder(builder.setMode(mode));
        }

        @Override
        public UpdateRaftGroupMembersOp build() {
            return builder.build();
        }
    }
}
