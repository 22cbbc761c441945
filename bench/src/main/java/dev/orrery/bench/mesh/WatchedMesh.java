package dev.orrery.bench.mesh;

import dev.orrery.agent.Agent;
import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Daemon;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import dev.orrery.bench.cluster.rig.SystemTools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Agents in mesh mode, each with a number {@code v}, and a watch on each one's count and sum of them. */
final class WatchedMesh {
    private static final String TOTALS_SQL = "SELECT count(*), sum(v) FROM hosts";
    private static final Duration LIMIT = Duration.ofMinutes(2);
    private static final int STARTING_AT_ONCE = Runtime.getRuntime().availableProcessors();

    private record Seen(OrreryApi.Answer answer, double atMillis) {}

    private final Path directory;
    private final Path key;
    private final String election;
    private final List<OrreryFleet.Host> hosts = new ArrayList<>();
    private final List<Long> values = new ArrayList<>();
    private final Map<Integer, Seen> latest = new ConcurrentHashMap<>();
    private final AtomicInteger left = new AtomicInteger();
    private final AtomicInteger unsound = new AtomicInteger();

    WatchedMesh(Path directory, String election) throws IOException {
        this.directory = directory;
        this.election = election;
        this.key = Files.writeString(directory.resolve("cluster.key"), Agent.newKey());
        SystemTools.run("chmod", "600", key.toString());
    }

    static List<Integer> range(int from, int to) {
        return IntStream.range(from, to).boxed().toList();
    }

    static void say(String format, Object... arguments) {
        System.out.println(String.format(Locale.ROOT, format, arguments));
    }

    /** Starts the next host. Names sort in the order of starting, so the first leads. */
    void add(List<String> prefix, String bind, String http, List<String> neighbors) {
        int host = hosts.size();
        String name = String.format(Locale.ROOT, "/n%03d", host);
        Path data = OrreryFleet.dataDirectory(directory, host);
        List<String> command = new ArrayList<>(prefix);
        command.add(Objects.requireNonNull(System.getenv("ORRERY"), "ORRERY must name the launcher"));
        command.addAll(List.of("agent", "--mesh", "--election=" + election, "--name=" + name, "--set=v=1"));
        command.addAll(List.of("--bind=" + bind, "--http=" + http, "--key-file=" + key, "--data-dir=" + data));
        neighbors.forEach(neighbor -> command.add("--neighbor=" + neighbor));
        Daemon daemon = new Daemon(host, directory.resolve("n" + host + ".log"), command);
        hosts.add(new OrreryFleet.Host(name, daemon, new OrreryApi(http, data)));
        values.add(1L);
        hosts.get(Math.max(0, hosts.size() - STARTING_AT_ONCE)).awaitReady();
    }

    /** Installs the query, and returns once every host has its true answer. */
    void watch() {
        hosts.forEach(OrreryFleet.Host::awaitReady);
        hosts.get(0).api().install("totals", TOTALS_SQL);
        for (int host = 0; host < hosts.size(); host++) {
            OrreryApi api = hosts.get(host).api();
            int index = host;
            Clock.await(
                    LIMIT,
                    25,
                    () -> !api.queries().isEmpty() && api.get("totals").hosts() == hosts.size());
            Background.detach(() -> api.watch("totals", Long.MAX_VALUE, answer -> record(index, answer)));
        }
        awaitTruth(range(0, hosts.size()));
    }

    /** How many answers so far did not account exactly once for every host that had not left. */
    int unsoundAnswers() {
        return unsound.get();
    }

    void kill(int host) {
        hosts.get(host).daemon().kill();
    }

    void stop(int host) {
        left.incrementAndGet();
        hosts.get(host).daemon().terminate();
    }

    void change(int host) {
        values.set(host, values.get(host) + 1);
        hosts.get(host).api().set(Map.of("v", values.get(host)));
    }

    /** Returns when the last of a group came to show the count and sum of just that group. */
    double awaitTruth(List<Integer> group) {
        if (!Clock.await(
                LIMIT,
                2,
                () -> group.stream().map(latest::get).allMatch(seen -> seen != null && isTrue(seen.answer, group)))) {
            throw new IllegalStateException("the hosts " + group + " never came to the true answer: " + latest);
        }
        return group.stream()
                .map(latest::get)
                .filter(Objects::nonNull)
                .mapToDouble(Seen::atMillis)
                .max()
                .orElseThrow();
    }

    /** Throws unless every host of a group names its first as leader, and gets the true answer to a one-off query. */
    void verify(List<Integer> group) {
        for (int host : group) {
            OrreryApi api = hosts.get(host).api();
            String leader = api.leader();
            OrreryApi.Answer answer = api.query(TOTALS_SQL);
            if (!leader.equals(hosts.get(group.get(0)).name()) || !isTrue(answer, group)) {
                throw new IllegalStateException("host " + host + " follows " + leader + ", and answers " + answer);
            }
        }
    }

    private boolean isTrue(OrreryApi.Answer answer, List<Integer> group) {
        return answer.number(0) == group.size()
                && answer.number(1) == group.stream().mapToLong(values::get).sum()
                && answer.failed() == hosts.size() - left.get() - group.size();
    }

    private void record(int host, OrreryApi.Answer answer) {
        latest.put(host, new Seen(answer, Clock.millis()));
        long accounted = answer.hosts() + answer.failed();
        if (answer.number(0) != answer.hosts() || accounted > hosts.size() || accounted < hosts.size() - left.get()) {
            unsound.incrementAndGet();
            say("host %d answered %s", host, answer);
        }
    }
}
