package dev.orrery.coordination.polls;

import dev.orrery.api.OrreryException;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.Messenger;
import dev.orrery.protocol.services.Notices;
import dev.orrery.protocol.services.ServiceTiming;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.transport.Priority;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Notices that a backup has restarted, perhaps with an empty disk, even if it was back before anyone missed it.
 *
 * <p>A hub that holds ballots sets one of the {@link Notices}, which lists its own run and those of its backups. A host
 * that has copied ballots to a run that is not listed asks the hub for its run. A backup that finds another run of
 * itself listed tells the hub to ask. The notice may be out of date, so only the answer counts.
 */
final class RestartDetector {
    private static final String TOPIC = "restarted";
    /** The hub's name follows. No election's name begins so. */
    private static final String KEY = Notices.RESERVED + "ballots";

    private final Scheduler scheduler;
    private final Membership membership;
    private final Messenger messenger;
    private final Notices notices;
    private final Replicator replicator;
    private final BallotRecovery recovery;
    private @Nullable String published;
    private long nextReviewAt = Time.LONG_AGO;

    RestartDetector(Services services, Replicator replicator, BallotRecovery recovery) {
        this.scheduler = services.scheduler();
        this.membership = services.membership();
        this.messenger = services.messenger();
        this.notices = services.notices();
        this.replicator = replicator;
        this.recovery = recovery;
        Task task = scheduler.task(TurnStep.FLUSH, this::review).wokenBy(membership.changes());
        replicator.onChange(task::wake);
        messenger.handle(TOPIC, (backup, in) -> replicator.askRun(backup));
    }

    private long review() {
        if (scheduler.now() < nextReviewAt) {
            return nextReviewAt;
        }
        ServiceTiming timing = membership.timing();
        nextReviewAt = scheduler.now() + ServiceTiming.KEEP_ALIVE_MILLIS / 2;
        if (!membership.joined()) {
            return Time.NEVER;
        }
        String hub = membership.hub();
        boolean isHub = hub.equals(membership.self());
        String notice = isHub && replicator.isReliedOn() ? notice() : null;
        if (!Objects.equals(notice, published)) {
            published = notice;
            notices.set(KEY + membership.self(), notice);
        }
        List<String> lines = isHub ? List.of() : read(hub);
        recovery.review(!lines.isEmpty());
        return !isHub && checkRuns(hub, lines) ? scheduler.now() + timing.replyMillis() : Time.NEVER;
    }

    /** Returns whether the hub's notice lists a wrong run for the hub or for this host. */
    private boolean checkRuns(String hub, List<String> lines) {
        Long copiedTo = replicator.runs().get(hub);
        boolean hubRestarted = copiedTo != null && !lines.contains(line(hub, copiedTo));
        if (hubRestarted) {
            replicator.askRun(hub);
        }
        boolean selfRestarted = lines.stream().anyMatch(line -> line.endsWith(" " + membership.self()))
                && !lines.contains(line(membership.self(), membership.run()));
        if (selfRestarted) {
            messenger.deliver(hub, TOPIC, new byte[0], Priority.BULK, Time.NEVER);
        }
        return hubRestarted || selfRestarted;
    }

    private String notice() {
        Map<String, Long> runs = new TreeMap<>(replicator.runs());
        runs.put(membership.self(), membership.run());
        return runs.entrySet().stream()
                .map(run -> line(run.getKey(), run.getValue()))
                .collect(Collectors.joining("\n"));
    }

    private List<String> read(String hub) {
        try {
            return notices.least().getOrDefault(KEY + hub, "").lines().toList();
        } catch (OrreryException unreadable) {
            return List.of();
        }
    }

    private static String line(String host, long run) {
        return Long.toHexString(run) + " " + host;
    }
}
