package dev.orrery.coordination.polls;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.base.Time;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What one host knows of one generation of a vote or a barrier. */
final class PollRound {
    private static final int ROUND_BYTES = 768;
    private static final int BALLOT_BYTES = 384;
    private static final int PARTY_BYTES = 128;
    /** Text is held once, and copied twice on its way to the disk. */
    private static final long COPIES = 3;

    final PollId subject;
    final long generation;

    /** The parties on this host that were told that they had passed. It is never sent. */
    final Set<String> passed = new TreeSet<>();

    /** The parties on this host that have waited here. Unless one has also passed, it may return after a restart. */
    final Set<String> waited = new TreeSet<>();

    /**
     * A voter has two only if it lost its disk and voted again where its first could not be seen, or arrived in two runs.
     */
    private final Map<String, List<Ballot>> ballots = new TreeMap<>();

    private Deadline deadline;
    private long count;
    private long voters;
    private long ballotBytes;
    private long openedAt = Time.NEVER;

    PollRound(RoundPart first) {
        this.subject = first.subject();
        this.generation = first.generation();
        this.deadline = first.deadline();
    }

    /** Of a round with no ballots. */
    static long heapBytes(PollId subject) {
        return ROUND_BYTES + COPIES * subject.name().length();
    }

    /** An arrival's party is also noted as having waited, and passed. */
    static long heapBytes(Ballot ballot) {
        long party = ballot.party().isEmpty()
                ? 0
                : 2 * (PARTY_BYTES + COPIES * ballot.party().length());
        long text = (long) ballot.voter().length() + ballot.choice().getBytes(UTF_8).length + ballot.proof().length;
        return BALLOT_BYTES + party + COPIES * text;
    }

    /** An estimate of what it takes in this host's memory. */
    long heapBytes() {
        return heapBytes(subject) + ballotBytes;
    }

    long count() {
        return count;
    }

    long voters() {
        return voters;
    }

    long openedAt() {
        return openedAt;
    }

    Deadline deadline() {
        return deadline;
    }

    long millisLeft(long now) {
        return deadline.atMillis() - now;
    }

    boolean isLive(long now) {
        return millisLeft(now) > 0;
    }

    boolean isReleased() {
        return subject.isBarrier() && voters >= count;
    }

    List<Ballot> ballotsOf(String voter) {
        return ballots.getOrDefault(voter, List.of());
    }

    boolean holds(Ballot ballot) {
        return ballotsOf(ballot.voter()).stream().anyMatch(ballot::agreesWith);
    }

    Collection<List<Ballot>> ballotsByVoter() {
        return ballots.values();
    }

    /** Returns the part that was new and is worth storing, or null if there was none. */
    @Nullable
    RoundPart merge(RoundPart other, long now) {
        boolean wasLive = isLive(now);
        boolean wasReleased = isReleased();
        long countBefore = count;
        deadline = deadline.merge(other.deadline());
        count = Math.max(count, other.count());
        List<Ballot> fresh = new ArrayList<>();
        for (Ballot ballot : isLive(now) ? other.ballots() : List.<Ballot>of()) {
            List<Ballot> cast = ballots.computeIfAbsent(ballot.voter(), unused -> new ArrayList<>(1));
            if (cast.size() < 2 && cast.stream().noneMatch(ballot::agreesWith)) {
                cast.add(ballot);
                fresh.add(ballot);
                ballotBytes += heapBytes(ballot);
            }
        }
        voters = Math.max(Math.max(voters, other.voters()), ballots.size());
        openedAt = Math.min(openedAt, other.openedAt());
        if (openedAt == Time.NEVER && isReleased()) {
            openedAt = now;
        }
        boolean same = fresh.isEmpty() && wasLive == isLive(now) && wasReleased == isReleased() && count == countBefore;
        return same ? null : part(fresh);
    }

    /** Leaves only the fact that it expired. */
    void clear() {
        ballots.clear();
        ballotBytes = 0;
        passed.clear();
        waited.clear();
    }

    RoundPart part(List<Ballot> some) {
        return new RoundPart(subject, generation, count, voters, openedAt, deadline, List.copyOf(some));
    }

    /** All of it, in pieces. */
    List<RoundPart> parts() {
        List<Ballot> all = ballots.values().stream().flatMap(List::stream).toList();
        List<RoundPart> pieces = new ArrayList<>();
        for (int from = 0; from == 0 || from < all.size(); from += RoundPart.MAX_BALLOTS) {
            pieces.add(part(all.subList(from, Math.min(all.size(), from + RoundPart.MAX_BALLOTS))));
        }
        return pieces;
    }
}
