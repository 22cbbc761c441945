package dev.orrery.protocol.fold;

import dev.orrery.protocol.link.ClusterKey;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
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
 * What every host stores for the whole cluster: the standing queries, changes of key, and revocations. It is an immutable
 * map in which the later {@link Entry} for a name wins.
 *
 * <p>A query's removal is kept, so that a host that was cut off cannot bring the query back. When there are many, a
 * {@link Floor} takes the place of the oldest.
 */
public final class Catalog {
    public static final int MAX_QUERIES = 256;
    public static final int KEPT_REMOVALS = 1024;

    private static final List<Definition> BOARDS =
            Stream.of(Board.values()).map(Definition::of).toList();

    public static final int MAX_CELLS = MAX_QUERIES + BOARDS.size();
    public static final Catalog EMPTY = new Catalog(new TreeMap<>());

    /** Some entries, on their way between hosts. */
    public record News(List<Entry> entries) {
        public static final News NONE = new News(List.of());

        public static News of(Entry... entries) {
            return new News(List.of(entries));
        }

        public void write(ByteWriter out) {
            out.list(entries, Entry::write);
        }

        public static News read(ByteReader in) {
            List<Entry> entries = in.list(Entry::read);
            return entries.isEmpty() ? NONE : new News(entries);
        }
    }

    private final NavigableMap<String, Entry> entries;
    private final Map<Long, Definition> active = new LinkedHashMap<>();
    private final List<Definition> queries;
    private final long hash;

    private Catalog(NavigableMap<String, Entry> entries) {
        this.entries = entries;
        this.queries = entries(Definition.class).stream()
                .filter(entry -> !entry.isRemoval())
                .toList();
        queries.stream()
                .sorted(Definition.ORDER)
                .limit(MAX_QUERIES)
                .forEach(definition -> active.putIfAbsent(definition.queryId(), definition));
        BOARDS.forEach(board -> active.put(board.queryId(), board));
        this.hash = entries.values().stream().mapToLong(Entry::version).sum();
    }

    public long hash() {
        return hash;
    }

    public boolean isFull() {
        return queries.size() >= MAX_QUERIES;
    }

    public @Nullable Entry entry(String name) {
        return entries.get(name);
    }

    /** The installed query of that name. */
    public @Nullable Definition query(String name) {
        return entries.get(name) instanceof Definition definition && !definition.isRemoval() ? definition : null;
    }

    public Collection<Entry> entries() {
        return Collections.unmodifiableCollection(entries.values());
    }

    public <T extends Entry> List<T> entries(Class<T> kind) {
        return entries.values().stream()
                .filter(kind::isInstance)
                .map(kind::cast)
                .toList();
    }

    /** The installed queries, by name. */
    public List<Definition> queries() {
        return queries;
    }

    /** What hosts fold: each {@link Board}, and every query, or the oldest if clusters that merged had too many. */
    public Collection<Definition> active() {
        return Collections.unmodifiableCollection(active.values());
    }

    public @Nullable Definition active(long queryId) {
        return active.get(queryId);
    }

    public boolean hasRemoved(long keyId) {
        return entries.get(KeyChange.nameOf(keyId)) instanceof KeyChange change
                && change.action() == KeyChange.Action.REMOVE;
    }

    /** The ids of the keys that were removed, which are kept for ever. */
    public List<Long> removedKeyIds() {
        return entries(KeyChange.class).stream()
                .filter(change -> change.action() == KeyChange.Action.REMOVE)
                .map(KeyChange::keyId)
                .toList();
    }

    /** The keys that a host accepts, the one that it speaks with first: those it was given or that were installed. */
    public List<ClusterKey> ring(List<ClusterKey> given) {
        List<KeyChange> changes = entries(KeyChange.class);
        if (changes.isEmpty()) {
            return given;
        }
        Predicate<ClusterKey> inUse =
                key -> entries.get(KeyChange.IN_USE) instanceof KeyChange use && use.keyId() == key.id();
        return Stream.concat(given.stream(), changes.stream().flatMap(change -> change.key().stream()))
                .filter(key -> !hasRemoved(key.id()))
                .distinct()
                .sorted(Comparator.comparing(key -> !inUse.test(key)))
                .toList();
    }

    public News whole() {
        return new News(List.copyOf(entries.values()));
    }

    /** What a holder of an earlier catalog lacks. */
    public News since(Catalog earlier) {
        return earlier.hash == hash
                ? News.NONE
                : new News(entries.values().stream().filter(earlier::isNews).toList());
    }

    public boolean holds(Entry entry) {
        return entry.equals(entries.get(entry.name()));
    }

    public boolean isNews(Entry entry) {
        Entry held = entries.get(entry.name());
        boolean buried = entries.get(Floor.NAME) instanceof Floor floor && floor.buries(entry);
        return !buried && (held == null || entry.supersedes(held));
    }

    /** This same catalog if the news changes nothing. */
    public Catalog merge(News news) {
        List<Entry> fresh = news.entries.stream().filter(this::isNews).toList();
        if (fresh.isEmpty()) {
            return this;
        }
        NavigableMap<String, Entry> merged = new TreeMap<>(entries);
        fresh.forEach(
                entry -> merged.merge(entry.name(), entry, (held, other) -> other.supersedes(held) ? other : held));
        if (merged.get(Floor.NAME) instanceof Floor floor) {
            merged.values().removeIf(floor::buries);
        }
        return new Catalog(merged);
    }

    /** This same catalog if no entry is one of those. */
    public Catalog without(Predicate<Entry> unwanted) {
        NavigableMap<String, Entry> rest = new TreeMap<>(entries);
        return rest.values().removeIf(unwanted) ? new Catalog(rest) : this;
    }

    /** A floor to take the place of the older removals, if there are too many. */
    public Optional<Floor> nextFloor(long issuer) {
        long[] removals = entries(Definition.class).stream()
                .filter(Definition::isRemoval)
                .mapToLong(Definition::stamp)
                .sorted()
                .toArray();
        return removals.length > 2 * KEPT_REMOVALS
                ? Optional.of(Floor.at(removals[removals.length - KEPT_REMOVALS - 1], queries, issuer))
                : Optional.empty();
    }
}
