package dev.orrery.bench.cluster.chaos;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.Threads;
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
    private static final int HOSTS = 4;

    /** With the one that the load watches, these are all that a cluster may have. */
    private static final int STANDING_QUERIES = 255;

    /** All hosts' together nearly fill a standing query's 64 KiB. */
    private static final int BLOB_BYTES = 60_000 / HOSTS;

    private static final String COUNT_WHERE = "SELECT count(*) FROM hosts WHERE ";

    private final Stage stage;
    private final LoadedFleet fleet;

    private CostlyQueries(Stage stage) throws IOException {
        this.stage = stage;
        this.fleet = new LoadedFleet(stage, HOSTS, 2, 500);
    }

    static void run(Stage stage) throws IOException {
        new CostlyQueries(stage).runAll();
    }

    private void runAll() {
        List<Integer> numbers = IntStream.range(0, 5000).boxed().toList();
        fleet.everyone.forEach(host -> fleet.api(host).set(Map.of("long", "a".repeat(500_000), "numbers", numbers)));
        changeBlobs();
        String cubic = "len(list_transform(numbers, lambda x: len(list_filter(numbers, lambda y: x + y IN numbers))))";
        ask("a LIKE", COUNT_WHERE + "long LIKE '%" + "a_".repeat(2000) + "b%'");
        ask("a regular expression", COUNT_WHERE + "regexp_matches(long, '(a*)*(a|aa){200}b')");
        ask("nested lambdas", COUNT_WHERE + cubic + " > 0");
        ask("a state of 14 MB", "SELECT len(list(repeat(long, 7))) FROM hosts");
        ask("a state past the limit", "SELECT len(list(repeat(long, 9))) FROM hosts");
        stand("255 standing states of 60 KB", i -> "SELECT len(list(blob || " + i + ")) FROM hosts");
        stand("255 standing queries that use all their steps", i -> COUNT_WHERE + cubic + " > length(blob) + " + i);
        fleet.finish();
    }

    private void ask(String what, String sql) {
        fleet.expectNoEviction(what + ", asked at every host at once", () -> {
            List<CompletableFuture<Void>> others = fleet.allBut(List.of(0)).stream()
                    .map(host ->
                            Threads.start(() -> outcome(() -> fleet.api(host).query(sql))))
                    .toList();
            stage.verdict().note("%s: %s", what, outcome(() -> fleet.api(0).query(sql)));
            others.forEach(CompletableFuture::join);
        });
    }

    private void stand(String what, IntFunction<String> sql) {
        fleet.expectNoEviction(what, () -> {
            double start = Clock.millis();
            for (int i = 0; i < STANDING_QUERIES; i++) {
                fleet.api(0).install("costly" + i, sql.apply(i));
            }
            stage.verdict().note("%s: installed in %.1f s", what, (Clock.millis() - start) / 1000);
            for (int change = 0; change < 5; change++) {
                changeBlobs();
                Clock.sleep(1000);
            }
            OrreryApi last = fleet.api(HOSTS - 1);
            Clock.await(Duration.ofSeconds(20), 100, () -> last.queries().size() > STANDING_QUERIES);
            stage.verdict().note("%s: %s", what, outcome(() -> last.get("costly" + (STANDING_QUERIES - 1))));
        });
    }

    private void changeBlobs() {
        for (int host : fleet.everyone) {
            byte[] blob = new byte[BLOB_BYTES / 2];
            stage.random().nextBytes(blob);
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
            stage.verdict().require(refusal.status() == 400, "a costly query got %s", result);
        }
        return "after %.1f s, %.200s".formatted((Clock.millis() - start) / 1000, result);
    }
}
