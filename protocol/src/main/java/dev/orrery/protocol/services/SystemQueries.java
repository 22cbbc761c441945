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
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** This host's notices on each {@link SystemQuery}, and what the boards say about any part of the fleet. */
public final class SystemQueries {
    /** Well below the limit on a state, so that hosts that post at the same moment cannot pass that. */
    private static final int MAX_BOARD_BYTES = 48 << 10;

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
    private final Map<SystemQuery, Map<String, State>> posted = new EnumMap<>(SystemQuery.class);
    private final Map<Long, Cell> boardCells = new HashMap<>(2);
    private final ExpiringMap<Long, Map<String, String>> decoded;
    private Cells queryCells = Cells.NONE;

    public SystemQueries(NodeContext context, Overlay overlay) {
        this.overlay = overlay;
        this.decoded = new ExpiringMap<>(context.time, 60_000, 256);
    }

    /** Publishes the users' queries' cells, with those of the boards. */
    public void publish(Cells cells) {
        queryCells = cells;
        if (boardCells.isEmpty()) {
            overlay.publish(cells);
        } else {
            NavigableMap<Long, Cell> all = cells.toMap();
            all.putAll(boardCells);
            overlay.publish(Cells.of(all));
        }
    }

    void post(SystemQuery systemQuery, String key, @Nullable String value) {
        Query query = query(systemQuery);
        Map<String, State> notices = posted.computeIfAbsent(systemQuery, unused -> new TreeMap<>());
        if (value == null) {
            notices.remove(key);
        } else {
            if (!notices.containsKey(key) && !key.startsWith(Platform.RESERVED)) {
                requireRoom(systemQuery, key);
            }
            notices.put(key, query.lift(new Notice(key, value)));
        }
        if (notices.isEmpty()) {
            boardCells.remove(systemQuery.queryId());
        } else {
            byte[] state = query.encode(query.merge(List.copyOf(notices.values())));
            boardCells.put(systemQuery.queryId(), new Cell(1, List.of(), state));
        }
        publish(queryCells);
    }

    /** The whole fleet's board. */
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
                            row -> row.get(0).display(), row -> row.get(1).display()));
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
        if (bytes > MAX_BOARD_BYTES && !notices.containsKey(key)) {
            throw new OrreryException(
                    OrreryException.Kind.CONFLICT,
                    "the " + notices.size() + " names in use have reached the fleet's limit of "
                            + (MAX_BOARD_BYTES >> 10) + " KiB; stop using some");
        }
    }

    private static Query query(SystemQuery systemQuery) {
        return requireNonNull(Catalog.EMPTY.active(systemQuery.queryId())).query();
    }
}
