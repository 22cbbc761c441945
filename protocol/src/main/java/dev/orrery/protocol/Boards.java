package dev.orrery.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.orrery.protocol.fold.Board;
import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Cell;
import dev.orrery.protocol.fold.Cells;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.Folded;
import dev.orrery.protocol.fold.Standing;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.support.Hashes;
import dev.orrery.protocol.support.Recent;
import dev.orrery.sql.Host;
import dev.orrery.sql.SqlException;
import dev.orrery.sql.State;
import dev.orrery.sql.Value;
import dev.orrery.sql.bytes.MalformedException;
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

/** This host's notices on each {@link Board}, and what the boards say about any part of the fleet. */
final class Boards {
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

    private final Fabric fabric;
    private final Map<Board, Map<String, State>> posted = new EnumMap<>(Board.class);
    private final Map<Long, Cell> boardCells = new HashMap<>(2);
    private final Recent<Long, Map<String, String>> decoded;
    private Cells queryCells = Cells.NONE;

    Boards(Station station, Fabric fabric) {
        this.fabric = fabric;
        this.decoded = new Recent<>(station.time, 60_000, 256);
    }

    /** Publishes the users' queries' cells, with those of the boards. */
    void publish(Cells cells) {
        queryCells = cells;
        if (boardCells.isEmpty()) {
            fabric.publish(cells);
        } else {
            NavigableMap<Long, Cell> all = cells.toMap();
            all.putAll(boardCells);
            fabric.publish(Cells.of(all));
        }
    }

    void post(Board board, String key, @Nullable String value) {
        Query query = query(board);
        Map<String, State> notices = posted.computeIfAbsent(board, unused -> new TreeMap<>());
        if (value == null) {
            notices.remove(key);
        } else {
            if (!notices.containsKey(key) && !key.startsWith(Platform.RESERVED)) {
                requireRoom(board, key);
            }
            notices.put(key, query.lift(new Notice(key, value)));
        }
        if (notices.isEmpty()) {
            boardCells.remove(board.queryId());
        } else {
            byte[] state = query.encode(query.merge(List.copyOf(notices.values())));
            boardCells.put(board.queryId(), new Cell(1, List.of(), state));
        }
        publish(queryCells);
    }

    /** The whole fleet's board. */
    Map<String, String> read(Board board) {
        Standing standing = fabric.local(board.queryId(), Names.ROOT);
        return read(board, standing == null ? null : standing.states());
    }

    Map<String, String> read(Board board, Folded.@Nullable Part states) {
        if (states == null || states.hosts() == 0) {
            return Map.of();
        }
        long hash = Hashes.of(board.queryId(), states.hash());
        Map<String, String> notices = decoded.get(hash);
        if (notices == null) {
            notices = decode(query(board), states);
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

    private void requireRoom(Board board, String key) {
        Map<String, String> notices = read(board);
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

    private static Query query(Board board) {
        return requireNonNull(Catalog.EMPTY.active(board.queryId())).query();
    }
}
