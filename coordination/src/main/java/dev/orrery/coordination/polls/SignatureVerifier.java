package dev.orrery.coordination.polls;

import dev.orrery.base.Scheduler;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.trust.Signer;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Checks the signatures of ballots that come from other hosts. A check takes about a millisecond, so it does a few at a
 * time, and takes its jobs in turn: a large one holds up neither the node nor a small one.
 */
final class SignatureVerifier {
    private static final int CHECKS_PER_TURN = 8;
    private static final int MAX_JOBS = 16_384;

    /** Gives the round of a generation whose ballots need no second check; null if there is none. */
    interface Rounds {
        @Nullable
        PollRound round(PollId subject, long generation);
    }

    /**
     * The result of a check.
     *
     * @param genuine holds only the ballots that are new and were really cast, and no claim of how many have voted
     * @param forged the hosts in whose names the other ballots were
     */
    record Verdict(List<RoundPart> genuine, Set<String> forged) {}

    private final Scheduler scheduler;
    private final Signer signer;
    private final Queue<Job> jobs = new ArrayDeque<>(1);
    private boolean working;

    SignatureVerifier(Services services) {
        this.scheduler = services.scheduler();
        this.signer = services.signer();
    }

    /** Calls back once: in a cluster with no authority at once, believing everything. */
    void examine(List<RoundPart> parts, Rounds checked, Consumer<Verdict> done) {
        if (!signer.certified() || parts.isEmpty()) {
            done.accept(new Verdict(parts, Set.of()));
            return;
        }
        jobs.add(new Job(parts, checked, done));
        if (!working) {
            working = true;
            scheduler.soon(this::work);
        }
    }

    /** Whether so many checks are waiting that a request which its sender will repeat should be dropped. */
    boolean isOverloaded() {
        return jobs.size() >= MAX_JOBS;
    }

    private void work() {
        for (int checks = 0; checks < CHECKS_PER_TURN && !jobs.isEmpty(); ) {
            Job job = jobs.remove();
            if (job.checkOne()) {
                jobs.add(job);
                checks++;
            } else {
                job.done.accept(new Verdict(job.genuine, job.forged));
            }
        }
        working = !jobs.isEmpty();
        if (working) {
            scheduler.after(1, this::work);
        }
    }

    private final class Job {
        final List<RoundPart> genuine = new ArrayList<>();
        final Set<String> forged = new TreeSet<>();
        final Consumer<Verdict> done;
        private final Queue<RoundPart> parts;
        private final Rounds checked;
        private final Set<ByteBuffer> proven = new HashSet<>();
        private final List<Ballot> fresh = new ArrayList<>();
        private boolean hasGenuineBallot;
        private int position;

        Job(List<RoundPart> parts, Rounds checked, Consumer<Verdict> done) {
            this.parts = new ArrayDeque<>(parts);
            this.checked = checked;
            this.done = done;
        }

        /** Goes on until it has checked one signature; false if none was left. */
        boolean checkOne() {
            while (!parts.isEmpty()) {
                RoundPart part = parts.element();
                if (position == part.ballots().size()) {
                    finish(parts.remove());
                } else if (check(part, part.ballots().get(position++))) {
                    return true;
                }
            }
            return false;
        }

        private boolean check(RoundPart part, Ballot ballot) {
            PollRound round = checked.round(part.subject(), part.generation());
            byte[] statement = ballot.statement(part.subject(), part.generation());
            if ((round != null && round.holds(ballot)) || proven.contains(ByteBuffer.wrap(statement))) {
                hasGenuineBallot = true;
                return false;
            }
            if (signer.verifies(ballot.host(), Ballot.PURPOSE, statement, ballot.proof())) {
                proven.add(ByteBuffer.wrap(statement));
                fresh.add(ballot);
                hasGenuineBallot = true;
            } else {
                forged.add(ballot.host());
            }
            return true;
        }

        /** That a round has expired cannot be proven, and is believed: it leads only to an error or a later round. */
        private void finish(RoundPart part) {
            if (hasGenuineBallot || part.deadline().atMillis() <= scheduler.now()) {
                genuine.add(new RoundPart(
                        part.subject(),
                        part.generation(),
                        part.count(),
                        0,
                        part.openedAt(),
                        part.deadline(),
                        List.copyOf(fresh)));
            }
            fresh.clear();
            hasGenuineBallot = false;
            position = 0;
        }
    }
}
