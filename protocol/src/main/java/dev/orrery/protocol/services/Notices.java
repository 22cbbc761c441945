package dev.orrery.protocol.services;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.SystemQuery;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Folded;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.StandingState;
import dev.orrery.sql.Host;
import dev.orrery.sql.State;
import dev.orrery.sql.plan.Query;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Small values that hosts set under keys, for every other host to read. They travel as the states of built-in standing
 * queries (see {@link SystemQuery}), so they cost nothing while they stay the same, and vanish with their host.
 */
public final class Notices {
    /** Begins the keys that features use for themselves. There is room for those however many names users have taken. */
    public static final String RESERVED = "#";
    /** Well below the limit on a state, so that hosts that add keys at the same moment cannot pass that limit. */
    private static final int MAX_TOTAL_BYTES = 48 << 10;

    private static final int NOTICE_OVERHEAD_BYTES = 8;

    private record Notice(String key, String value) implements Host {
        @Override
        public Value get(String column) {
            return Value.of(column.equals("notice") ? value : key);
        }

        @Override
        public Collection<String> columns() {
            return List.of("topic", "notice");
        }
    }

    private final Overlay overlay;
    private final Map<SystemQuery, Map<String, State>> own = new EnumMap<>(SystemQuery.class);
    private final Map<Long, Cell> noticeCells = new HashMap<>(2);
    private final ExpiringMap<Long, Map<String, String>> decoded;
    private final Membership membership;
    private Cells queryCells = Cells.NONE;

    public Notices(NodeContext context, Overlay overlay, Membership membership) {
        this.membership = membership;
        this.overlay = overlay;
        this.decoded = new ExpiringMap<>(context.time, 60_000, 256);
    }

    /** Gives the overlay this host's states of the users' queries, together with its notices. */
    public void publish(Cells cells) {
        queryCells = cells;
        if (noticeCells.isEmpty()) {
            overlay.publish(cells);
        } else {
            NavigableMap<Long, Cell> all = cells.toMap();
            all.putAll(noticeCells);
            overlay.publish(Cells.of(all));
        }
    }

    /** Sets this host's value for a key, for as long as the host lives; null removes it. */
    public void set(String key, @Nullable String value) {
        set(SystemQuery.LEAST, key, value);
    }

    /** For each key, the least value that any live host has set. It reads local tables, and throws unless the host has joined. */
    public Map<String, String> least() {
        membership.requireJoined();
        return read(SystemQuery.LEAST);
    }

    void set(SystemQuery systemQuery, String key, @Nullable String value) {
        Query query = query(systemQuery);
        Map<String, State> notices = own.computeIfAbsent(systemQuery, unused -> new TreeMap<>());
        if (value == null) {
            notices.remove(key);
        } else {
            if (!notices.containsKey(key) && !key.startsWith(RESERVED)) {
                requireRoom(systemQuery, key);
            }
            notices.put(key, query.lift(new Notice(key, value)));
        }
        if (notices.isEmpty()) {
            noticeCells.remove(systemQuery.queryId());
        } else {
            byte[] state = query.encode(query.merge(List.copyOf(notices.values())));
            noticeCells.put(systemQuery.queryId(), new Cell(1, List.of(), state));
        }
        publish(queryCells);
    }

    /** The notices of the whole fleet. */
    Map<String, String> read(SystemQuery systemQuery) {
        StandingState standing = overlay.local(systemQuery.queryId(), Names.ROOT);
        return read(systemQuery, standing == null ? null : standing.states());
    }

    Map<String, String> read(SystemQuery systemQuery, Folded.@Nullable Part states) {
        if (states == null || states.hosts() == 0) {
            return Map.of();
        }
        long hash = Hashes.of(systemQuery.queryId(), states.hash());
        Map<String, String> notices = decoded.get(hash);
        if (notices == null) {
            notices = decode(query(systemQuery), states);
            decoded.put(hash, notices);
        }
        return notices;
    }

    private static Map<String, String> decode(Query query, Folded.Part states) {
        try {
            return query.finish(states.state(query)).rows().stream()
                    .collect(Collectors.toUnmodifiableMap(
                            row -> row.get(0).display(),
                            row -> row.get(1).display(),
                            // A peer can send keys that differ and yet read the same, such as 1 and '1'.
                            BinaryOperator.minBy(String::compareTo)));
        } catch (SqlException | MalformedException e) {
            throw new OrreryException(
                    OrreryException.Kind.UNAVAILABLE,
                    "the fleet's elections or topics cannot be read: " + e.getMessage());
        }
    }

    private void requireRoom(SystemQuery systemQuery, String key) {
        Map<String, String> notices = read(systemQuery);
        long bytes = 0;
        for (Map.Entry<String, String> notice : notices.entrySet()) {
            bytes += (notice.getKey() + notice.getValue()).getBytes(UTF_8).length + NOTICE_OVERHEAD_BYTES;
        }
        if (bytes > MAX_TOTAL_BYTES && !notices.containsKey(key)) {
            throw new OrreryException(
                    OrreryException.Kind.CONFLICT,
                    "the " + notices.size() + " names in use have reached the fleet's limit of "
                            + (MAX_TOTAL_BYTES >> 10) + " KiB; stop using some");
        }
    }

    private static Query query(SystemQuery systemQuery) {
        return requireNonNull(Catalog.EMPTY.active(systemQuery.queryId())).query();
    }
}
