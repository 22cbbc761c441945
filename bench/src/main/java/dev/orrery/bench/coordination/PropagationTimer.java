package dev.orrery.bench.coordination;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Samples;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Times how long each piece of news takes to be seen by all who should see it. */
final class PropagationTimer {
    private static final long LIMIT_SECONDS = 5;

    private final int watchers;
    private final Samples times = new Samples();
    private final Set<Integer> seenBy = new HashSet<>();
    private String awaited = "";
    private CompletableFuture<Double> allSaw = new CompletableFuture<>();
    private int incomplete;

    PropagationTimer(int watchers) {
        this.watchers = watchers;
    }

    synchronized void saw(int watcher, String news) {
        if (news.equals(awaited) && seenBy.add(watcher) && seenBy.size() == watchers) {
            allSaw.complete(Clock.millis());
        }
    }

    /** Causes the news, and waits for it. News that some never see is counted apart, and is in no percentile. */
    void time(String news, boolean counts, Runnable cause) {
        CompletableFuture<Double> end = expect(news);
        double start = Clock.millis();
        cause.run();
        double millis = end.completeOnTimeout(Double.NaN, LIMIT_SECONDS, TimeUnit.SECONDS)
                        .join()
                - start;
        if (counts && Double.isNaN(millis)) {
            incomplete++;
        } else if (counts) {
            times.add(millis);
        }
    }

    void print(String label) {
        System.out.printf(
                Locale.ROOT,
                "| %s | %.1f ms | %.1f ms | %.1f ms | %d incomplete |%n",
                label,
                times.percentile(50),
                times.percentile(90),
                times.percentile(100),
                incomplete);
    }

    private synchronized CompletableFuture<Double> expect(String news) {
        awaited = news;
        seenBy.clear();
        allSaw = new CompletableFuture<>();
        return allSaw;
    }
}
