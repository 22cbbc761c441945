package dev.orrery.bench.cluster.chaos;

import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/**
 * Each agent replaces its own standing query, and an attribute, as fast as it can, until all are killed at a random
 * moment. Every other time one of them loses its stored queries too, which the promise of a second copy must cover.
 */
final class Durability {
    private static final int HOSTS = 3;
    private static final String SQL_BEFORE_VERSION = "SELECT count(*) FROM hosts WHERE v <> ";
    private static final Duration RECOVERY_LIMIT = Duration.ofSeconds(20);

    private final Stage stage;
    private final List<OrreryFleet.Host> hosts;
    private final Truth installs;
    private final Truth attributes;

    private Durability(Stage stage) throws IOException {
        this.stage = stage;
        this.hosts = OrreryFleet.start(stage.directory(), HOSTS, 1, "--set=v=0");
        List<String> names = hosts.stream().map(OrreryFleet.Host::name).toList();
        this.installs = new Truth(names);
        this.attributes = new Truth(names);
    }

    static void run(Stage stage) throws IOException {
        Durability check = new Durability(stage);
        for (int round = 0; round < stage.rounds(); round++) {
            check.round(round);
        }
        stage.findings()
                .note(
                        "%d kills of every agent, amid %,d installs and %,d writes",
                        stage.rounds(),
                        Arrays.stream(check.installs.floor()).sum(),
                        Arrays.stream(check.attributes.floor()).sum());
    }

    private void round(int round) throws IOException {
        List<CompletableFuture<Void>> writers = new ArrayList<>();
        for (int host = 0; host < HOSTS; host++) {
            OrreryApi api = hosts.get(host).api();
            String name = "q" + host;
            writers.add(writeUntilKilled(installs, host, version -> api.install(name, SQL_BEFORE_VERSION + version)));
            writers.add(writeUntilKilled(attributes, host, v -> api.set(Map.of("v", v))));
        }
        Clock.sleep(stage.random().nextDouble(1000));
        hosts.forEach(host -> host.daemon().kill());
        writers.forEach(CompletableFuture::join);
        if (round % 2 == 1) {
            int wiped = stage.random().nextInt(HOSTS);
            Files.deleteIfExists(
                    OrreryFleet.dataDirectory(stage.directory(), wiped).resolve("cluster.state"));
        }
        hosts.forEach(host -> host.daemon().restart());
        hosts.forEach(OrreryFleet.Host::awaitReady);
        for (int host = 0; host < HOSTS; host++) {
            verify(round, host);
        }
    }

    private void verify(int round, int host) {
        OrreryApi api = hosts.get(host).api();
        boolean recovered = Clock.await(RECOVERY_LIMIT, 50, () -> hasEveryInstall(api));
        stage.findings()
                .require(
                        recovered,
                        "round %d: the versions %s were acknowledged, but host %d has %s",
                        round,
                        Arrays.toString(installs.floor()),
                        host,
                        api.queries());
        Object v = api.attributes().get("v");
        stage.findings()
                .require(
                        v instanceof Number value && attributes.admits(host, value.longValue(), attributes.floor()),
                        "round %d: host %d acknowledged v=%d but has %s",
                        round,
                        host,
                        attributes.floor()[host],
                        api.attributes());
    }

    /** It must also have found the others, or its next install would rightly be stored only once. */
    private boolean hasEveryInstall(OrreryApi api) {
        long[] versions = new long[HOSTS];
        for (Object query : api.queries()) {
            List<?> row = (List<?>) query;
            int owner = Integer.parseInt(row.get(0).toString().substring(1));
            versions[owner] = Long.parseLong(row.get(1).toString().substring(SQL_BEFORE_VERSION.length()));
        }
        return IntStream.range(0, HOSTS).allMatch(owner -> installs.admits(owner, versions[owner], installs.floor()))
                && api.query(Truth.SQL).hosts() == HOSTS;
    }

    private static CompletableFuture<Void> writeUntilKilled(Truth truth, int host, LongConsumer write) {
        return Background.start(() -> {
            try {
                while (true) {
                    truth.write(host, write);
                }
            } catch (UncheckedIOException killed) {
                // This is how it ends.
            }
        });
    }
}
