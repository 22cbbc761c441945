package dev.orrery.bench.cluster.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Loopback;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import dev.orrery.bench.cluster.rig.Topology;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.jr.ob.JSON;

/** Agents with 64 MiB heaps refuse the work that they have no room for, say why, and keep running. */
final class SmallHeaps {
    private static final int HOSTS = 6;
    /** The one host with the default heap. */
    private static final int LARGE = 0;

    private static final int SMALL = 3;
    private static final String REASON = "too little memory";
    private static final String ANSWERED = "answered";
    private static final String PARTIAL = "answered with hosts missing for memory";
    private static final String REFUSED = "refused for memory";
    private static final String PAST_LIMIT = "past a limit";
    private static final String LATE = "late";
    private static final Duration RECOVERY_LIMIT = Duration.ofSeconds(45);

    /** The large host is in one zone, and the small ones in another. */
    private record Layout() implements Topology {
        @Override
        public String gossipIp(int host) {
            return Loopback.address(host);
        }

        @Override
        public String apiIp(int host) {
            return Loopback.address(host);
        }

        @Override
        public List<String> command(int host, List<String> command) {
            return host == LARGE
                    ? command
                    : Stream.concat(Stream.of("env", "ORRERY_JAVA_OPTS=-Xmx64m"), command.stream())
                            .toList();
        }

        @Override
        public String zone(int host) {
            return host == LARGE ? "/ops" : "/eu";
        }
    }

    private final CheckContext context;
    private final Findings findings;
    private final List<OrreryFleet.Host> hosts;

    private SmallHeaps(CheckContext context) throws IOException {
        this.context = context;
        this.findings = context.findings();
        this.hosts = OrreryFleet.start(context.directory(), HOSTS, new Layout(), "--set=v=0");
    }

    static void run(CheckContext context) throws IOException {
        SmallHeaps check = new SmallHeaps(context);
        check.expectHealthy("start");
        check.largeStates();
        check.manyQueries();
        check.largeRequests();
        check.largeConstants();
        check.largeStandingStates();
        check.longSql();
        check.expectMetrics();
    }

    private void largeStates() {
        String sql = "SELECT name, repeat('x', %d) FROM hosts";
        inTurn(
                "states of 4.5 MB",
                2,
                Set.of(PARTIAL, REFUSED),
                i -> ask(i == 0 ? LARGE : SMALL, sql.formatted(4_500_000)));
        inTurn(
                "states of 0.25 to 4 MB",
                16,
                Set.of(ANSWERED, PARTIAL, REFUSED, PAST_LIMIT),
                i -> ask(i % 2 == 0 ? LARGE : SMALL, sql.formatted((i + 1) * 250_000)));
    }

    private void manyQueries() {
        atOnce(
                "300 queries of 600 kB at once",
                300,
                Set.of(ANSWERED, PARTIAL, REFUSED, LATE),
                i -> ask(i % HOSTS, "SELECT name, repeat('x', " + (100_000 + i) + ") FROM hosts"));
    }

    private void largeRequests() {
        String text = "x".repeat(15 << 20);
        List<Integer> numbers = Collections.nCopies(1 << 20, 0);
        Set<String> refusals = Set.of(REFUSED, PAST_LIMIT);
        inTurn("a request of 15 MiB", 1, Set.of(REFUSED), i -> set(text));
        atOnce("six requests of 15 MiB at once", 6, refusals, i -> set(text));
        inTurn("a list of a million numbers", 1, refusals, i -> set(numbers));
    }

    private void largeConstants() {
        inTurn(
                "20 standing queries with constants of 4.9 MB",
                20,
                Set.of(ANSWERED),
                i -> install(i, "SELECT count(*) FROM hosts WHERE name = repeat('x', " + (4_900_000 + i) + ")"));
        expect("the last of them", PARTIAL, () -> get(LARGE, 19));
        hosts.stream().skip(1).forEach(host -> host.daemon().kill());
        hosts.stream().skip(1).forEach(host -> host.daemon().restart());
        hosts.forEach(OrreryFleet.Host::awaitReady);
        expectHealthy("a restart with them");
        expect("the last of them after the restart", PARTIAL, () -> get(LARGE, 19));
        uninstall(20);
    }

    private void largeStandingStates() {
        String sql = "SELECT length(max(repeat('x', %d + v) || name)) FROM hosts";
        inTurn(
                "60 standing queries with states of 20 kB to 1.2 MB",
                60,
                Set.of(ANSWERED),
                i -> install(i, sql.formatted((i + 1) * 20_000)));
        hosts.forEach(host -> host.api().set(Map.of("v", 1)));
        manyQueries();
        expect("the largest of them", PARTIAL, () -> get(LARGE, 59));
        expect("the smallest of them", ANSWERED, () -> get(SMALL, 0));
        api(LARGE).set(Map.of("v", 2));
        boolean current = Clock.await(
                RECOVERY_LIMIT,
                500,
                () -> api(SMALL).get("q0").number(0)
                        == 20_002 + hosts.get(LARGE).name().length());
        findings.require(current, "the large host's change does not reach a small one");
        uninstall(60);
    }

    private void longSql() {
        String sql = "SELECT count(*) FROM hosts WHERE name = '" + "x".repeat(65_000) + "%d'";
        inTurn("256 standing queries of 64 KiB", 256, Set.of(ANSWERED, PAST_LIMIT), i -> install(i, sql.formatted(i)));
        expect("the first of them", ANSWERED, () -> get(SMALL, 0));
        uninstall(api(LARGE).queries().size());
    }

    private void expectMetrics() {
        IntConsumer check = host -> {
            boolean freed = Clock.await(
                    RECOVERY_LIMIT, 500, () -> metric(host, "used_bytes") - metric(host, "cached_bytes") < 2 << 20);
            findings.require(freed, "host %d still reserves %.0f bytes", host, metric(host, "used_bytes"));
            findings.require(metric(host, "refusals_total") > 0, "host %d counts no refusal", host);
        };
        IntStream.range(1, HOSTS).forEach(check);
    }

    private void inTurn(String what, int count, Set<String> allowed, IntFunction<Map<String, Object>> request) {
        Map<String, Integer> outcomes = new ConcurrentSkipListMap<>();
        IntStream.range(0, count).forEach(i -> outcomes.merge(outcome(() -> request.apply(i)), 1, Integer::sum));
        judge(what, allowed, outcomes);
    }

    private void atOnce(String what, int count, Set<String> allowed, IntFunction<Map<String, Object>> request) {
        Map<String, Integer> outcomes = new ConcurrentSkipListMap<>();
        IntStream.range(0, count)
                .mapToObj(i -> Background.start(() -> outcomes.merge(outcome(() -> request.apply(i)), 1, Integer::sum)))
                .toList()
                .forEach(CompletableFuture::join);
        judge(what, allowed, outcomes);
    }

    private void judge(String what, Set<String> allowed, Map<String, Integer> outcomes) {
        findings.note("%s: %s", what, outcomes);
        findings.require(allowed.containsAll(outcomes.keySet()), "%s: the outcomes should be among %s", what, allowed);
        expectHealthy(what);
    }

    private void expect(String what, String expected, Supplier<Map<String, Object>> request) {
        AtomicReference<String> last = new AtomicReference<>();
        boolean seen = Clock.await(RECOVERY_LIMIT, 500, () -> {
            last.set(outcome(request));
            return expected.equals(last.get());
        });
        findings.require(seen, "%s should be %s, but is %s", what, expected, last);
    }

    private void expectHealthy(String after) {
        for (OrreryFleet.Host host : hosts) {
            if (!host.daemon().isAlive()) {
                throw new IllegalStateException(host.name() + " died after " + after);
            }
        }
        for (int i = 0; i < HOSTS; i++) {
            int host = i;
            expect(
                    "after " + after + ", a small query at host " + host,
                    ANSWERED,
                    () -> ask(host, "SELECT count(*) FROM hosts"));
        }
    }

    private static String outcome(Supplier<Map<String, Object>> request) {
        try {
            Map<String, Object> reply = request.get();
            if (String.valueOf(reply.get("warnings")).contains(REASON)) {
                return PARTIAL;
            }
            return reply.getOrDefault("hosts", HOSTS).equals(HOSTS) ? ANSWERED : LATE;
        } catch (OrreryApi.Refusal refusal) {
            String message = refusal.getMessage();
            if (refusal.status() == 503 && message.contains(REASON)) {
                return REFUSED;
            }
            return refusal.status() < 500 && message.contains("limit") ? PAST_LIMIT : message;
        } catch (UncheckedIOException e) {
            return e.toString();
        }
    }

    private Map<String, Object> ask(int host, String sql) {
        return api(host).post("/v1/query", Map.of("sql", sql));
    }

    private Map<String, Object> set(Object value) {
        return api(SMALL).post("/v1/attributes", Map.of("large", value));
    }

    private Map<String, Object> install(int number, String sql) {
        api(LARGE).install("q" + number, sql);
        return Map.of();
    }

    private Map<String, Object> get(int host, int number) {
        return JSON.std.mapFrom(page(host, "/v1/queries/q" + number));
    }

    private void uninstall(int count) {
        for (int i = 0; i < count; i++) {
            String name = "q" + i;
            // A busy fleet may not confirm a change in time, which is then to be repeated.
            expect("the removal of " + name, ANSWERED, () -> {
                api(LARGE).uninstall(name);
                return Map.of();
            });
        }
    }

    private double metric(int host, String name) {
        String prefix = "orrery_memory_" + name + " ";
        return page(host, "/metrics")
                .lines()
                .filter(line -> line.startsWith(prefix))
                .mapToDouble(line -> Double.parseDouble(line.substring(prefix.length())))
                .findFirst()
                .orElseThrow();
    }

    private String page(int host, String path) {
        try {
            URLConnection http = URI.create("http://" + new Layout().apiAddress(host) + path)
                    .toURL()
                    .openConnection(Proxy.NO_PROXY);
            http.setRequestProperty("Authorization", "Bearer " + OrreryFleet.token(context.directory(), host));
            try (InputStream reply = http.getInputStream()) {
                return new String(reply.readAllBytes(), UTF_8);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private OrreryApi api(int host) {
        return hosts.get(host).api();
    }
}
