package dev.orrery.coordination.polls;

import dev.orrery.api.OrreryException;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.MemoryMeter;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.coordination.invariants.Format1Invariants;
import dev.orrery.coordination.polls.BallotLog.Pass;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.Services;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rounds of votes and barriers that this host holds, in memory and in its {@link BallotLog}. What has been recorded
 * is never dropped for lack of memory, so ballots are refused before that: see {@link #requireRoom}.
 */
final class BallotStore {
    static final int MAX_ROUNDS = 100_000;

    private static final long SWEEP_MILLIS = 60_000;

    /** How long an expired round is kept, so that a late copy of it is not taken for a live one. */
    private static final long TOMBSTONE_MILLIS = 7 * 86_400_000L;

    /** By how much one message can exceed the greatest generation that a user can ask for, or that this host knows. */
    private static final long MAX_LEAP = 1 << 20;

    /** Hears of each change. */
    interface Listener {
        void changed(PollRound round, RoundPart news, HostRun source);
    }

    private final Services services;
    private final Scheduler scheduler;
    private final BallotLog log;
    private final SignatureVerifier verifier;
    private final Map<PollId, NavigableMap<Long, PollRound>> subjects = new LinkedHashMap<>(2);
    private final List<Listener> listeners = new ArrayList<>(2);

    private final HostMemory memory;
    private final Reservation held;
    private int size;
    private boolean sweeping;
    private boolean beganEmpty = true;
    private long maxGeneration = RoundOptions.MAX_GENERATION + MAX_LEAP;

    BallotStore(
            Services services,
            SignatureVerifier verifier,
            Disk disk,
            LongSupplier wallMillis,
            Format1Invariants invariants) {
        this.verifier = verifier;
        this.services = services;
        this.memory = services.context().config.hostMemory();
        this.held = memory.standing().open();
        this.scheduler = services.scheduler();
        this.log =
                new BallotLog(scheduler, disk, wallMillis, invariants, () -> new BallotLog.Contents(parts(), passes()));
        log.recover(disk.recovered(), stored -> restore(stored.parts(), stored.passes()));
    }

    void listen(Listener listener) {
        listeners.add(listener);
    }

    int size() {
        return size;
    }

    /** By generation. */
    NavigableMap<Long, PollRound> rounds(PollId subject) {
        return subjects.getOrDefault(subject, Collections.emptyNavigableMap());
    }

    @Nullable
    PollRound round(PollId subject, long generation) {
        return rounds(subject).get(generation);
    }

    List<RoundPart> parts() {
        return all().flatMap(round -> round.parts().stream()).toList();
    }

    /** Whether the disk held no round when this run began. */
    boolean beganEmpty() {
        return beganEmpty;
    }

    /** One host's ballots in the votes that are live. */
    List<RoundPart> votesOf(String host, int limit) {
        String voter = Ballot.voter(host, "");
        return all().filter(round -> !round.subject.isBarrier()
                        && round.isLive(scheduler.now())
                        && !round.ballotsOf(voter).isEmpty())
                .limit(limit)
                .map(round -> round.part(round.ballotsOf(voter)))
                .toList();
    }

    /** Takes it into memory; {@link #store} writes it. */
    PollRound merge(RoundPart part, HostRun source) {
        boolean known = rounds(part.subject()).containsKey(part.generation());
        PollRound round = roundOf(part);
        RoundPart changes = mergeCounting(round, part, scheduler.now());
        RoundPart news = changes == null && !known ? round.part(List.of()) : changes;
        if (news != null) {
            log.append(news);
            listeners.forEach(listener -> listener.changed(round, news, source));
        }
        return round;
    }

    /**
     * Whether to believe that another host has reached a generation. Each refusal raises the limit a step, so a true claim
     * is soon believed, and no false one can use up the numbers.
     */
    boolean isPlausible(long generation) {
        boolean plausible = generation <= maxGeneration;
        maxGeneration += plausible ? 0 : MAX_LEAP;
        return plausible;
    }

    /**
     * Merges what is genuine of what other hosts say. Where ballots are signed, no host can cut a round short or change its
     * count.
     */
    void admit(List<RoundPart> parts, HostRun source, Runnable done) {
        verifier.examine(parts, this::round, verdict -> {
            for (RoundPart part : verdict.genuine()) {
                if (part.subject().allowsCount(part.count()) && isPlausible(part.generation())) {
                    merge(services.signer().certified() ? withHeldLimits(part) : part, source);
                } else {
                    services.log().warn("implausible", "ignored a false count or generation of " + part.subject());
                }
            }
            done.run();
        });
    }

    void pass(PollRound round, String party) {
        if (round.passed.add(party)) {
            log.append(new Pass(round.subject, round.generation, party));
        }
    }

    void noteWaiting(PollRound round, String party) {
        if (round.waited.add(party)) {
            log.append(new Pass(round.subject, round.generation, Pass.WAITED + party));
        }
    }

    /** Calls back once all that it holds now is stored: with null, or with why it is not. */
    void store(Consumer<@Nullable String> done) {
        log.store(done);
    }

    private RoundPart withHeldLimits(RoundPart part) {
        PollRound held = round(part.subject(), part.generation());
        if (held == null) {
            return part;
        }
        return part.counting(held.count()).until(held.deadline().sure() ? held.deadline() : part.deadline());
    }

    private @Nullable RoundPart mergeCounting(PollRound round, RoundPart part, long now) {
        long others = held.bytes() - round.heapBytes();
        RoundPart changes = round.merge(part, now);
        held.resize(others + round.heapBytes());
        return changes;
    }

    private PollRound roundOf(RoundPart part) {
        maxGeneration = Math.max(maxGeneration, part.generation() + MAX_LEAP);
        return subjects.computeIfAbsent(part.subject(), unused -> new TreeMap<>())
                .computeIfAbsent(part.generation(), unused -> {
                    size++;
                    if (!sweeping) {
                        sweeping = true;
                        scheduler.after(SWEEP_MILLIS, this::sweep);
                    }
                    held.resize(held.bytes() + PollRound.heapBytes(part.subject()));
                    return new PollRound(part);
                });
    }

    /** Drops expired rounds, but for the latest of each name, which shows that the earlier ones have expired too. */
    private void sweep() {
        long now = scheduler.now();
        size = 0;
        for (NavigableMap<Long, PollRound> rounds : subjects.values()) {
            boolean covered = false;
            for (PollRound round : List.copyOf(rounds.descendingMap().values())) {
                if (!round.isLive(now)) {
                    round.clear();
                    if (covered || round.millisLeft(now) < -TOMBSTONE_MILLIS) {
                        rounds.remove(round.generation);
                    }
                    covered = true;
                }
            }
            size += rounds.size();
        }
        subjects.values().removeIf(Map::isEmpty);
        held.resize(all().mapToLong(PollRound::heapBytes).sum());
        sweeping = size > 0;
        if (sweeping) {
            scheduler.after(SWEEP_MILLIS, this::sweep);
        }
    }

    /**
     * Throws {@link OrreryException} unless a ballot fits. Rounds that have begun get more room than new ones, so that they
     * can still end.
     */
    void requireRoom(PollId subject, Ballot ballot, boolean beginsRound) {
        long bytes = PollRound.heapBytes(subject) + PollRound.heapBytes(ballot);
        if (!makeRoom(() -> beginsRound ? size < MAX_ROUNDS && canGrow(bytes) : !isFull())) {
            String reason = size >= MAX_ROUNDS
                    ? "the fleet holds its limit of " + MAX_ROUNDS + " votes and barriers"
                    : memory.refusal("more than its " + size + " votes and barriers")
                            .getMessage();
            throw new OrreryException(OrreryException.Kind.UNAVAILABLE, reason + "; give a shorter --retain");
        }
    }

    /** Whether it can take another host's copies. A hub with a larger heap may have more of them than fit here. */
    boolean hasRoomForCopies() {
        return makeRoom(() -> held.bytes() < memory.standing().capacityBytes());
    }

    private boolean isFull() {
        return held.bytes() >= memory.standing().capacityBytes() * 3 / 4;
    }

    private boolean canGrow(long bytes) {
        return held.bytes() + bytes <= Math.max(MemoryMeter.SMALL_BYTES, held.maxBytes());
    }

    /** If need be, it forgets the rounds that expired longest ago. */
    private boolean makeRoom(BooleanSupplier fits) {
        if (fits.getAsBoolean()) {
            return true;
        }
        long now = scheduler.now();
        List<PollRound> oldest = all().filter(round -> !round.isLive(now))
                .sorted(Comparator.comparingLong(round -> round.millisLeft(now)))
                .limit(1 + size / 10)
                .toList();
        for (PollRound round : oldest) {
            NavigableMap<Long, PollRound> rounds = rounds(round.subject);
            rounds.remove(round.generation);
            if (rounds.isEmpty()) {
                subjects.remove(round.subject);
            }
            held.shrink(round.heapBytes());
            size--;
        }
        return !oldest.isEmpty() && makeRoom(fits);
    }

    private Stream<PollRound> all() {
        return subjects.values().stream().flatMap(rounds -> rounds.values().stream());
    }

    private List<Pass> passes() {
        return all().flatMap(round -> Stream.concat(
                                round.passed.stream(), round.waited.stream().map(Pass.WAITED::concat))
                        .map(party -> new Pass(round.subject, round.generation, party)))
                .toList();
    }

    private void restore(List<RoundPart> parts, List<Pass> passes) {
        beganEmpty &= parts.isEmpty();
        // Ballots are kept even where the clock says that they expired, since the clock may be wrong and other hosts
        // can correct it.
        parts.stream().map(RoundPart::guessed).forEach(part -> mergeCounting(roundOf(part), part, Time.LONG_AGO));
        for (Pass pass : passes) {
            PollRound round = round(pass.subject(), pass.generation());
            if (round != null && pass.party().startsWith(Pass.WAITED)) {
                round.waited.add(pass.party().substring(Pass.WAITED.length()));
            } else if (round != null) {
                round.passed.add(pass.party());
            }
        }
    }
}
