package dev.orrery.sim.faults;

import dev.orrery.api.Answer;
import dev.orrery.api.Value;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.testing.FleetChecks;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * A few hosts keep changing a row of many packets under a standing query. Every row that is read must be whole, and an
 * answer whose row has long been replaced must show that in its age.
 */
final class LargeRowWorkload implements Workload {
    static final String PAGES = "pages";

    private static final String SQL = "SELECT name, written, page FROM hosts WHERE written IS NOT NULL";
    private static final int WRITERS = 3;
    private static final int MAX_PAGE_CHARS = 12_000;
    private static final int SMALL_MTU_BYTES = 576;

    /** An answer includes a host that is cut off until that host is evicted, which a stalled watcher puts off by 10 s. */
    private static final long SLACK_DURING_FAULTS_MILLIS = 20_000;

    /** The same where heartbeats get through and only the row does not. */
    private static final long SLACK_MILLIS = 6_000;

    /** A host has been this node, and awake, since then. */
    private record Awake(Node node, long since) {}

    private final RunContext context;

    /** When each writer wrote. */
    private final Map<SimulatedHost, NavigableSet<Long>> writes = new LinkedHashMap<>();

    private final Map<SimulatedHost, Awake> awake = new HashMap<>();
    private boolean corrupted;

    LargeRowWorkload(RunContext context) {
        this.context = context;
    }

    @Override
    public void begin() {
        context.fleet.install(context.fleet.host(0), PAGES, SQL);
        for (int i = 0; i < WRITERS; i++) {
            writes.put(context.any(context.cluster.hosts()), new TreeSet<>());
        }
        writes.keySet().forEach(this::write);
    }

    @Override
    public void corrupted() {
        corrupted = true;
    }

    @Override
    public void clockJumped(SimulatedHost host) {
        awake.remove(host);
    }

    @Override
    public void act(SimulatedHost host) {
        SimulatedHost writer = context.any(List.copyOf(writes.keySet()));
        if (writer.isRunning() && !writer.isPaused()) {
            write(writer);
        }
    }

    @Override
    public void disturbed() {
        noteWhoIsAwake();
    }

    @Override
    public void observe() {
        noteWhoIsAwake();
        SimulatedHost reader = context.any(context.cluster.hosts());
        if (!corrupted && awake.containsKey(reader)) {
            checkAge(reader, SLACK_DURING_FAULTS_MILLIS);
        }
    }

    /** Keeps a new row from some hosts, by a path that drops large packets, and then lets it through. */
    @Override
    public void verify(List<SimulatedHost> group) {
        List<SimulatedHost> writers =
                writes.keySet().stream().filter(group::contains).toList();
        List<SimulatedHost> readers = group.stream().filter(context::isWatched).toList();
        if (writers.isEmpty() || readers.isEmpty() || read(group.get(0)).isEmpty()) {
            return;
        }

        awaitLatestRows(readers, writers);
        SimulatedHost writer = context.any(writers);
        SimulatedHost victim = context.any(readers);
        boolean wholeSite = context.random.nextBoolean();
        context.note("drop large packets to " + (wholeSite ? "the site of " : "") + victim);
        context.cluster.links().pathMtu((from, to) -> {
            boolean remote = context.infrastructure.isRemote(victim);
            boolean drops = wholeSite
                    ? context.infrastructure.isRemote(to) == remote && context.infrastructure.isRemote(from) != remote
                    : to == victim;
            return drops ? SMALL_MTU_BYTES : Integer.MAX_VALUE;
        });
        write(writer);
        context.pass(2 * SLACK_MILLIS);
        boolean stuck = false;
        for (SimulatedHost reader : readers) {
            stuck |= checkAge(reader, SLACK_MILLIS);
        }
        context.counts.count(Check.AGE_SHOWS_STUCK_ROW, stuck);
        context.cluster.links().pathMtu(null);
        context.fleet.settle(group, FleetChecks.SETTLE_MILLIS);
        awaitLatestRows(readers, writers);
    }

    private void write(SimulatedHost writer) {
        long now = context.cluster.now();
        writes.get(writer).add(now);
        context.note(writer + " writes a page of " + page(now).length() + " characters");
        writer.set(Map.of("written", Value.of(now), "page", Value.of(page(now))));
    }

    private static String page(long writtenAt) {
        SplittableRandom random = new SplittableRandom(writtenAt);
        return random.ints(random.nextInt(2_000, MAX_PAGE_CHARS), 'a', 'z' + 1)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
    }

    private void noteWhoIsAwake() {
        awake.entrySet()
                .removeIf(entry -> !RunContext.runs(entry.getKey(), entry.getValue().node)
                        || entry.getKey().isPaused());
        context.cluster
                .running()
                .forEach(host -> awake.putIfAbsent(host, new Awake(host.peek(), context.cluster.now())));
    }

    /** Returns whether the reader has a row that has been out of date for longer than the slack. */
    private boolean checkAge(SimulatedHost reader, long slackMillis) {
        Optional<Answer> answer = read(reader);
        Map<String, Long> rows = answer.map(this::writtenAt).orElse(Map.of());
        boolean stuck = false;
        for (SimulatedHost writer : writes.keySet()) {
            Long replacedAt =
                    rows.containsKey(writer.name()) ? writes.get(writer).higher(rows.get(writer.name())) : null;
            if (replacedAt != null && awake.containsKey(writer)) {
                long since = Math.max(replacedAt, Math.max(awake.get(writer).since, awake.get(reader).since));
                long stuckMillis = context.cluster.now() - since;
                long ageMillis = answer.orElseThrow().ageMillis();
                stuck |= stuckMillis > slackMillis;
                context.require(
                        ageMillis >= stuckMillis - slackMillis,
                        () -> reader + " gives an age of " + ageMillis + " ms, but the row of " + writer
                                + " has been stuck for " + stuckMillis + " ms");
            }
        }
        return stuck;
    }

    private void awaitLatestRows(List<SimulatedHost> readers, List<SimulatedHost> writers) {
        Map<String, Long> latest = writers.stream()
                .collect(Collectors.toMap(
                        SimulatedHost::name, host -> writes.get(host).last()));
        long deadline = context.cluster.now() + FleetChecks.SETTLE_MILLIS;
        for (SimulatedHost reader : readers) {
            while (!read(reader).map(this::writtenAt).equals(Optional.of(latest))) {
                FleetChecks.require(
                        context.cluster.now() < deadline,
                        () -> "a large row never arrives: " + reader + " has "
                                + read(reader).map(this::writtenAt) + ", not " + latest);
                context.pass(500);
            }
        }
    }

    /** Wipes can destroy every copy of the query. */
    private static Optional<Answer> read(SimulatedHost host) {
        return host.peek().queries().stream().anyMatch(query -> query.name().equals(PAGES))
                ? host.peek().peek(PAGES, "/").map(Reading::answer)
                : Optional.empty();
    }

    /** When each row of an answer was written, by its host's name. */
    private Map<String, Long> writtenAt(Answer answer) {
        Map<String, Long> times = new HashMap<>();
        for (List<Value> row : answer.rows()) {
            long at = (Long) row.get(1).toJava();
            times.put(row.get(0).display(), at);
            context.require(page(at).equals(row.get(2).toJava()), () -> "the row of " + row.get(0) + " is not whole");
        }
        return times;
    }
}
