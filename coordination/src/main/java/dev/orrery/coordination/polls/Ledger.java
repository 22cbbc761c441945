package dev.orrery.coordination.polls;

import dev.orrery.protocol.Platform;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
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

/** The rounds that this host holds, and their way to its journal. */
final class Ledger {
    static final int MAX_ROUNDS = 100_000;

    private static final int FORMAT_VERSION = 1;
    private static final long SWEEP_MILLIS = 60_000;

    /** How long a name remembers that it expired. */
    private static final long TOMBSTONE_MILLIS = 7 * 86_400_000L;

    private static final long MIN_COMPACTION_BYTES = 1 << 20;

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

    /** An entry, with its deadlines relative to the moment of recovery. */
    private record Recovered(List<Extract> extracts, List<Pass> passes) {}

    private final Platform platform;
    private final Journal journal;
    private final Map<Subject, NavigableMap<Long, Round>> subjects = new LinkedHashMap<>(2);
    private final List<Listener> listeners = new ArrayList<>(2);
    private final List<Extract> unsaved = new ArrayList<>(0);
    private final List<Pass> unsavedPasses = new ArrayList<>(0);
    private final List<Consumer<@Nullable String>> waiting = new ArrayList<>(0);
    private int size;
    private long journalBytes;
    private long compactAtBytes = MIN_COMPACTION_BYTES;
    private boolean writing;
    private boolean broken;

    Ledger(Platform platform, Journal journal) {
        this.platform = platform;
        this.journal = journal;
        List<Journal.Entry> entries = journal.recover();
        // Read once now, so that a bad journal stops the start, and again when the node knows the time.
        entries.forEach(entry -> decode(entry, 0));
        if (!entries.isEmpty()) {
            platform.soon(() -> entries.forEach(this::restore));
        }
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

    void pass(Round round, String party) {
        if (round.passed.add(party)) {
            unsavedPasses.add(new Pass(round.subject, round.generation, party));
        }
    }

    /** Calls back once all that it holds now is stored: with null, or with why it is not. */
    void store(Consumer<@Nullable String> done) {
        waiting.add(done);
        if (!writing) {
            writing = true;
            platform.soon(this::flush);
        }
    }

    private void flush() {
        List<Consumer<@Nullable String>> served = List.copyOf(waiting);
        waiting.clear();
        if (unsaved.isEmpty() && unsavedPasses.isEmpty() && !broken) {
            flushed(served, null);
            return;
        }
        boolean replace = broken || journalBytes > compactAtBytes;
        byte[] entry = replace ? encode(extracts(), passes()) : encode(unsaved, unsavedPasses);
        unsaved.clear();
        unsavedPasses.clear();
        journalBytes = (replace ? 0 : journalBytes) + entry.length;
        compactAtBytes = replace ? Math.max(MIN_COMPACTION_BYTES, 2 * journalBytes) : compactAtBytes;
        journal.write(entry, replace, error -> platform.soon(() -> flushed(served, error)));
    }

    private void flushed(List<Consumer<@Nullable String>> served, @Nullable String error) {
        broken = error != null;
        served.forEach(done -> done.accept(error));
        writing = !waiting.isEmpty();
        if (writing) {
            platform.soon(this::flush);
        }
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

    private byte[] encode(List<Extract> extracts, List<Pass> passes) {
        return Extract.write(extracts, new ByteWriter().u8(FORMAT_VERSION), platform.now())
                .list(passes, Pass::write)
                .toByteArray();
    }

    private static Recovered decode(Journal.Entry entry, long now) {
        ByteReader in = new ByteReader(entry.bytes());
        int version = in.u8();
        if (version != FORMAT_VERSION) {
            throw new MalformedException(
                    "its ballots have format version " + version + ", and this Orrery reads version " + FORMAT_VERSION);
        }
        Recovered recovered = new Recovered(Extract.readAll(in, now - entry.ageMillis()), in.list(Pass::read));
        in.end();
        return recovered;
    }

    private void restore(Journal.Entry entry) {
        Recovered recovered = decode(entry, platform.now());
        journalBytes += entry.bytes().length;
        // Ballots are kept even where the clock says that they expired, until the fleet has had its say.
        recovered.extracts.stream()
                .map(Extract::guessed)
                .forEach(extract -> roundOf(extract).merge(extract, Time.LONG_AGO));
        for (Pass pass : recovered.passes) {
            Round round = rounds(pass.subject).get(pass.generation);
            if (round != null) {
                round.passed.add(pass.party);
            }
        }
    }
}
