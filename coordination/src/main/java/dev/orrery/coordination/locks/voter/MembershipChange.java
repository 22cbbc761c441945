package dev.orrery.coordination.locks.voter;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;

import dev.orrery.base.Time;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
import io.microraft.MembershipChangeMode;
import io.microraft.RaftEndpoint;
import io.microraft.RaftNode;
import io.microraft.RaftNodeStatus;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/**
 * Gives one voter's place to another. Each request takes whatever step comes next, so a replacement
 * that a crash or an election cuts short is finished by asking again.
 *
 * <p>The old seat goes first, so that the majority never has to include the newcomer. Only a lone voter adds first.
 *
 * <p>A request changes the group only if it repeats a challenge, which lasts some seconds and serves for one change. So a
 * late copy does nothing.
 */
final class MembershipChange {
    private static final long CHALLENGE_MILLIS = 10_000;

    private final RaftNode raft;
    private final RaftLink link;
    private final PeerDiscovery roll;
    private final LogRuns runs;
    private final BootstrapConfig bootstrap;
    private final Time time;
    private final RandomGenerator random;
    private final Consumer<String> log;
    private long challenge;
    private long challengedAtMillis = Time.LONG_AGO;

    MembershipChange(
            RaftNode raft,
            RaftLink link,
            PeerDiscovery roll,
            LogRuns runs,
            BootstrapConfig bootstrap,
            Time time,
            RandomGenerator random,
            Consumer<String> log) {
        this.log = log;
        this.time = time;
        this.random = random;
        this.raft = raft;
        this.link = link;
        this.roll = roll;
        this.runs = runs;
        this.bootstrap = bootstrap;
    }

    LockOutcome step(LockOperation.Replace replace) {
        if (time.since(challengedAtMillis) > CHALLENGE_MILLIS) {
            renewChallenge();
        }
        String name = replace.successor();
        Collection<RaftEndpoint> members =
                OddGroups.seats(raft.getEffectiveMembers().getMembers());
        int surplus = members.size() - bootstrap.founders().size();
        List<String> names = MemberId.names(members);
        if (!names.contains(replace.old()) && !names.contains(name) && surplus >= 0) {
            return new LockOutcome.Refused(
                    NOT_FOUND, replace.old() + " is not a voter: they are " + String.join(", ", names));
        }
        if (names.contains(replace.old()) && names.contains(name) && !name.equals(replace.old()) && surplus <= 0) {
            return new LockOutcome.Refused(CONFLICT, name + " is a voter already");
        }
        roll.call(name, replace.id());
        Presence successor = roll.answer(name);
        // An answer from before this request may be from before the successor lost its log.
        if (successor == null || successor.occasion() != replace.id()) {
            return working(name + " does not answer as a voter: start it with its name in --voters");
        }
        if (raft.getStatus() != RaftNodeStatus.ACTIVE || replace.challenge() != challenge) {
            return working("a majority of the voters has not confirmed the change");
        }
        return step(replace.old(), successor, members, surplus);
    }

    private LockOutcome step(String oldName, Presence successor, Collection<RaftEndpoint> members, int surplus) {
        MemberId seat = successor.seat();
        boolean admitted = members.contains(seat);
        RaftEndpoint old = members.stream()
                .filter(member -> member.getId().equals(oldName) && !member.equals(seat))
                .findFirst()
                .orElse(null);
        // A seat whose admission was undone by a change of leader has a log, but can be admitted again.
        if (!admitted
                && (successor.seated()
                        || (successor.bootstrap() != null && !bootstrap.equals(successor.bootstrap())))) {
            return working(seat.name() + " has a log from an earlier membership: restart it without its locks.log");
        }
        if (admitted && !(successor.role().votes() && hasAccepted(successor))) {
            return working(seat.name() + " has not caught up with the log");
        }
        if (old != null && members.size() > 1) {
            return remove(old, members);
        }
        if (admitted) {
            return new LockOutcome.Done();
        }
        if (old == null && (surplus >= 0 || MemberId.names(members).contains(seat.name()))) {
            return new LockOutcome.Refused(NOT_FOUND, oldName + " is not a voter");
        }
        return change(seat, MembershipChangeMode.ADD_OR_PROMOTE_TO_FOLLOWER);
    }

    /** A voter on an old copy of its log believes that it votes until it is told otherwise. */
    private boolean hasAccepted(Presence voter) {
        LogRuns.Mark mark = runs.heardFrom(voter.seat().id());
        return voter.seat().equals(raft.getLocalEndpoint()) || (mark != null && mark.run() == voter.run());
    }

    private LockOutcome remove(RaftEndpoint old, Collection<RaftEndpoint> members) {
        List<RaftEndpoint> silent = members.stream()
                .filter(member -> !member.equals(old) && !member.equals(raft.getLocalEndpoint()))
                .filter(member -> !link.isReachable(member))
                .toList();
        int remaining = members.size() - 1;
        if (remaining - silent.size() <= remaining / 2) {
            return working("without " + old.getId() + " there would be no majority, since "
                    + String.join(", ", MemberId.names(silent)) + " does not answer");
        }
        return change(old, MembershipChangeMode.REMOVE_MEMBER);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The next request sees whether it happened.
    private LockOutcome change(RaftEndpoint seat, MembershipChangeMode mode) {
        log.accept(
                (mode == MembershipChangeMode.REMOVE_MEMBER ? "removes the voter " : "adds the voter ") + seat.getId());
        raft.changeMembership(seat, mode, raft.getCommittedMembers().getLogIndex());
        renewChallenge();
        return working("the voters have not confirmed the change");
    }

    private void renewChallenge() {
        challenge = random.nextLong();
        challengedAtMillis = time.now();
    }

    private LockOutcome working(String reason) {
        return new LockOutcome.Working(reason, challenge);
    }
}
