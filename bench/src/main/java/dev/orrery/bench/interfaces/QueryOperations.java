package dev.orrery.bench.interfaces;

import dev.orrery.agent.Agent;
import dev.orrery.agent.Question;
import dev.orrery.api.Consistency;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** The operations on attributes, queries and members. */
final class QueryOperations {
    private static final String ONE_ROW = "SELECT count(*), max(v) FROM hosts";
    private static final String TWO_PASSES = "SELECT count(*) FROM hosts WHERE v > (SELECT avg(v) FROM hosts)";
    private static final String GROUPS = "SELECT k, count(*), sum(v) FROM hosts, UNNEST(keys) AS t(k) GROUP BY k";
    private static final String STANDING = "SELECT k, count(*) FROM hosts, UNNEST(few) AS t(k) GROUP BY k";

    private final LocalFleet fleet;
    private final Agent agent;
    private long counter;

    /** Installs {@code groups}, and as many queries that read {@code v} as make up the size. */
    QueryOperations(LocalFleet fleet) {
        this.fleet = fleet;
        this.agent = fleet.agent;
        agent.install("groups", STANDING);
        IntStream.range(1, fleet.size.standingQueries)
                .parallel()
                .forEach(i -> agent.install("q" + i, "SELECT sum(v) + " + i + " FROM hosts"));
    }

    List<TimedOperation> operations() {
        List<TimedOperation> all = new ArrayList<>(List.of(
                store(),
                new TimedOperation(
                        "Read the attributes", agent::attributes, () -> fleet.http("GET /v1/attributes"), null),
                query("A query of one row", ONE_ROW, Consistency.FRESH),
                query("The same as a snapshot", ONE_ROW, Consistency.SNAPSHOT),
                query("A query of two passes", TWO_PASSES, Consistency.FRESH),
                query("A query of groups", GROUPS, Consistency.FRESH),
                new TimedOperation(
                        "Explain it",
                        () -> agent.explain(Question.of(GROUPS)),
                        () -> fleet.http("POST /v1/explain", Map.of("sql", GROUPS)),
                        () -> fleet.command("explain", GROUPS)),
                install()));
        all.addAll(readings());
        return all;
    }

    private List<TimedOperation> readings() {
        return List.of(
                new TimedOperation(
                        "Read a standing answer",
                        () -> agent.get("groups"),
                        () -> fleet.http("GET /v1/queries/groups"),
                        () -> fleet.command("get", "groups")),
                new TimedOperation(
                        "The same, with an age that it meets",
                        () -> agent.get("groups", "/", Duration.ofMinutes(1)),
                        () -> fleet.http("GET /v1/queries/groups?max_age_ms=60000"),
                        () -> fleet.command("get", "groups", "--max-age=1m")),
                new TimedOperation(
                        "List the queries",
                        agent::queries,
                        () -> fleet.http("GET /v1/queries"),
                        () -> fleet.command("queries")),
                new TimedOperation(
                        "List the members",
                        () -> agent.members("/"),
                        () -> fleet.http("GET /v1/members"),
                        () -> fleet.command("members")),
                new TimedOperation(
                        "List the cluster keys",
                        () -> agent.trust().keys(),
                        () -> fleet.http("GET /v1/keys"),
                        () -> fleet.command("keys", "list")),
                new TimedOperation("The agent's metrics", agent::stats, () -> fleet.http("GET /metrics"), null),
                new TimedOperation("The answers as metrics", null, () -> fleet.http("GET /metrics/queries"), null));
    }

    private TimedOperation store() {
        return new TimedOperation(
                "Store an attribute",
                () -> {
                    agent.store(Map.of("v", ++counter));
                    return counter;
                },
                () -> fleet.http("POST /v1/attributes", Map.of("v", ++counter)),
                () -> fleet.command("set", "v=" + ++counter));
    }

    private TimedOperation query(String label, String sql, Consistency consistency) {
        String level = consistency.name().toLowerCase(Locale.ROOT);
        return new TimedOperation(
                label,
                () -> agent.query(Question.of(sql).withConsistency(consistency)),
                () -> fleet.http("POST /v1/query", Map.of("sql", sql, "consistency", level)),
                () -> fleet.command("query", sql, "--consistency=" + level));
    }

    private TimedOperation install() {
        return new TimedOperation(
                "Replace a standing query",
                () -> {
                    agent.replace("new", newSql());
                    return counter;
                },
                () -> fleet.http("PUT /v1/queries/new", Map.of("sql", newSql(), "replace", true)),
                () -> fleet.command("install", "new", newSql(), "--replace"));
    }

    private String newSql() {
        return "SELECT min(v + " + ++counter + ") FROM hosts";
    }
}
