package dev.orrery.protocol.queries;

import dev.orrery.api.Answer;
import dev.orrery.api.Consistency;
import dev.orrery.api.Coverage;
import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.MalformedException;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Names;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Child;
import dev.orrery.protocol.overlay.Folded;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.Scope;
import dev.orrery.protocol.overlay.StandingState;
import dev.orrery.sql.Result;
import dev.orrery.sql.plan.Query;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers users' queries: a standing one from this host's tables where they hold the zone, and any other by asking hosts. */
public final class QueryService {
    private final NodeContext context;
    private final HostRow host;
    private final CatalogReplica replica;
    private final QueryHandler queryHandler;
    private final Overlay overlay;

    public QueryService(
            NodeContext context, HostRow host, CatalogReplica replica, QueryHandler queryHandler, Overlay overlay) {
        this.context = context;
        this.host = host;
        this.replica = replica;
        this.queryHandler = queryHandler;
        this.overlay = overlay;
    }

    public void query(QueryExecution.Spec spec, CompletableFuture<Reading> done) {
        Query query = spec.query();
        if (spec.consistency() == Consistency.SNAPSHOT) {
            requireHosts(query, "a snapshot");
        }
        if (query.source() == Query.Source.HOSTS) {
            new QueryExecution(context, overlay, queryHandler, spec, done).begin();
        } else {
            children(query, spec.zone(), spec.explain() ? rows -> query.explain() : query::answer, done);
        }
    }

    /** Asks a standing query of every host now. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void query(Definition definition, String zone, CompletableFuture<Reading> done) {
        Reservation held = context.config.hostMemory().open();
        Query query = queryHandler.compile(definition.sql(), held);
        done.whenComplete((reading, error) -> held.close());
        query(new QueryExecution.Spec(query, zone, Consistency.FRESH, false), done);
    }

    /** Standing states are lifted with the results of subqueries over the whole fleet, which are not a zone's. */
    static boolean needsEveryHost(Query query, String zone) {
        return query.source() == Query.Source.HOSTS && query.passes() > 1 && !zone.equals(Names.ROOT);
    }

    static void requireHosts(Query query, String wanted) {
        if (query.source() != Query.Source.HOSTS) {
            throw new OrreryException(
                    OrreryException.Kind.BAD_INPUT,
                    "a query FROM children reads gossiped tables, so it cannot have " + wanted + "; ask FROM hosts");
        }
    }

    public void get(String name, String zone, CompletableFuture<Reading> done) {
        Definition definition = find(name);
        Query query = compiled(definition);
        StandingState standing = local(definition, zone);
        if (standing != null) {
            done.complete(reading(query, zone, standing));
        } else if (query.source() == Query.Source.CHILDREN) {
            children(query, zone, query::answer, done);
        } else if (needsEveryHost(query, zone)) {
            query(definition, zone, done);
        } else {
            long asOf = overlay.currentAsOf();
            overlay.ask(
                    Scope.zone(zone),
                    new Request.ReadStanding(definition.queryId()),
                    settle(zone, done, reply -> reading(query, zone, reply, asOf)));
        }
    }

    public Optional<Reading> peek(String name, String zone) {
        Definition definition = find(name);
        return Optional.ofNullable(local(definition, zone))
                .map(standing -> reading(compiled(definition), zone, standing));
    }

    /** A standing query that hosts evaluate. */
    Definition find(String name) {
        Definition definition = replica.find(name);
        if (replica.catalog().active(definition.queryId()) == null) {
            throw new OrreryException(
                    OrreryException.Kind.CONFLICT,
                    "the query " + name + " is not running, because clusters that merged had more than "
                            + Catalog.MAX_QUERIES + " between them; uninstall some");
        }
        return definition;
    }

    /** Throws if this host cannot run it. */
    Query compiled(Definition definition) {
        return replica.compiled.get(definition);
    }

    /** Null if other hosts must be asked. */
    @Nullable
    StandingState local(Definition definition, String zone) {
        Query query = compiled(definition);
        if (query.source() != Query.Source.HOSTS || needsEveryHost(query, zone)) {
            return null;
        }
        host.refresh(definition);
        return overlay.local(definition.queryId(), zone);
    }

    Reading reading(Query query, String zone, StandingState standing) {
        Folded.Part states = standing.states();
        Coverage coverage = new Coverage(states.hosts(), states.missing(), standing.failed());
        long age = context.time.since(overlay.currentAsOf());
        return Reading.local(
                context,
                zone,
                () -> query.finish(states.state(query)),
                coverage,
                states.reasons(),
                age,
                standing.fingerprint());
    }

    Reading reading(Query query, String zone, Reply reply, long asOf) {
        byte[] state = reply.state();
        return Reading.asked(
                context,
                zone,
                () -> query.finish(state.length == 0 ? query.merge(List.of()) : query.decode(state)),
                reply.coverage(),
                reply.reasons(),
                context.time.since(asOf),
                state.length);
    }

    private void children(
            Query query, String zone, Function<List<ChildRow>, Result> finish, CompletableFuture<Reading> done) {
        Map<String, ChildRow.Column> columns = new TreeMap<>();
        for (Definition definition : replica.catalog().queries()) {
            String name = definition.name();
            if (query.reads(name) && !ChildRow.BUILT_IN.contains(name) && local(definition, Names.ROOT) != null) {
                columns.put(
                        name,
                        new ChildRow.Column(definition, compiled(definition), host.subqueries.bindings(definition)));
            }
        }
        List<Long> ids = columns.values().stream()
                .map(column -> column.definition().queryId())
                .toList();
        long asOf = overlay.currentAsOf();
        overlay.ask(Scope.zone(zone), new Request.ListChildren(ids), settle(zone, done, reply -> {
            long age = context.time.since(asOf);
            return Reading.of(context, () -> overChildren(finish, zone, columns, reply, age), reply.state().length);
        }));
    }

    private static Answer overChildren(
            Function<List<ChildRow>, Result> finish,
            String zone,
            Map<String, ChildRow.Column> columns,
            Reply reply,
            long age) {
        Set<String> warnings = new TreeSet<>();
        List<ChildRow> rows = reply.records(Child::read).stream()
                .sorted(Comparator.comparing(Child::name))
                .map(child -> new ChildRow(child, columns, warnings))
                .toList();
        Result result = finish.apply(rows);
        warnings.addAll(result.warnings());
        warnings.addAll(reply.reasons());
        List<String> missing =
                sorted(Stream.concat(reply.missing().stream(), rows.stream().flatMap(ChildRow::missing))
                        .toList());
        return new Answer(
                zone,
                result.columns(),
                result.rows(),
                new Coverage(reply.hosts(), missing, reply.failed()),
                age,
                List.copyOf(warnings));
    }

    private static List<String> sorted(List<String> names) {
        return names.stream().distinct().sorted().toList();
    }

    private static <T> Consumer<Reply> settle(String place, CompletableFuture<T> done, Function<Reply, T> convert) {
        return unlessRefused(place, done, reply -> done.complete(convert.apply(reply)));
    }

    /** Passes a reply on, or fails the request with what is wrong with it or with what the next step throws. */
    public static Consumer<Reply> unlessRefused(String place, CompletableFuture<?> done, Consumer<Reply> next) {
        return reply -> {
            if (reply.isVacant()) {
                done.completeExceptionally(new OrreryException(
                        OrreryException.Kind.NOT_FOUND,
                        "there is no host in " + place + "; `orrery ls " + Names.parent(place)
                                + "` lists what is near"));
            } else if (!reply.error().isEmpty()) {
                done.completeExceptionally(new OrreryException(OrreryException.Kind.UNAVAILABLE, reply.error()));
            } else {
                try {
                    next.accept(reply);
                } catch (OrreryException | SqlException e) {
                    done.completeExceptionally(e);
                } catch (MalformedException e) {
                    done.completeExceptionally(new OrreryException(
                            OrreryException.Kind.UNAVAILABLE, "a reply cannot be read: " + e.getMessage()));
                }
            }
        };
    }
}
