package dev.orrery.coordination.locks.voter;

import io.microraft.RaftEndpoint;
import io.microraft.model.message.PreVoteResponse;
import io.microraft.model.message.RaftMessage;
import io.microraft.model.message.VoteResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Counts the votes for a candidate whose own log has removed it from the group.
 *
 * <p>It must still stand, since the removal may be on no other disk. But MicroRaft counts its vote for itself, so it
 * could win with one vote too few, beside another leader. So MicroRaft sees no votes until the members' are a majority.
 */
final class OutsiderVotes {
    private final Map<RaftEndpoint, RaftMessage> grants = new HashMap<>();

    /** The messages that MicroRaft may see, now that this one has come. */
    List<RaftMessage> admit(RaftMessage message, int term, List<RaftEndpoint> members) {
        boolean granted;
        if (message instanceof PreVoteResponse answer) {
            granted = answer.isGranted() && answer.getTerm() == term + 1;
        } else if (message instanceof VoteResponse answer && answer.getTerm() <= term) {
            granted = answer.isGranted() && answer.getTerm() == term;
        } else {
            return List.of(message);
        }
        if (!granted) {
            return List.of();
        }
        grants.put(message.getSender(), message);
        grants.values()
                .removeIf(grant -> grant.getTerm() != message.getTerm()
                        || grant.getClass() != message.getClass()
                        || !members.contains(grant.getSender()));
        return grants.size() > members.size() / 2 ? List.copyOf(grants.values()) : List.of();
    }
}
