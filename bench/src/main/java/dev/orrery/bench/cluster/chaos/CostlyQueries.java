package dev.orrery.bench.cluster.chaos;

import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.OrreryApi;
import java.io.IOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Queries that are as costly as the limits allow, or more so, are answered or refused and evict nobody. */
final class CostlyQueries {
    /** With the one that the load watches, these are all that a cluster may have. */
    private static final int STANDING_QUERIES = 255;

    /** With all hosts' blobs in each, the standing queries nearly fill the 17 MiB that their states share. */
    private static final int ALL_BLOBS_BYTES = 60_000;

    private static final String COUNT_WHERE = "SELECT count(*) FROM hosts WHERE ";
    private static final String CUBIC =
            "len(list_transform(numbers, lambda x: len(list_filter(numbers, lambda y: x + y IN numbers))))";
    private static final String OUT_OF_STEPS = "steps";
    private static final String ANSWERED = "missing=[], failed=0";
    private static final String PARTIAL = "missing=[/";

    private final CheckContext context;
    private final LoadedFleet fleet;

    private CostlyQueries(CheckContext context, int hosts) throws IOException {
        this.context = context;
        this.fleet = new LoadedFleet(context, hosts, 2, 500);
        List<Integer> numbers = IntStream.range(0, 5000).boxed().toList();
        fleet.everyone.forEach(host -> fleet.api(host).set(Map.of("long", "a".repeat(500_000), "numbers", numbers)));
    }

    /** The limit on steps keeps one host's state to a few megabytes, so it takes several to pass the limit on size. */
    static void oneOff(CheckContext context) throws IOException {
        CostlyQueries check = new CostlyQueries(context, 7);
        check.ask("a LIKE", OUT_OF_STEPS, COUNT_WHERE + "long LIKE '%" + "a_".repeat(2000) + "b%'");
        check.ask("a regular expression", OUT_OF_STEPS, COUNT_WHERE + "regexp_matches(long, '(a*)*(a|aa){200}b')");
        check.ask("nested lambdas", OUT_OF_STEPS, COUNT_WHERE + CUBIC + " > 0");
        check.ask("a state of 14 MB", ANSWERED, "SELECT len(list(repeat(long, 4))) FROM hosts");
        check.ask("a state of 17.5 MB", "state", "SELECT len(list(repeat(long, 5))) FROM hosts");
        check.fleet.finish();
    }

    static void standing(CheckContext context) throws IOException {
        CostlyQueries check = new CostlyQueries(context, 4);
        check.changeBlobs();
        check.stand("255 states of 60 KB", ANSWERED, i -> "SELECT len(list(blob || " + i + ")) FROM hosts");
        check.stand("255 that use all their steps", OUT_OF_STEPS, i -> COUNT_WHERE + CUBIC + " > length(blob) + " + i);
        check.fleet.finish();
    }

    /** When all ask at once the machine may be too slow for a whole answer, which must then say what it lacks. */
    private void ask(String what, String expected, String sql) {
        fleet.expectNoEviction(what, () -> {
            List<CompletableFuture<Void>> others = fleet.allBut(List.of(0)).stream()
                    .map(host ->
                            Background.start(() -> outcome(() -> fleet.api(host).query(sql))))
                    .toList();
            String amidOthers = outcome(() -> fleet.api(0).query(sql));
            expect(
                    what + ", asked at every host at once",
                    amidOthers.contains(PARTIAL) ? PARTIAL : expected,
                    amidOthers);
            others.forEach(CompletableFuture::join);
            expect(what + ", asked at one", expected, outcome(() -> fleet.api(0).query(sql)));
        });
    }

    private void stand(String what, String expected, IntFunction<String> sql) {
        fleet.expectNoEviction(what, () -> {
            double start = Clock.millis();
            for (int i = 0; i < STANDING_QUERIES; i++) {
                fleet.api(0).install("costly" + i, sql.apply(i));
            }
            context.findings().note("%s: installed in %.1f s", what, (Clock.millis() - start) / 1000);
            for (int change = 0; change < 5; change++) {
                changeBlobs();
                Clock.sleep(1000);
            }
            OrreryApi last = fleet.api(1);
            Clock.await(Duration.ofSeconds(20), 100, () -> last.queries().size() > STANDING_QUERIES);
            expect(what, expected, outcome(() -> last.get("costly" + (STANDING_QUERIES - 1))));
        });
    }

    private void expect(String what, String expected, String outcome) {
        context.findings().note("%s: %s", what, outcome);
        context.findings().require(outcome.contains(expected), "%s: the outcome should mention \"%s\"", what, expected);
    }

    private void changeBlobs() {
        for (int host : fleet.everyone) {
            byte[] blob = new byte[ALL_BLOBS_BYTES / fleet.everyone.size() / 2];
            context.random().nextBytes(blob);
            fleet.api(host).set(Map.of("blob", HexFormat.of().formatHex(blob)));
        }
    }

    private String outcome(Supplier<OrreryApi.Answer> request) {
        double start = Clock.millis();
        String result;
        try {
            result = request.get().toString();
        } catch (OrreryApi.Refusal refusal) {
            result = refusal.getMessage();
            context.findings().require(refusal.status() == 400, "a costly query got %s", result);
        }
        return "after %.1f s, %.200s".formatted((Clock.millis() - start) / 1000, result);
    }
}
