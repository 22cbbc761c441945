package dev.orrery.coordination.locks.voter;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;

import dev.orrery.base.Time;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
import dev.orrery.protocol.services.Services;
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
 * <p>The old member is removed first, so that the majority never has to include the newcomer. Only a lone voter adds the newcomer first.
 *
 * <p>A request changes the group only if it carries a challenge: a random number from an earlier reply, which is valid
 * for some seconds and for one change. So a late copy of a request does nothing.
 */
final class MembershipChange {

    private final RaftNode raft;
    private final RaftLink link;
    private final PeerDiscovery discovery;
    private final LogRuns runs;
    private final BootstrapConfig bootstrap;
    private final Services services;
    private final Time time;
    private final RandomGenerator random;
    private final Consumer<String> log;
    private long challenge;
    private long challengedAtMillis = Time.LONG_AGO;

    MembershipChange(
            RaftNode raft,
            RaftLink link,
            PeerDiscovery discovery,
            LogRuns runs,
            BootstrapConfig bootstrap,
            Services services,
            RandomGenerator random,
            Consumer<String> log) {
        this.log = log;
        this.services = services;
        this.time = services.scheduler().time();
        this.random = random;
        this.raft = raft;
        this.link = link;
        this.discovery = discovery;
        this.runs = runs;
        this.bootstrap = bootstrap;
    }

    LockOutcome step(LockOperation.Replace replace) {
        if (time.since(challengedAtMillis) > services.timing().gossipMillis()) {
            renewChallenge();
        }
        String name = replace.successor();
        Collection<RaftEndpoint> members =
                OddGroups.realMembers(raft.getEffectiveMembers().getMembers());
        int surplus = members.size() - bootstrap.founders().size();
        List<String> names = MemberId.names(members);
        if (!names.contains(replace.old()) && !names.contains(name) && surplus >= 0) {
            return new LockOutcome.Refused(
                    NOT_FOUND, replace.old() + " is not a voter: they are " + String.join(", ", names));
        }
        if (names.contains(replace.old()) && names.contains(name) && !name.equals(replace.old()) && surplus <= 0) {
            return new LockOutcome.Refused(CONFLICT, name + " is a voter already");
        }
        discovery.ask(name, replace.id());
        // An answer from before this request may be from before the successor lost its log.
        VoterInfo successor = discovery.answer(name, replace.id());
        if (successor == null) {
            return working(name + " does not answer as a voter: start it with its name in --voters");
        }
        if (raft.getStatus() != RaftNodeStatus.ACTIVE || replace.challenge() != challenge) {
            return working("a majority of the voters has not confirmed the change");
        }
        return step(replace.old(), successor, members, surplus);
    }

    private LockOutcome step(String oldName, VoterInfo successor, Collection<RaftEndpoint> members, int surplus) {
        MemberId newcomer = successor.member();
        boolean admitted = members.contains(newcomer);
        RaftEndpoint old = members.stream()
                .filter(member -> member.getId().equals(oldName) && !member.equals(newcomer))
                .findFirst()
                .orElse(null);
        // A member whose admission was undone by a change of leader has a log, but can be admitted again.
        if (!admitted
                && (successor.admitted()
                        || (successor.bootstrap() != null && !bootstrap.equals(successor.bootstrap())))) {
            return working(newcomer.name() + " has a log from an earlier membership: restart it without its locks.log");
        }
        if (admitted && !(successor.role().votes() && hasAccepted(successor))) {
            return working(newcomer.name() + " has not caught up with the log");
        }
        if (old != null && members.size() > 1) {
            return remove(old, members);
        }
        if (admitted) {
            return new LockOutcome.Done();
        }
        if (old == null && (surplus >= 0 || MemberId.names(members).contains(newcomer.name()))) {
            return new LockOutcome.Refused(NOT_FOUND, oldName + " is not a voter");
        }
        return change(newcomer, MembershipChangeMode.ADD_OR_PROMOTE_TO_FOLLOWER);
    }

    /** A voter on an old copy of its log believes that it votes until it is told otherwise. */
    private boolean hasAccepted(VoterInfo voter) {
        LogRuns.Mark mark = runs.heardFrom(voter.member().id());
        return voter.member().equals(raft.getLocalEndpoint()) || (mark != null && mark.run() == voter.run());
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
    private LockOutcome change(RaftEndpoint member, MembershipChangeMode mode) {
        log.accept((mode == MembershipChangeMode.REMOVE_MEMBER ? "removes the voter " : "adds the voter ")
                + member.getId());
        raft.changeMembership(member, mode, raft.getCommittedMembers().getLogIndex());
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
