package dev.orrery.protocol.queries;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Names;
import dev.orrery.base.Signal;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.catalog.SystemQuery;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Reasons;
import dev.orrery.sql.Host;
import dev.orrery.sql.State;
import dev.orrery.sql.plan.Bindings;
import dev.orrery.sql.plan.Query;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** This host's row of the {@code hosts} table, and the standing queries' states lifted from it. */
public final class HostRow implements Host {
    /** The evaluation steps of one turn, so that costly queries leave time for heartbeats. */
    private static final long STEPS_PER_TURN = 5_000_000;

    /** What a refused lift counts as, since its steps are not known. */
    private static final long REFUSAL_STEPS = STEPS_PER_TURN / 8;

    /** A state is also in the merged states of the zones above, and in messages. */
    private static final long STATE_COPIES = 3;

    private static final int MAX_TRACKED_COLUMNS = 64;

    private record Lifted(byte[] state, long steps) {}

    public final Attributes attributes;
    public final StandingSubqueries subqueries;

    private final NodeContext context;
    private final CatalogReplica replica;
    private final Consumer<Cells> publisher;
    private final Signal changes = new Signal();
    private final Task lifting;
    private final Value name;
    private final Value zone;
    private final Host current;
    private final Host reported;
    private final Map<Long, Reservation> stateBytes = new HashMap<>(2);
    private final Set<String> changedColumns = new HashSet<>(2);
    private final Map<Long, Definition> stale = new LinkedHashMap<>(2);

    /** A writer in a tight loop gets its states lifted this often, and no more. */
    private final TokenBucket lifts = new TokenBucket(8, 200);

    private Catalog catalog = Catalog.EMPTY;
    private Cells cells = Cells.NONE;
    private long startedAt = Time.NEVER;

    public HostRow(NodeContext context, Overlay overlay, CatalogReplica replica, Consumer<Cells> publisher) {
        this.context = context;
        this.replica = replica;
        this.publisher = publisher;
        this.name = Value.of(context.self.name());
        this.zone = Value.of(Names.parent(context.self.name()));
        this.attributes = new Attributes(context, this::reported);
        this.subqueries = new StandingSubqueries(context, overlay, replica, this::markStale);
        this.lifting = context.scheduler.task(TurnStep.LIFT, this::liftStale).wokenBy(changes, replica.changes());
        this.current = new Row(Set.of(), attributes::value);
        this.reported = new Row(Set.of(), attributes::reported);
        replica.changes().listen(() -> follow(replica.catalog()));
        replica.memory.retries.listen(this::retryRefused);
        follow(replica.catalog());
    }

    /** Fires when an attribute changes for standing queries. */
    public Signal changes() {
        return changes;
    }

    private void markStale(Definition definition) {
        stale.put(definition.queryId(), definition);
        lifting.wake();
    }

    @Override
    public Value get(String column) {
        return current.get(column);
    }

    @Override
    public Collection<String> columns() {
        return current.columns();
    }

    /** The row as it was before the writes of a Lamport time and later; null if that is no longer known. */
    @Nullable
    Host before(long stamp) {
        Map<String, Value> replaced = attributes.history.before(stamp);
        if (replaced == null) {
            return null;
        }
        return new Row(replaced.keySet(), column -> replaced.getOrDefault(column, attributes.value(column)));
    }

    /** Called whenever the time has moved, before anything reads the row. */
    public void tick() {
        startedAt = Math.min(startedAt, context.now());
        lifting.wakeAt(attributes.expire());
    }

    long uptimeMillis() {
        return Math.max(0, context.time.since(startedAt));
    }

    private void follow(Catalog newer) {
        catalog = newer;
        subqueries.retain(newer);
        List.copyOf(stateBytes.keySet()).stream()
                .filter(id -> newer.active(id) == null)
                .forEach(this::free);
        stale.keySet().removeIf(id -> newer.active(id) == null);
        for (Definition definition : newer.active()) {
            if (cells.get(definition.queryId()) == null && !SystemQuery.isSystem(definition.queryId())) {
                stale.put(definition.queryId(), definition);
            }
        }
        NavigableMap<Long, Cell> kept = cells.toMap();
        if (kept.keySet().removeIf(id -> newer.active(id) == null)) {
            publish(kept);
        }
    }

    /** Whether every standing query has been lifted since it or its columns last changed. */
    private boolean upToDate() {
        return stale.isEmpty() && changedColumns.isEmpty();
    }

    /** Brings one query's state up to date at once, so that a reader sees this host's own writes. */
    public void refresh(Definition definition) {
        markReadersStale();
        if (stale.containsKey(definition.queryId())) {
            liftNow(definition);
        }
        subqueries.catchUp(definition, this::liftNow);
    }

    private void liftNow(Definition definition) {
        stale.remove(definition.queryId());
        NavigableMap<Long, Cell> lifted = cells.toMap();
        lift(definition, lifted);
        publish(lifted);
    }

    private long liftStale() {
        long now = context.now();
        long expiresAt = attributes.expire();
        if (upToDate()) {
            return expiresAt;
        }
        if (lifts.solventAt(now) == now) {
            markReadersStale();
            if (!stale.isEmpty()) {
                lifts.spend(1, now);
                liftSome();
            }
        }
        return upToDate() ? expiresAt : Math.min(expiresAt, lifts.solventAt(now));
    }

    private void liftSome() {
        NavigableMap<Long, Cell> lifted = cells.toMap();
        long steps = 0;
        for (Iterator<Definition> queue = stale.values().iterator(); queue.hasNext() && steps < STEPS_PER_TURN; ) {
            steps += lift(queue.next(), lifted);
            queue.remove();
        }
        publish(lifted);
    }

    /** Marks the queries that read a changed column. */
    private void markReadersStale() {
        if (changedColumns.isEmpty()) {
            return;
        }

        for (Definition definition : catalog.active()) {
            if (readsChangedColumn(definition)) {
                stale.putIfAbsent(definition.queryId(), definition);
                subqueries.written(definition);
            }
        }
        changedColumns.clear();
    }

    /** Returns the steps that it took. */
    private long lift(Definition definition, Map<Long, Cell> into) {
        long id = definition.queryId();
        long steps = definition.sql().length();
        try {
            Query query = replica.compiled.get(definition);
            if (query.source() == Query.Source.HOSTS) {
                Bindings bindings = subqueries.bindings(definition);
                Lifted lifted = replica.memory.compute(() -> {
                    State state = query.lift(reported, bindings);
                    return new Lifted(query.encode(state), state.work());
                });
                steps += lifted.steps + lifted.state.length / 8;
                replica.memory.keep(
                        stateBytes.computeIfAbsent(id, unused -> replica.memory.open()),
                        STATE_COPIES * lifted.state.length);
                into.put(id, new Cell(1, List.of(), lifted.state));
            } else {
                into.remove(id);
            }
        } catch (SqlException | OrreryException e) {
            free(id);
            String self = context.self.name();
            into.put(id, Cell.refusal(List.of(self), List.of(Reasons.of(self, e))));
            context.log.warn(
                    "sql", "this host is left out of the standing query " + definition.name() + ": " + e.getMessage());
            steps += REFUSAL_STEPS;
        }
        return steps;
    }

    private void free(long queryId) {
        Reservation held = stateBytes.remove(queryId);
        if (held != null) {
            held.close();
        }
    }

    private void retryRefused() {
        for (Definition definition : catalog.active()) {
            Cell cell = cells.get(definition.queryId());
            if (cell != null && cell.isRefusal()) {
                markStale(definition);
            }
        }
    }

    /** A refused query is left to its next retry. */
    private boolean readsChangedColumn(Definition definition) {
        Cell cell = cells.get(definition.queryId());
        return cell != null
                && !cell.isRefusal()
                && (changedColumns.size() >= MAX_TRACKED_COLUMNS
                        || changedColumns.stream().anyMatch(replica.compiled.get(definition)::reads));
    }

    private void publish(NavigableMap<Long, Cell> lifted) {
        cells = Cells.of(lifted);
        publisher.accept(cells);
    }

    private void reported(String column) {
        if (changedColumns.size() < MAX_TRACKED_COLUMNS) {
            changedColumns.add(column);
        }
        changes.fire();
    }

    /** One version of the row. */
    private final class Row implements Host {
        private final Set<String> formerColumns;
        private final Function<String, Value> values;

        Row(Set<String> formerColumns, Function<String, Value> values) {
            this.formerColumns = formerColumns;
            this.values = values;
        }

        @Override
        public Value get(String column) {
            return switch (column) {
                case "name" -> name;
                case "zone" -> zone;
                default -> values.apply(column);
            };
        }

        @Override
        public Collection<String> columns() {
            return Stream.of(List.of("name", "zone"), attributes.columns(), formerColumns)
                    .flatMap(Collection::stream)
                    .distinct()
                    .filter(column -> !get(column).isNull())
                    .toList();
        }
    }
}
