package dev.orrery.protocol.services.map;

import static java.util.Objects.requireNonNull;

import dev.orrery.protocol.services.map.Version.Kind;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One host's copy of a map that any number of hosts change at once: an observed-remove map. It is a set of immutable
 * writes. Copies that were given the same writes are equal, whatever the order and however often.
 *
 * <p><b>The rule.</b> Each put has a unique {@link Dot}. A put or a removal lists the dots that its writer held for that
 * name, and so replaces them. A put is live until some write lists it, and then never again. So a change always beats
 * what its writer had seen, with no clock or counter to run out, and never touches what its writer had not seen, such
 * as an install on the far side of a partition. Puts that did not see each other all stay live, and the map shows the
 * same one everywhere. The next change replaces them all, so a loser that its writer held does not come back.
 *
 * <p>{@link Compaction} keeps removals from piling up.
 *
 * <p><b>Trust.</b> Every fact is in some write that is still held, byte for byte as its writer made it. No host vouches
 * for what it merely passes on, so checking each write's signature protects removals and summaries like any put.
 *
 * <p>A write costs time in proportion to what it replaces, and the logarithm of the map's size.
 */
public final class ReplicatedMap<W extends ReplicatedMap.Write> {
    /** The name that every summary must have, and no other write. */
    public static final String SUMMARY = "";

    /** A greater stamp is passed on only within its name, so a faulty one cannot spoil the order of the others. */
    private static final long MAX_SHARED_STAMP = 1L << 52;

    /** Whatever replaces a write comes before it. */
    public static final Comparator<Write> SENDING_ORDER = Comparator.<Write, Kind>comparing(
                    write -> write.version().kind())
            .thenComparingLong(write -> -write.version().stamp())
            .thenComparingLong(Write::id);

    private static final Comparator<Write> RANK = Comparator.<Write>comparingLong(
                    write -> write.version().stamp())
            .thenComparing(Write::isSigned)
            .thenComparingLong(Write::id);

    /** What the map needs to know of a write. */
    public interface Write {
        String name();

        Version version();

        /** A hash of all that it says, which no other write has. */
        long id();

        /** A signed copy takes the place of an unsigned one. */
        boolean isSigned();

        int sizeBytes();

        /** Tells a signed copy from an unsigned one as well. */
        default long hash() {
            return isSigned() ? id() + 1 : id();
        }
    }

    /** The id is there because a faulty writer can use a dot twice. */
    private record Slot(Dot dot, long id) {
        static final Comparator<Slot> ORDER = Comparator.<Slot>comparingLong(slot -> slot.dot.run())
                .thenComparingLong(slot -> slot.dot.counter())
                .thenComparingLong(Slot::id);

        static Slot of(Write write) {
            return new Slot(write.version().dot(), write.id());
        }
    }

    private final Map<Long, W> byId = new HashMap<>(2);
    private final NavigableMap<String, List<W>> byName = new TreeMap<>();
    private final NavigableMap<Slot, W> livePuts = new TreeMap<>(Slot.ORDER);

    /** The puts and removals that list a dot that no one summary does, by id, the oldest first. */
    private final Map<Long, W> unsummarized = new LinkedHashMap<>(2);

    /** All that those list. */
    private DotSet replacedLately = new DotSet();

    private long hash;
    private long sizeBytes;
    private long greatestStamp;

    /** Of the removals and replaced puts that are held. */
    private long garbageBytes;

    private int garbageWrites;

    public ReplicatedMap<W> copy() {
        assert isConsistent();
        ReplicatedMap<W> copy = new ReplicatedMap<>();
        copy.byId.putAll(byId);
        copy.byName.putAll(byName);
        copy.livePuts.putAll(livePuts);
        copy.unsummarized.putAll(unsummarized);
        copy.replacedLately.addAll(replacedLately);
        copy.hash = hash;
        copy.sizeBytes = sizeBytes;
        copy.greatestStamp = greatestStamp;
        copy.garbageBytes = garbageBytes;
        copy.garbageWrites = garbageWrites;
        return copy;
    }

    /** Equal for equal copies, and 0 for an empty one. */
    public long hash() {
        return hash;
    }

    public long sizeBytes() {
        return sizeBytes;
    }

    /** The write that gives a name its value. */
    public @Nullable W get(String name) {
        return live(name).stream().max(RANK).orElse(null);
    }

    /** The same for every name, in their order. */
    public List<W> values() {
        return byName.keySet().stream()
                .flatMap(name -> Stream.ofNullable(get(name)))
                .toList();
    }

    /** The name's value, and those that lost to it. */
    public List<W> live(String name) {
        return history(name).stream().filter(this::isLive).toList();
    }

    /** Every write of that name that is held. With the summaries, they are all that its value depends on. */
    public List<W> history(String name) {
        return byName.getOrDefault(name, List.of());
    }

    /** All that is held, in no order. */
    public Collection<W> writes() {
        return Collections.unmodifiableCollection(byId.values());
    }

    public @Nullable W withId(long id) {
        return byId.get(id);
    }

    public boolean isReplaced(Dot dot) {
        return replacedLately.contains(dot) || anySummary(listed -> listed.contains(dot));
    }

    /** The version for a put that replaces all that this copy holds for the name. */
    public Version put(String name, DotSource dots) {
        return new Version(Kind.PUT, dots.next(this::isReplaced), nextStamp(name), liveDots(name));
    }

    public Version removal(String name) {
        return Version.removal(nextStamp(name), liveDots(name));
    }

    /** The version for a summary, if one would save enough to be worth sending to every host. */
    public Optional<Version> summary(DotSource dots) {
        List<W> summaries = history(SUMMARY).stream().sorted(RANK).toList();
        if (!Compaction.isDue(summaries, garbageWrites, garbageBytes)) {
            return Optional.empty();
        }
        DotSet all = Compaction.summarize(summaries, unsummarized.values());
        return Optional.of(new Version(Kind.SUMMARY, dots.next(this::isReplaced), nextStamp(SUMMARY), all));
    }

    /** Whether adding the write would change this copy. */
    public boolean isNews(W write) {
        W held = byId.get(write.id());
        if (held != null) {
            return write.isSigned() && !held.isSigned();
        }
        Version version = write.version();
        return switch (version.kind()) {
            case PERMANENT -> history(write.name()).stream().allMatch(other -> RANK.compare(write, other) > 0);
            case SUMMARY -> !anySummary(listed -> listed.contains(version.dot()));
            case REMOVAL -> !isSummarized(write);
            case PUT -> !isReplaced(version.dot()) || !isSummarized(write);
        };
    }

    public void add(W write) {
        if (!isNews(write)) {
            return;
        }
        Optional.ofNullable(byId.get(write.id())).ifPresent(this::drop);
        switch (write.version().kind()) {
            case PERMANENT -> {
                history(write.name()).forEach(this::drop);
                hold(write);
            }
            case SUMMARY -> addSummary(write);
            case REMOVAL, PUT -> addChange(write);
        }
    }

    /** Makes this copy as if it had never been given those writes. What they replaced must come again from others. */
    public void removeIf(Predicate<W> unwanted) {
        List<W> rest = byId.values().stream()
                .filter(unwanted.negate())
                .sorted(SENDING_ORDER)
                .toList();
        List.copyOf(byId.values()).forEach(this::drop);
        replacedLately = new DotSet();
        rest.forEach(this::add);
        assert isConsistent();
    }

    private void addChange(W write) {
        Version version = write.version();
        hold(write);
        if (!isSummarized(write)) {
            unsummarized.put(write.id(), write);
            replacedLately.addAll(version.replaces());
            endAll(version.replaces());
        }
        if (version.kind() == Kind.PUT && !isReplaced(version.dot())) {
            livePuts.put(Slot.of(write), write);
        } else {
            countGarbage(write, 1);
        }
    }

    private void addSummary(W summary) {
        DotSet listed = summary.version().replaces();
        List<W> older = history(SUMMARY).stream()
                .filter(held -> listed.contains(held.version().dot()))
                .toList();
        older.forEach(this::drop);
        hold(summary);
        if (!older.stream().allMatch(held -> listed.containsAll(held.version().replaces()))) {
            // It has forgotten some runs, so a live put may again be the only write that lists them.
            removeIf(write -> false);
            return;
        }
        endAll(listed);
        replacedLately = new DotSet();
        for (W write : List.copyOf(unsummarized.values())) {
            if (!listed.containsAll(write.version().replaces())) {
                replacedLately.addAll(write.version().replaces());
            } else if (isLive(write)) {
                unsummarized.remove(write.id());
            } else {
                drop(write);
            }
        }
        assert isConsistent();
    }

    private void endAll(DotSet replaced) {
        replaced.forEachRange((first, last) -> {
            Map<Slot, W> ended =
                    livePuts.subMap(new Slot(first, Long.MIN_VALUE), true, new Slot(last, Long.MAX_VALUE), true);
            for (W put : List.copyOf(ended.values())) {
                if (unsummarized.containsKey(put.id())) {
                    livePuts.remove(Slot.of(put));
                    countGarbage(put, 1);
                } else {
                    drop(put);
                }
            }
        });
    }

    private void hold(W write) {
        byId.put(write.id(), write);
        byName.put(
                write.name(),
                Stream.concat(history(write.name()).stream(), Stream.of(write)).toList());
        hash += write.hash();
        sizeBytes += write.sizeBytes();
        greatestStamp = Math.max(greatestStamp, Math.min(write.version().stamp(), MAX_SHARED_STAMP));
    }

    private void drop(W write) {
        requireNonNull(byId.remove(write.id()));
        List<W> rest = history(write.name()).stream()
                .filter(held -> held.id() != write.id())
                .toList();
        byName.compute(write.name(), (name, all) -> rest.isEmpty() ? null : rest);
        hash -= write.hash();
        sizeBytes -= write.sizeBytes();
        boolean wasLive = livePuts.remove(Slot.of(write)) != null;
        if (unsummarized.remove(write.id()) != null && !wasLive) {
            countGarbage(write, -1);
        }
    }

    /** Whether the indexes and totals agree with the writes. It is asserted only where all writes are visited anyway. */
    private boolean isConsistent() {
        List<W> garbage =
                unsummarized.values().stream().filter(write -> !isLive(write)).toList();
        return hash == byId.values().stream().mapToLong(Write::hash).sum()
                && sizeBytes
                        == byId.values().stream().mapToLong(Write::sizeBytes).sum()
                && byId.size() == byName.values().stream().mapToInt(List::size).sum()
                && Stream.concat(livePuts.values().stream(), garbage.stream())
                        .allMatch(write -> byId.containsKey(write.id()))
                && garbageWrites == garbage.size()
                && garbageBytes == garbage.stream().mapToLong(Write::sizeBytes).sum();
    }

    private void countGarbage(W write, int sign) {
        garbageBytes += (long) sign * write.sizeBytes();
        garbageWrites += sign;
    }

    private boolean isLive(W write) {
        return write.version().kind() == Kind.PERMANENT || livePuts.containsKey(Slot.of(write));
    }

    private boolean isSummarized(W write) {
        DotSet replaces = write.version().replaces();
        return replaces.isEmpty() || anySummary(listed -> listed.containsAll(replaces));
    }

    private boolean anySummary(Predicate<DotSet> test) {
        return history(SUMMARY).stream()
                .anyMatch(summary -> test.test(summary.version().replaces()));
    }

    private DotSet liveDots(String name) {
        DotSet dots = new DotSet();
        live(name).forEach(put -> dots.addAll(DotSet.of(put.version().dot())));
        return dots;
    }

    private long nextStamp(String name) {
        long greatest = history(name).stream()
                .mapToLong(write -> write.version().stamp())
                .reduce(greatestStamp, Math::max);
        return Math.min(greatest + 1, Dot.MAX_COUNTER);
    }
}
