package dev.orrery.coordination.polls;

import dev.orrery.api.OrreryException;
import dev.orrery.base.Time;
import dev.orrery.base.Timer;
import dev.orrery.protocol.services.Platform;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Notices that a keeper has restarted, perhaps with an empty disk, though it was back before anyone missed it.
 *
 * <p>A hub that holds ballots posts one notice, which names its own run and the runs of its keepers that have its
 * ledger. A host that finds no notice from the run that it copied to asks the hub for its run. A keeper that finds
 * another run of itself named tells the hub to ask. The notice only prompts the question: the answer decides.
 */
final class Restarts {
    private static final String TOPIC = "restarted";
    /** The hub's name follows. No election's name begins so. */
    private static final String KEY = Platform.RESERVED + "ballots";

    private static final long MIN_REVIEW_MILLIS = 500;
    private static final long RETRY_MILLIS = 2_000;

    private final Platform platform;
    private final Replicator replicator;
    private final OwnBallots ownBallots;
    private @Nullable String posted;
    private long reviewedAt = Time.LONG_AGO;
    private long dueAt = Time.NEVER;
    private Timer timer = Timer.NONE;

    Restarts(Platform platform, Replicator replicator, OwnBallots ownBallots) {
        this.platform = platform;
        this.replicator = replicator;
        this.ownBallots = ownBallots;
    }

    void start() {
        platform.observe(this::reviewSoon);
        replicator.onChange(this::reviewSoon);
        platform.posts().handle(TOPIC, (keeper, in) -> replicator.askRun(keeper));
    }

    private void reviewSoon() {
        reviewAt(Math.max(platform.now(), reviewedAt + MIN_REVIEW_MILLIS));
    }

    private void reviewAt(long millis) {
        if (millis < dueAt) {
            timer.cancel();
            dueAt = millis;
            timer = platform.at(millis, this::review);
        }
    }

    private void review() {
        dueAt = Time.NEVER;
        reviewedAt = platform.now();
        if (!platform.joined()) {
            return;
        }
        String hub = platform.hub();
        boolean isHub = hub.equals(platform.name());
        String notice = isHub && replicator.isReliedOn() ? notice() : null;
        if (!Objects.equals(notice, posted)) {
            posted = notice;
            platform.post(KEY + platform.name(), notice);
        }
        List<String> lines = isHub ? List.of() : read(hub);
        ownBallots.review(!lines.isEmpty());
        if (!isHub && challenge(hub, lines)) {
            reviewAt(platform.now() + RETRY_MILLIS);
        }
    }

    /** Returns whether the hub's notice was not as this host would have it. */
    private boolean challenge(String hub, List<String> lines) {
        Long copiedTo = replicator.runs().get(hub);
        boolean hubRestarted = copiedTo != null && !lines.contains(line(hub, copiedTo));
        if (hubRestarted) {
            replicator.askRun(hub);
        }
        boolean selfRestarted = lines.stream().anyMatch(line -> line.endsWith(" " + platform.name()))
                && !lines.contains(line(platform.name(), platform.run()));
        if (selfRestarted) {
            platform.posts().deliver(hub, TOPIC, new byte[0]);
        }
        return hubRestarted || selfRestarted;
    }

    private String notice() {
        Map<String, Long> runs = new TreeMap<>(replicator.runs());
        runs.put(platform.name(), platform.run());
        return runs.entrySet().stream()
                .map(run -> line(run.getKey(), run.getValue()))
                .collect(Collectors.joining("\n"));
    }

    private List<String> read(String hub) {
        try {
            return platform.least().getOrDefault(KEY + hub, "").lines().toList();
        } catch (OrreryException unreadable) {
            return List.of();
        }
    }

    private static String line(String host, long run) {
        return Long.toHexString(run) + " " + host;
    }
}
