package dev.orrery.protocol;

import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Child;
import dev.orrery.protocol.fold.Definition;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.Folded;
import dev.orrery.protocol.fold.Standing;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Tally;
import dev.orrery.sql.Result;
import dev.orrery.sql.SqlException;
import dev.orrery.sql.bytes.MalformedException;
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

/** Turns users' questions into the fabric's, and its tallies into readings. */
final class Inquiries {
    private final Station station;
    private final LocalHost host;
    private final Registry registry;
    private final Sampler sampler;
    private final Fabric fabric;

    Inquiries(Station station, LocalHost host, Registry registry, Sampler sampler, Fabric fabric) {
        this.station = station;
        this.host = host;
        this.registry = registry;
        this.sampler = sampler;
        this.fabric = fabric;
    }

    void query(Inquest.Brief brief, CompletableFuture<Reading> done) {
        Query query = brief.query();
        if (brief.consistency() == Consistency.SNAPSHOT) {
            requireHosts(query, "a snapshot");
        }
        if (query.source() == Query.Source.HOSTS) {
            new Inquest(station, fabric, sampler, brief, done).begin();
        } else {
            children(query, brief.zone(), brief.explain() ? rows -> query.explain() : query::answer, done);
        }
    }

    /** Asks a standing query of every host now. */
    void query(Definition definition, String zone, CompletableFuture<Reading> done) {
        query(new Inquest.Brief(sampler.compile(definition.sql()), zone, Consistency.FRESH, false), done);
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

    void get(String name, String zone, CompletableFuture<Reading> done) {
        Definition definition = find(name);
        Query query = definition.query();
        Standing standing = local(definition, zone);
        if (standing != null) {
            done.complete(reading(query, zone, standing));
        } else if (query.source() == Query.Source.CHILDREN) {
            children(query, zone, query::answer, done);
        } else if (needsEveryHost(query, zone)) {
            query(definition, zone, done);
        } else {
            long asOf = fabric.currentAsOf();
            fabric.remote(definition.queryId(), zone, settle(zone, done, tally -> reading(query, zone, tally, asOf)));
        }
    }

    Optional<Reading> peek(String name, String zone) {
        Definition definition = find(name);
        return Optional.ofNullable(local(definition, zone))
                .map(standing -> reading(definition.query(), zone, standing));
    }

    /** A standing query that hosts evaluate. */
    Definition find(String name) {
        Definition definition = registry.find(name);
        if (registry.catalog().active(definition.queryId()) == null) {
            throw new OrreryException(
                    OrreryException.Kind.CONFLICT,
                    "the query " + name + " is not running, because clusters that merged had more than "
                            + Catalog.MAX_QUERIES + " between them; uninstall some");
        }
        return definition;
    }

    /** Null if other hosts must be asked. */
    @Nullable
    Standing local(Definition definition, String zone) {
        if (definition.query().source() != Query.Source.HOSTS || needsEveryHost(definition.query(), zone)) {
            return null;
        }
        host.refresh(definition);
        return fabric.local(definition.queryId(), zone);
    }

    Reading reading(Query query, String zone, Standing standing) {
        Folded.Part states = standing.states();
        Coverage coverage = new Coverage(states.hosts(), states.missing(), standing.failed());
        long age = station.time.since(fabric.currentAsOf());
        return Reading.local(zone, () -> query.finish(states.state(query)), coverage, age, standing.fingerprint());
    }

    Reading reading(Query query, String zone, Tally tally, long asOf) {
        byte[] state = tally.state();
        return Reading.asked(
                zone,
                () -> query.finish(state.length == 0 ? query.merge(List.of()) : query.decode(state)),
                Coverage.of(tally),
                station.time.since(asOf),
                state.length);
    }

    private void children(
            Query query, String zone, Function<List<ChildRow>, Result> finish, CompletableFuture<Reading> done) {
        Map<String, ChildRow.Column> columns = new TreeMap<>();
        for (Definition definition : registry.catalog().queries()) {
            String name = definition.name();
            if (query.reads(name) && !ChildRow.BUILT_IN.contains(name) && local(definition, Names.ROOT) != null) {
                columns.put(name, new ChildRow.Column(definition, host.subqueries.bindings(definition)));
            }
        }
        List<Long> ids = columns.values().stream()
                .map(column -> column.definition().queryId())
                .toList();
        long asOf = fabric.currentAsOf();
        fabric.children(zone, ids, settle(zone, done, tally -> {
            long age = station.time.since(asOf);
            return Reading.of(() -> overChildren(finish, zone, columns, tally, age));
        }));
    }

    private static Answer overChildren(
            Function<List<ChildRow>, Result> finish,
            String zone,
            Map<String, ChildRow.Column> columns,
            Tally tally,
            long age) {
        Set<String> warnings = new TreeSet<>();
        List<ChildRow> rows = tally.records(Child::read).stream()
                .sorted(Comparator.comparing(Child::name))
                .map(child -> new ChildRow(child, columns, warnings))
                .toList();
        Result result = finish.apply(rows);
        warnings.addAll(result.warnings());
        List<String> missing =
                sorted(Stream.concat(tally.missing().stream(), rows.stream().flatMap(ChildRow::missing))
                        .toList());
        return new Answer(
                zone,
                result.columns(),
                result.rows(),
                tally.hosts(),
                missing,
                tally.failed(),
                age,
                List.copyOf(warnings));
    }

    private static List<String> sorted(List<String> names) {
        return names.stream().distinct().sorted().toList();
    }

    private static <T> Consumer<Tally> settle(String place, CompletableFuture<T> done, Function<Tally, T> convert) {
        return unlessRefused(place, done, tally -> done.complete(convert.apply(tally)));
    }

    /** Passes a tally on, or fails the request with what is wrong with it or with what the next step throws. */
    static Consumer<Tally> unlessRefused(String place, CompletableFuture<?> done, Consumer<Tally> next) {
        return tally -> {
            if (tally.isVacant()) {
                done.completeExceptionally(new OrreryException(
                        OrreryException.Kind.NOT_FOUND,
                        "there is no host in " + place + "; `orrery ls " + Names.parent(place)
                                + "` lists what is near"));
            } else if (!tally.error().isEmpty()) {
                done.completeExceptionally(new OrreryException(OrreryException.Kind.UNAVAILABLE, tally.error()));
            } else {
                try {
                    next.accept(tally);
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
