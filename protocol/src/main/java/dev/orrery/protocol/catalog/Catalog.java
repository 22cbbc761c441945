package dev.orrery.protocol.catalog;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.services.map.ReplicatedMap;
import dev.orrery.protocol.transport.ClusterKey;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What every host stores for the whole cluster: an immutable copy of each {@link ReplicatedMap}. They spread together,
 * under one hash, so a map that is not in use costs nothing. A write to one has no effect on another.
 */
public final class Catalog {
    /** An entry's bytes, its text, and the copy on its way to the disk. */
    private static final int ENTRY_COPIES = 3;

    private static final long ENTRY_OVERHEAD_BYTES = 512;

    public static final int MAX_QUERIES = 256;

    /** Well within the limit on a message. What does not fit follows when two hosts compare their catalogs. */
    private static final long MAX_NEWS_BYTES = 24 << 20;

    /**
     * The bits of the hash that open maps, which any member can write, may affect. Heartbeats carry the low 32 bits. If
     * a member could choose all 32, it could make a host that lacks a revocation seem up to date.
     */
    private static final long OPEN_HASH_BITS = 0xFFFF_FFFF_0000_FFFFL;

    /** Revocations and keys first, and what any member can write last. */
    public static final Comparator<Entry> SENDING_ORDER =
            Comparator.comparing(Entry::map).thenComparing(ReplicatedMap.SENDING_ORDER);

    private static final List<Definition> SYSTEM_QUERIES =
            Stream.of(SystemQuery.values()).map(Definition::of).toList();

    public static final int MAX_CELLS = MAX_QUERIES + SYSTEM_QUERIES.size();
    public static final Catalog EMPTY = new Catalog(
            Stream.of(MapName.values()).collect(Collectors.toMap(name -> name, name -> new ReplicatedMap<>())));

    /** Some entries, on their way between hosts. */
    public record News(List<Entry> entries) {
        public static final News NONE = new News(List.of());

        public static News of(Entry... entries) {
            return new News(List.of(entries));
        }

        /** The most urgent of the entries, until they have reached a size. */
        public static News upTo(long maxBytes, Stream<Entry> entries) {
            List<Entry> first = new ArrayList<>();
            long bytes = 0;
            for (Entry entry : entries.sorted(SENDING_ORDER).toList()) {
                if (bytes < maxBytes) {
                    first.add(entry);
                    bytes += entry.sizeBytes();
                }
            }
            return new News(first);
        }

        public void write(ByteWriter out) {
            out.list(entries, Entry::write);
        }

        public static News read(ByteReader in) {
            List<Entry> entries =
                    in.list(Entry::read).stream().flatMap(Optional::stream).toList();
            return entries.isEmpty() ? NONE : new News(entries);
        }
    }

    private final Map<MapName, ReplicatedMap<Entry>> maps;
    private final Map<Long, Definition> active = new LinkedHashMap<>();
    private final List<Definition> queries;
    private final long hash;

    private Catalog(Map<MapName, ReplicatedMap<Entry>> maps) {
        this.maps = new EnumMap<>(maps);
        this.queries = entries(Definition.class);
        queries.stream()
                .sorted(Definition.ORDER)
                .limit(MAX_QUERIES)
                .forEach(definition -> active.putIfAbsent(definition.queryId(), definition));
        SYSTEM_QUERIES.forEach(system -> active.put(system.queryId(), system));
        this.hash = map(MapName.CLUSTER).hash()
                ^ (OPEN_HASH_BITS
                        & Stream.of(MapName.values())
                                .filter(MapName::isOpen)
                                .mapToLong(name -> map(name).hash())
                                .sum());
    }

    public long hash() {
        return hash;
    }

    public boolean isFull() {
        return queries.size() >= MAX_QUERIES;
    }

    /** An estimate of what it takes in a host's memory. */
    public long heapBytes() {
        return Stream.of(MapName.values())
                .map(this::map)
                .mapToLong(map -> ENTRY_COPIES * map.sizeBytes()
                        + ENTRY_OVERHEAD_BYTES * map.writes().size())
                .sum();
    }

    /** It must not be changed. */
    public ReplicatedMap<Entry> map(MapName name) {
        return Objects.requireNonNull(maps.get(name));
    }

    /** The value of a name in the cluster's map. */
    public @Nullable Entry entry(String name) {
        return map(MapName.CLUSTER).get(name);
    }

    /** The installed query of that name. */
    public @Nullable Definition query(String name) {
        return entry(name) instanceof Definition definition ? definition : null;
    }

    /** All that is held, removals and replaced values too, in no order. */
    public Stream<Entry> entries() {
        return maps.values().stream().flatMap(map -> map.writes().stream());
    }

    /** The values of one kind in the cluster's map, by name. */
    public <T extends Entry> List<T> entries(Class<T> kind) {
        return map(MapName.CLUSTER).values().stream()
                .filter(kind::isInstance)
                .map(kind::cast)
                .toList();
    }

    /** The installed queries, by name. */
    public List<Definition> queries() {
        return queries;
    }

    /** The queries that hosts keep current: the system queries, and the oldest {@link #MAX_QUERIES} installed ones. */
    public Collection<Definition> active() {
        return Collections.unmodifiableCollection(active.values());
    }

    public @Nullable Definition active(long queryId) {
        return active.get(queryId);
    }

    public boolean hasRemoved(long keyId) {
        return entry(KeyChange.nameOf(keyId)) instanceof KeyChange change && change.action() == KeyChange.Action.REMOVE;
    }

    /** The ids of the keys that were removed, which are kept for ever. */
    public List<Long> removedKeyIds() {
        return entries(KeyChange.class).stream()
                .filter(change -> change.action() == KeyChange.Action.REMOVE)
                .map(KeyChange::keyId)
                .toList();
    }

    /** The given and installed keys that have not been removed. The one that starts handshakes is first. */
    public List<ClusterKey> ring(List<ClusterKey> given) {
        List<KeyChange> changes = entries(KeyChange.class);
        if (changes.isEmpty()) {
            return given;
        }
        Predicate<ClusterKey> inUse =
                key -> entry(KeyChange.IN_USE) instanceof KeyChange use && use.keyId() == key.id();
        return Stream.concat(given.stream(), changes.stream().flatMap(change -> change.key().stream()))
                .filter(key -> !hasRemoved(key.id()))
                .distinct()
                .sorted(Comparator.comparing(key -> !inUse.test(key)))
                .toList();
    }

    public News whole() {
        return since(EMPTY);
    }

    /** What a holder of an earlier catalog lacks. */
    public News since(Catalog earlier) {
        return earlier.hash == hash
                ? News.NONE
                : News.upTo(MAX_NEWS_BYTES, entries().filter(earlier::isNews));
    }

    public boolean holds(Entry entry) {
        return entry.equals(map(entry.map()).withId(entry.id()));
    }

    public boolean isNews(Entry entry) {
        return map(entry.map()).isNews(entry)
                && !(entry(Format1.Cutoff.NAME) instanceof Format1.Cutoff cutoff && cutoff.excludes(entry));
    }

    /** Adds the entries. Returns this same catalog if none is new. */
    public Catalog merge(News news) {
        List<Entry> fresh = news.entries.stream().filter(this::isNews).toList();
        Catalog merged = changing(
                fresh,
                (name, map) ->
                        fresh.stream().filter(entry -> entry.map() == name).forEach(map::add));
        return fresh.stream().anyMatch(Format1.Cutoff.class::isInstance)
                        && merged.entry(Format1.Cutoff.NAME) instanceof Format1.Cutoff cutoff
                ? merged.without(cutoff::excludes)
                : merged;
    }

    /** Drops some entries. Returns this same catalog if none matches. */
    public Catalog without(Predicate<Entry> unwanted) {
        return changing(entries().filter(unwanted).toList(), (name, map) -> map.removeIf(unwanted));
    }

    /** Makes a change to a copy of each map that one of the entries belongs to. */
    private Catalog changing(List<Entry> entries, BiConsumer<MapName, ReplicatedMap<Entry>> change) {
        if (entries.isEmpty()) {
            return this;
        }
        Map<MapName, ReplicatedMap<Entry>> changed = new EnumMap<>(maps);
        entries.stream().map(Entry::map).distinct().forEach(name -> {
            ReplicatedMap<Entry> copy = map(name).copy();
            change.accept(name, copy);
            changed.put(name, copy);
        });
        return new Catalog(changed);
    }
}
