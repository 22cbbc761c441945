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

    private final CheckContext context;
    private final List<OrreryFleet.Host> hosts;
    private final ExpectedState installs;
    private final ExpectedState attributes;

    private Durability(CheckContext context) throws IOException {
        this.context = context;
        this.hosts = OrreryFleet.start(context.directory(), HOSTS, 1, "--set=v=0");
        List<String> names = hosts.stream().map(OrreryFleet.Host::name).toList();
        this.installs = new ExpectedState(names);
        this.attributes = new ExpectedState(names);
    }

    static void run(CheckContext context) throws IOException {
        Durability check = new Durability(context);
        for (int round = 0; round < context.rounds(); round++) {
            check.round(round);
        }
        context.findings()
                .note(
                        "%d kills of every agent, amid %,d installs and %,d writes",
                        context.rounds(),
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
        Clock.sleep(context.random().nextDouble(1000));
        hosts.forEach(host -> host.daemon().kill());
        writers.forEach(CompletableFuture::join);
        if (round % 2 == 1) {
            int wiped = context.random().nextInt(HOSTS);
            Files.deleteIfExists(
                    OrreryFleet.dataDirectory(context.directory(), wiped).resolve("cluster.state"));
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
        context.findings()
                .require(
                        recovered,
                        "round %d: the versions %s were acknowledged, but host %d has %s",
                        round,
                        Arrays.toString(installs.floor()),
                        host,
                        api.queries());
        Object v = api.attributes().get("v");
        context.findings()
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
                && api.query(ExpectedState.SQL).hosts() == HOSTS;
    }

    private static CompletableFuture<Void> writeUntilKilled(ExpectedState expected, int host, LongConsumer write) {
        return Background.start(() -> {
            try {
                while (true) {
                    expected.write(host, write);
                }
            } catch (UncheckedIOException killed) {
                // This is how it ends.
            }
        });
    }
}
