package dev.orrery.bench.sql;

import dev.orrery.api.Value;
import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.State;
import dev.orrery.sql.plan.Pass;
import dev.orrery.sql.plan.Query;
import java.lang.management.ManagementFactory;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Times whole queries on one thread: every host is lifted, and states go as bytes up a tree with 32 children to a zone.
 * The arguments are the sizes of the fleets.
 */
public final class QueryTimes {
    private static final int FAN_OUT = 32;
    private static final List<String> QUERIES = """
            SELECT count(*), sum(cores), max(load) FROM hosts
            SELECT role, count(*), avg(load) FROM hosts GROUP BY role
            SELECT count(*) FROM hosts WHERE load > (SELECT avg(load) FROM hosts)
            SELECT count(*) FROM hosts WHERE rack IN (SELECT rack FROM hosts WHERE load > 0.99)
            SELECT count(*) FROM hosts JOIN (SELECT rack, max(load) AS top FROM hosts GROUP BY rack) USING (rack) WHERE load = top
            SELECT tag, count(*) FROM hosts, unnest(tags) AS t(tag) GROUP BY tag
            SELECT histogram(load, [0.25, 0.5, 0.75, 1]) FROM hosts
            SELECT median(load), quantile_cont(load, 0.99) FROM hosts
            SELECT date_trunc('day', seen) AS day, count(*) FROM hosts GROUP BY day""".lines().toList();
    private static final List<Value> WORDS =
            IntStream.range(0, 20).mapToObj(i -> Value.of("word" + i)).toList();

    private record Row(Value name, Value cores, Value load, Value role, Value rack, Value tags, Value seen)
            implements Host {
        @Override
        public Value get(String column) {
            return switch (column) {
                case "name" -> name;
                case "cores" -> cores;
                case "load" -> load;
                case "role" -> role;
                case "rack" -> rack;
                case "tags" -> tags;
                case "seen" -> seen;
                default -> Value.NULL;
            };
        }

        @Override
        public Collection<String> columns() {
            return List.of("name", "cores", "load", "role", "rack", "tags", "seen");
        }
    }

    private static int largestState;

    private QueryTimes() {}

    public static void main(String[] args) {
        for (String size : args) {
            List<Host> hosts = fleet(Integer.parseInt(size));
            for (String sql : QUERIES) {
                Query query = Query.compile(sql, Limits.ONE_OFF);
                largestState = 0;
                double millis = best(() -> ask(query, hosts));
                System.out.printf("%8d hosts %9.2f ms %9d bytes  %s%n", hosts.size(), millis, largestState, sql);
            }
        }
        String repeating = "(".repeat(13) + "v" + " BETWEEN 1 AND 2)".repeat(13);
        String tables = IntStream.range(0, 190).mapToObj(i -> ", t a" + i).collect(Collectors.joining());
        for (String sql : List.of(
                QUERIES.get(1),
                QUERIES.get(4),
                "SELECT " + "abs(".repeat(150) + repeating + ")".repeat(150) + " FROM hosts GROUP BY v",
                "WITH t AS (SELECT 1 AS k) SELECT " + repeating + " FROM hosts" + tables,
                "WITH t AS (SELECT 1 AS k) SELECT 1 FROM hosts" + tables + " WHERE true" + " AND a9.k = v".repeat(4500),
                "FROM hosts, (VALUES (0)" + ", (1)".repeat(9000) + ")")) {
            System.out.printf("compile %9.3f ms  %.100s%n", best(() -> Query.compile(sql, Limits.ONE_OFF)), sql);
        }
    }

    private static void ask(Query query, List<Host> hosts) {
        for (Pass pass = query.firstPass(); ; ) {
            State state = pass.decode(fold(query.pass(pass.bindings()), hosts));
            if (pass.isLast()) {
                pass.finish(state);
                return;
            }
            pass = pass.next(state);
        }
    }

    private static byte[] fold(Pass pass, List<Host> hosts) {
        if (hosts.size() == 1) {
            return pass.encode(pass.lift(hosts.get(0)));
        }
        int each = (hosts.size() + FAN_OUT - 1) / FAN_OUT;
        List<State> parts = new ArrayList<>();
        for (int i = 0; i < hosts.size(); i += each) {
            parts.add(pass.decode(fold(pass, hosts.subList(i, Math.min(hosts.size(), i + each)))));
        }
        byte[] state = pass.encode(pass.merge(parts));
        largestState = Math.max(largestState, state.length);
        return state;
    }

    private static List<Host> fleet(int size) {
        Random random = new Random(size);
        return IntStream.range(0, size)
                .<Host>mapToObj(i -> new Row(
                        Value.of("/h" + i),
                        Value.of(1 << random.nextInt(7)),
                        Value.of(random.nextDouble()),
                        WORDS.get(random.nextInt(8)),
                        Value.of(i % 5000),
                        Value.of(random.ints(4, 0, WORDS.size())
                                .mapToObj(WORDS::get)
                                .toList()),
                        Value.of(Instant.ofEpochSecond(1_900_000_000 + random.nextInt(3_000_000))
                                .toString())))
                .toList();
    }

    /** The least CPU time, in milliseconds, of at least two runs and a second's worth. */
    private static double best(Runnable run) {
        long best = Long.MAX_VALUE;
        long total = 0;
        for (int runs = 0; runs < 2 || total < 1_000_000_000; runs++) {
            long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
            run.run();
            long took = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start;
            best = Math.min(best, took);
            total += took;
        }
        return best / 1e6;
    }
}
