package dev.orrery.coordination.polls;

import dev.orrery.base.Time;
import dev.orrery.coordination.invariants.Format1Invariants;
import dev.orrery.coordination.polls.BallotLog.Pass;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.Platform;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rounds of votes and barriers that this host holds, in memory and in its {@link BallotLog}. */
final class BallotStore {
    static final int MAX_ROUNDS = 100_000;

    private static final long SWEEP_MILLIS = 60_000;

    /** How long an expired round is kept, so that a late copy of it is not taken for a live one. */
    private static final long TOMBSTONE_MILLIS = 7 * 86_400_000L;

    /** By how much one message can exceed the greatest generation that a user can ask for, or that this host knows. */
    private static final long MAX_LEAP = 1 << 20;

    /** Hears of each change. */
    interface Listener {
        void changed(PollRound round, Extract news, Source source);
    }

    private final Platform platform;
    private final BallotLog log;
    private final SignatureVerifier verifier;
    private final Map<PollId, NavigableMap<Long, PollRound>> subjects = new LinkedHashMap<>(2);
    private final List<Listener> listeners = new ArrayList<>(2);

    private int size;
    private boolean beganEmpty = true;
    private long maxGeneration = Terms.MAX_GENERATION + MAX_LEAP;

    BallotStore(
            Platform platform,
            SignatureVerifier verifier,
            Disk disk,
            LongSupplier wallMillis,
            Format1Invariants invariants) {
        this.verifier = verifier;
        this.platform = platform;
        this.log = new BallotLog(
                platform.scheduler(), disk, wallMillis, invariants, () -> new BallotLog.Contents(extracts(), passes()));
        log.recover(disk.recovered(), stored -> restore(stored.extracts(), stored.passes()));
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

    List<Extract> extracts() {
        return all().flatMap(round -> round.extracts().stream()).toList();
    }

    /** Whether the disk held no round when this run began. */
    boolean beganEmpty() {
        return beganEmpty;
    }

    /** One host's ballots in the votes that are live. */
    List<Extract> votesOf(String host, int limit) {
        String voter = Ballot.voter(host, "");
        return all().filter(round -> !round.subject.isBarrier()
                        && round.isLive(platform.now())
                        && !round.ballotsOf(voter).isEmpty())
                .limit(limit)
                .map(round -> round.extract(round.ballotsOf(voter)))
                .toList();
    }

    /** Takes it into memory; {@link #store} writes it. */
    PollRound merge(Extract extract, Source source) {
        boolean known = rounds(extract.subject()).containsKey(extract.generation());
        PollRound round = roundOf(extract);
        Extract changes = round.merge(extract, platform.now());
        Extract news = changes == null && !known ? round.extract(List.of()) : changes;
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
    void admit(List<Extract> extracts, Source source, Runnable done) {
        verifier.examine(extracts, this::round, verdict -> {
            for (Extract extract : verdict.genuine()) {
                if (extract.subject().allowsCount(extract.count()) && isPlausible(extract.generation())) {
                    merge(platform.certified() ? onTermsHeld(extract) : extract, source);
                } else {
                    platform.warn("implausible", "ignored a false count or generation of " + extract.subject());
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

    private Extract onTermsHeld(Extract extract) {
        PollRound held = round(extract.subject(), extract.generation());
        if (held == null) {
            return extract;
        }
        return extract.counting(held.count()).until(held.deadline().sure() ? held.deadline() : extract.deadline());
    }

    private PollRound roundOf(Extract extract) {
        maxGeneration = Math.max(maxGeneration, extract.generation() + MAX_LEAP);
        return subjects.computeIfAbsent(extract.subject(), unused -> new TreeMap<>())
                .computeIfAbsent(extract.generation(), unused -> {
                    if (size++ == 0) {
                        platform.after(SWEEP_MILLIS, this::sweep);
                    }
                    return new PollRound(extract);
                });
    }

    /** Drops expired rounds, but for the latest of each name, which shows that the earlier ones have expired too. */
    private void sweep() {
        long now = platform.now();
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
        if (size > 0) {
            platform.after(SWEEP_MILLIS, this::sweep);
        }
    }

    /** Makes room by forgetting the names that expired longest ago. Returns whether a new round fits. */
    boolean makeRoom() {
        if (size >= MAX_ROUNDS) {
            long now = platform.now();
            List<PollRound> oldest = all().filter(round -> !round.isLive(now))
                    .sorted(Comparator.comparingLong(round -> round.millisLeft(now)))
                    .limit(MAX_ROUNDS / 10)
                    .toList();
            oldest.forEach(round -> rounds(round.subject).remove(round.generation));
            size -= oldest.size();
        }
        return size < MAX_ROUNDS;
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

    private void restore(List<Extract> extracts, List<Pass> passes) {
        beganEmpty &= extracts.isEmpty();
        // Ballots are kept even where the clock says that they expired, since the clock may be wrong and other hosts
        // can correct it.
        extracts.stream()
                .map(Extract::guessed)
                .forEach(extract -> roundOf(extract).merge(extract, Time.LONG_AGO));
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
