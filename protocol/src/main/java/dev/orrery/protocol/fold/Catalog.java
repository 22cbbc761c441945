package dev.orrery.protocol.fold;

import dev.orrery.protocol.support.Hashes;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The standing queries, as an immutable map in which the later entry for a name wins.
 *
 * <p>Removals are kept so that a host that was cut off cannot bring a query back. When there are many, the oldest are
 * dropped and the <i>floor</i> rises past them. A host behind the floor cannot be told which of its old entries went, so
 * it takes the whole catalog of a peer that is ahead, and drops what that lacks below the floor.
 */
public final class Catalog {
    public static final int MAX_QUERIES = 256;
    public static final int KEPT_REMOVALS = 1024;
    private static final List<Definition> BOARDS =
            Stream.of(Board.values()).map(Definition::of).toList();
    public static final int MAX_CELLS = MAX_QUERIES + BOARDS.size();
    public static final Catalog EMPTY = new Catalog(0, new TreeMap<>());

    /**
     * Entries from a host whose floor is as given.
     *
     * @param whole whether they are all that it has
     */
    public record News(long floor, boolean whole, List<Definition> entries) {
        public static final News NONE = new News(0, false, List.of());

        public void write(ByteWriter out) {
            out.varint(entries.size() * 4L + (whole ? 2 : 0) + (floor > 0 ? 1 : 0));
            if (floor > 0) {
                out.varint(floor);
            }
            entries.forEach(entry -> entry.write(out));
        }

        public static News read(ByteReader in) {
            int header = in.upTo(Integer.MAX_VALUE);
            if (header == 0) {
                return NONE;
            }
            long floor = (header & 1) == 1 ? in.varint() : 0;
            List<Definition> entries = new ArrayList<>();
            for (int i = 0; i < header / 4; i++) {
                entries.add(Definition.read(in));
            }
            return new News(floor, (header & 2) == 2, entries);
        }
    }

    private final long floor;
    private final NavigableMap<String, Definition> entries;
    private final Map<Long, Definition> active = new LinkedHashMap<>();
    private final int installed;
    private final long hash;

    private Catalog(long floor, NavigableMap<String, Definition> entries) {
        this.floor = floor;
        this.entries = entries;
        List<Definition> queries = queries();
        this.installed = queries.size();
        queries.stream()
                .sorted(Definition.ORDER)
                .limit(MAX_QUERIES)
                .forEach(definition -> active.putIfAbsent(definition.queryId(), definition));
        BOARDS.forEach(board -> active.put(board.queryId(), board));
        this.hash = Hashes.of(
                floor, entries.values().stream().mapToLong(Definition::id).sum());
    }

    public long floor() {
        return floor;
    }

    public long hash() {
        return hash;
    }

    public boolean isFull() {
        return installed >= MAX_QUERIES;
    }

    /** The entry for a name, which may be a removal. */
    public @Nullable Definition entry(String name) {
        return entries.get(name);
    }

    public Collection<Definition> entries() {
        return Collections.unmodifiableCollection(entries.values());
    }

    /** The installed queries, by name. */
    public List<Definition> queries() {
        return entries.values().stream().filter(entry -> !entry.isRemoval()).toList();
    }

    /** What hosts fold: each {@link Board}, and every query, or the oldest if clusters that merged had too many. */
    public Collection<Definition> active() {
        return Collections.unmodifiableCollection(active.values());
    }

    public @Nullable Definition active(long queryId) {
        return active.get(queryId);
    }

    public News whole() {
        return new News(floor, true, List.copyOf(entries.values()));
    }

    public News news(List<Definition> some) {
        return some.isEmpty() ? News.NONE : new News(floor, false, some);
    }

    /** This same catalog if the news changes nothing. */
    public Catalog merge(News news) {
        boolean resynchronize = news.whole && news.floor > floor;
        List<Definition> fresh =
                news.entries.stream().filter(entry -> isNews(entry, news.floor)).toList();
        if (fresh.isEmpty() && !resynchronize) {
            return this;
        }
        NavigableMap<String, Definition> merged = new TreeMap<>(entries);
        if (resynchronize) {
            Set<Long> vouchedFor = news.entries.stream().map(Definition::id).collect(Collectors.toSet());
            merged.values().removeIf(entry -> entry.stamp() <= news.floor && !vouchedFor.contains(entry.id()));
        }
        fresh.forEach(entry -> merged.put(entry.name(), entry));
        return compacted(resynchronize ? news.floor : floor, merged);
    }

    private boolean isNews(Definition entry, long senderFloor) {
        Definition held = entries.get(entry.name());
        if (held != null) {
            return Definition.ORDER.compare(entry, held) > 0;
        }
        return entry.stamp() > floor || (!entry.isRemoval() && senderFloor >= floor);
    }

    private static Catalog compacted(long floor, NavigableMap<String, Definition> entries) {
        long[] removals = entries.values().stream()
                .filter(Definition::isRemoval)
                .mapToLong(Definition::stamp)
                .sorted()
                .toArray();
        long raised = removals.length > 2 * KEPT_REMOVALS
                ? Math.max(floor, removals[removals.length - KEPT_REMOVALS - 1])
                : floor;
        entries.values().removeIf(entry -> entry.isRemoval() && entry.stamp() <= raised);
        return new Catalog(raised, entries);
    }
}
