package dev.orrery.bench.cluster.chaos;

import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Daemon;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.OrreryApi.Answer;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** Agents that each have a client which writes, asks and watches, and holds every answer to the {@link ExpectedState}. */
final class LoadedFleet {
    static final String STANDING = "everyone";

    private static final Duration RECOVERY_LIMIT = Duration.ofSeconds(20);
    private static final int UNAVAILABLE = 503;

    final List<Integer> everyone;

    private final List<OrreryFleet.Host> hosts;
    private final Findings findings;
    private final ExpectedState expected;
    private final List<CompletableFuture<Void>> clients = new ArrayList<>();
    private final AtomicLong answersChecked = new AtomicLong();
    private final AtomicLong answersWithFailures = new AtomicLong();
    private volatile boolean loaded = true;
    private volatile boolean hostsMayLeave;

    LoadedFleet(CheckContext context, int size, int zones, int restMillis) throws IOException {
        hosts = OrreryFleet.start(context.directory(), size, zones, "--set=v=0");
        everyone = IntStream.range(0, size).boxed().toList();
        findings = context.findings();
        expected = new ExpectedState(hosts.stream().map(OrreryFleet.Host::name).toList());
        api(0).install(STANDING, ExpectedState.SQL);
        expect("start", everyone);
        for (int host : everyone) {
            clients.add(Background.start(() -> keepDoing(restMillis, () -> write(host))));
            clients.add(Background.start(() -> keepDoing(restMillis * 4, () -> ask(host))));
            Background.detach(() -> keepDoing(restMillis, () -> watch(host)));
        }
    }

    OrreryApi api(int host) {
        return hosts.get(host).api();
    }

    Daemon daemon(int host) {
        return hosts.get(host).daemon();
    }

    void restart(List<Integer> ended) {
        ended.forEach(host -> daemon(host).restart());
        ended.forEach(host -> hosts.get(host).awaitReady());
    }

    List<Integer> allBut(List<Integer> some) {
        return everyone.stream().filter(host -> !some.contains(host)).toList();
    }

    /** From now on an answer need not account for every host, since one that left is rightly not mentioned. */
    void allowLeaving() {
        hostsMayLeave = true;
    }

    /** Requires that no watcher sees a host counted as failed during the action, or in the time that an eviction takes. */
    void expectNoEviction(String what, Runnable action) {
        long before = answersWithFailures.get();
        action.run();
        Clock.sleep(4000);
        long evicting = answersWithFailures.get() - before;
        findings.require(evicting == 0, "%s: %d answers counted a live host as failed", what, evicting);
        expect(what, everyone);
    }

    /** Waits until each of the hosts gives the right standing and one-off answers for a fleet of just those hosts. */
    void expect(String what, List<Integer> alive) {
        double start = Clock.millis();
        long[] floor = expected.floor();
        if (Clock.await(RECOVERY_LIMIT, 100, () -> flaw(alive, floor).isEmpty())) {
            findings.note("%s: %d hosts right after %.1f s", what, alive.size(), (Clock.millis() - start) / 1000);
        } else {
            findings.require(false, "%s: %s", what, flaw(alive, floor).orElse("right only after " + RECOVERY_LIMIT));
        }
    }

    /** Ends the load, after which the answers must be exact. */
    void finish() {
        loaded = false;
        clients.forEach(CompletableFuture::join);
        everyone.forEach(this::write);
        expect("at rest", everyone);
        findings.note("%,d answers checked under load", answersChecked.get());
        for (int host : everyone) {
            findings.require(
                    daemon(host).log().stream().noneMatch(line -> line.startsWith("\tat ")),
                    "host %d logged a stack trace",
                    host);
        }
    }

    private Optional<String> flaw(List<Integer> alive, long[] floor) {
        try {
            return alive.stream()
                    .flatMap(host -> expected
                            .flawAtRest(api(host).get(STANDING), floor, alive)
                            .or(() -> expected.flawAtRest(api(host).query(ExpectedState.SQL), floor, alive))
                            .map(flaw -> "at host " + host + ", " + flaw)
                            .stream())
                    .findFirst();
        } catch (OrreryApi.Refusal | UncheckedIOException e) {
            return Optional.of(e.toString());
        }
    }

    private void ask(int host) {
        long[] floor = expected.floor();
        judge("a one-off answer at host " + host, api(host).query(ExpectedState.SQL), floor);
    }

    private void write(int host) {
        expected.write(host, v -> api(host).set(Map.of("v", v)));
    }

    private void watch(int host) {
        api(host).watch(STANDING, Long.MAX_VALUE, answer -> {
            answersWithFailures.addAndGet(answer.failed() > 0 ? 1 : 0);
            judge("a standing answer at host " + host, answer, new long[everyone.size()]);
        });
    }

    private void judge(String what, Answer answer, long[] floor) {
        answersChecked.incrementAndGet();
        expected.flaw(answer, floor).ifPresent(flaw -> findings.require(false, "%s: %s", what, flaw));
        findings.require(hostsMayLeave || expected.accountsForAll(answer), "%s hides a host: %s", what, answer);
    }

    private void keepDoing(int restMillis, Runnable request) {
        while (loaded) {
            try {
                request.run();
            } catch (OrreryApi.Refusal refusal) {
                findings.require(refusal.status() == UNAVAILABLE, "a request got %s", refusal.getMessage());
            } catch (UncheckedIOException agentIsDown) {
                // The truth allows for a write whose outcome is unknown.
            }
            Clock.sleep(restMillis);
        }
    }
}
