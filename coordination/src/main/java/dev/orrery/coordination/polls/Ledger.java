package dev.orrery.coordination.polls;

import static java.util.Objects.requireNonNull;

import dev.orrery.coordination.support.Notebook;
import dev.orrery.protocol.Platform;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rounds that this host holds. */
final class Ledger implements Notebook.Chapter {
    static final int MAX_ROUNDS = 100_000;

    private static final long SWEEP_MILLIS = 60_000;

    /** How long a name remembers that it expired. */
    private static final long TOMBSTONE_MILLIS = 7 * 86_400_000L;

    /** Hears of each change. {@code source} is the host that it came from. */
    interface Listener {
        void changed(Round round, Extract news, String source);
    }

    private record Pass(Subject subject, long generation, String party) {
        void write(ByteWriter out) {
            subject.write(out);
            out.varint(generation).text(party);
        }

        static Pass read(ByteReader in) {
            return new Pass(Subject.read(in), in.varint(), in.text());
        }
    }

    private final Platform platform;
    private final Notebook notebook;
    private final Scrutineer scrutineer;
    private final Map<Subject, NavigableMap<Long, Round>> subjects = new LinkedHashMap<>(2);
    private final List<Listener> listeners = new ArrayList<>(2);
    private final List<Extract> unsaved = new ArrayList<>(0);
    private final List<Pass> unsavedPasses = new ArrayList<>(0);

    private int size;

    Ledger(Platform platform, Notebook notebook, Scrutineer scrutineer) {
        this.scrutineer = scrutineer;
        this.platform = platform;
        this.notebook = notebook;
        notebook.add(this);
    }

    void listen(Listener listener) {
        listeners.add(listener);
    }

    int size() {
        return size;
    }

    /** By generation. */
    NavigableMap<Long, Round> rounds(Subject subject) {
        return subjects.getOrDefault(subject, Collections.emptyNavigableMap());
    }

    @Nullable
    Round round(Subject subject, long generation) {
        return rounds(subject).get(generation);
    }

    List<Extract> extracts() {
        return all().flatMap(round -> round.extracts().stream()).toList();
    }

    /** Takes it into memory; {@link #store} writes it. */
    Round merge(Extract extract, String source) {
        boolean known = rounds(extract.subject()).containsKey(extract.generation());
        Round round = roundOf(extract);
        Extract changes = round.merge(extract, platform.now());
        Extract news = changes == null && !known ? round.extract(List.of()) : changes;
        if (news != null) {
            unsaved.add(news);
            listeners.forEach(listener -> listener.changed(round, news, source));
        }
        return round;
    }

    /** Merges what is genuine of what other hosts say. Where ballots are signed, no host can cut a round short. */
    void admit(List<Extract> extracts, String source, Runnable done) {
        scrutineer.examine(extracts, this::round, verdict -> {
            for (Extract extract : verdict.genuine()) {
                Round held = round(extract.subject(), extract.generation());
                boolean settled =
                        platform.certified() && held != null && held.deadline().sure();
                merge(settled ? extract.until(requireNonNull(held).deadline()) : extract, source);
            }
            done.run();
        });
    }

    void pass(Round round, String party) {
        if (round.passed.add(party)) {
            unsavedPasses.add(new Pass(round.subject, round.generation, party));
        }
    }

    /** Calls back once all that it holds now is stored: with null, or with why it is not. */
    void store(Consumer<@Nullable String> done) {
        notebook.store(done);
    }

    @Override
    public boolean hasNews() {
        return !unsaved.isEmpty() || !unsavedPasses.isEmpty();
    }

    @Override
    public void write(ByteWriter out, boolean whole) {
        Extract.write(whole ? extracts() : unsaved, out, platform.now())
                .list(whole ? passes() : unsavedPasses, Pass::write);
        unsaved.clear();
        unsavedPasses.clear();
    }

    @Override
    public Runnable read(ByteReader in, long writtenAt) {
        List<Extract> extracts = Extract.readAll(in, writtenAt);
        List<Pass> passes = in.list(Pass::read);
        return () -> restore(extracts, passes);
    }

    private Round roundOf(Extract extract) {
        return subjects.computeIfAbsent(extract.subject(), unused -> new TreeMap<>())
                .computeIfAbsent(extract.generation(), unused -> {
                    if (size++ == 0) {
                        platform.after(SWEEP_MILLIS, this::sweep);
                    }
                    return new Round(extract);
                });
    }

    /** Of a name's expired rounds only the latest stays, which stands for them all. */
    private void sweep() {
        long now = platform.now();
        size = 0;
        for (NavigableMap<Long, Round> rounds : subjects.values()) {
            boolean covered = false;
            for (Round round : List.copyOf(rounds.descendingMap().values())) {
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
            List<Round> oldest = all().filter(round -> !round.isLive(now))
                    .sorted(Comparator.comparingLong(round -> round.millisLeft(now)))
                    .limit(MAX_ROUNDS / 10)
                    .toList();
            oldest.forEach(round -> rounds(round.subject).remove(round.generation));
            size -= oldest.size();
        }
        return size < MAX_ROUNDS;
    }

    private Stream<Round> all() {
        return subjects.values().stream().flatMap(rounds -> rounds.values().stream());
    }

    private List<Pass> passes() {
        return all().flatMap(
                        round -> round.passed.stream().map(party -> new Pass(round.subject, round.generation, party)))
                .toList();
    }

    private void restore(List<Extract> extracts, List<Pass> passes) {
        // Ballots are kept even where the clock says that they expired, until the fleet has had its say.
        extracts.stream()
                .map(Extract::guessed)
                .forEach(extract -> roundOf(extract).merge(extract, Time.LONG_AGO));
        for (Pass pass : passes) {
            Round round = round(pass.subject, pass.generation);
            if (round != null) {
                round.passed.add(pass.party);
            }
        }
    }
}
