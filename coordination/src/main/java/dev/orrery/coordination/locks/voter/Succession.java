package dev.orrery.coordination.locks.voter;

import static dev.orrery.protocol.OrreryException.Kind.CONFLICT;
import static dev.orrery.protocol.OrreryException.Kind.NOT_FOUND;

import dev.orrery.coordination.locks.wire.Operation;
import dev.orrery.coordination.locks.wire.Outcome;
import io.microraft.MembershipChangeMode;
import io.microraft.RaftEndpoint;
import io.microraft.RaftNode;
import io.microraft.RaftNodeStatus;
import java.util.Collection;
import java.util.List;

/**
 * Gives one voter's place to another. It keeps no state: each request takes whatever step comes next, so a replacement
 * that a crash or an election cuts short is finished by asking again.
 *
 * <p>The old seat goes first, so that the majority never has to include the newcomer. Only a lone voter adds first.
 */
final class Succession {
    private final RaftNode raft;
    private final RaftLink link;
    private final RollCall roll;
    private final Charter charter;

    Succession(RaftNode raft, RaftLink link, RollCall roll, Charter charter) {
        this.raft = raft;
        this.link = link;
        this.roll = roll;
        this.charter = charter;
    }

    Outcome step(Operation.Replace replace) {
        String name = replace.successor();
        Collection<RaftEndpoint> members = raft.getEffectiveMembers().getMembers();
        int surplus = members.size() - charter.founders().size();
        List<String> names = Seat.names(members);
        if (!names.contains(replace.old()) && !names.contains(name) && surplus >= 0) {
            return new Outcome.Refused(
                    NOT_FOUND, replace.old() + " is not a voter: they are " + String.join(", ", names));
        }
        if (names.contains(replace.old()) && names.contains(name) && !name.equals(replace.old()) && surplus <= 0) {
            return new Outcome.Refused(CONFLICT, name + " is a voter already");
        }
        roll.call(name, replace.id());
        Presence successor = roll.answer(name);
        // An answer from before this request may be from before the successor lost its log.
        if (successor == null || successor.occasion() != replace.id()) {
            return new Outcome.Working(name + " does not answer as a voter: start it with its name in --voters");
        }
        if (raft.getStatus() != RaftNodeStatus.ACTIVE) {
            return new Outcome.Working("a majority of the voters has not confirmed the change");
        }
        return step(replace.old(), successor, members, surplus);
    }

    private Outcome step(String oldName, Presence successor, Collection<RaftEndpoint> members, int surplus) {
        Seat seat = successor.seat();
        boolean admitted = members.contains(seat);
        RaftEndpoint old = members.stream()
                .filter(member -> member.getId().equals(oldName) && !member.equals(seat))
                .findFirst()
                .orElse(null);
        if (!admitted && successor.charter() != null) {
            return new Outcome.Working(
                    seat.name() + " has a log from an earlier membership: restart it without its locks.log");
        }
        if (admitted && !successor.role().votes()) {
            return new Outcome.Working(seat.name() + " has not caught up with the log");
        }
        if (old != null && members.size() > 1) {
            return remove(old, members);
        }
        if (admitted) {
            return new Outcome.Done();
        }
        if (old == null && (surplus >= 0 || Seat.names(members).contains(seat.name()))) {
            return new Outcome.Refused(NOT_FOUND, oldName + " is not a voter");
        }
        return change(seat, MembershipChangeMode.ADD_OR_PROMOTE_TO_FOLLOWER);
    }

    private Outcome remove(RaftEndpoint old, Collection<RaftEndpoint> members) {
        List<RaftEndpoint> silent = members.stream()
                .filter(member -> !member.equals(old) && !member.equals(raft.getLocalEndpoint()))
                .filter(member -> !link.isReachable(member))
                .toList();
        int remaining = members.size() - 1;
        if (remaining - silent.size() <= remaining / 2) {
            return new Outcome.Working("without " + old.getId() + " there would be no majority, since "
                    + String.join(", ", Seat.names(silent)) + " does not answer");
        }
        return change(old, MembershipChangeMode.REMOVE_MEMBER);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The next request sees whether it happened.
    private Outcome change(RaftEndpoint seat, MembershipChangeMode mode) {
        raft.changeMembership(seat, mode, raft.getCommittedMembers().getLogIndex());
        return new Outcome.Working("the voters have not confirmed the change");
    }
}
