package dev.orrery.coordination.locks;

import dev.orrery.api.VoterStatus;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Time;
import dev.orrery.coordination.locks.wire.LockOutcome;
import dev.orrery.protocol.services.ServiceTiming;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one host has heard of the voters: who they are, who leads, and so why a lock cannot be had. */
final class Voters {
    private static final int MAX_REMEMBERED = 64;

    private record Report(String from, LockOutcome.Status status, long untilMillis) {}

    private final Time time;
    private final Function<List<String>, ServiceTiming> timing;
    private final ExpiringMap<String, Report> reports = ExpiringMap.leastRecentlyUsed(MAX_REMEMBERED);
    private final boolean namesAreProven;
    private final List<String> given;
    private List<String> names;
    private String leader = "";

    Voters(List<String> names, Time time, Function<List<String>, ServiceTiming> timing, boolean namesAreProven) {
        this.namesAreProven = namesAreProven;
        this.given = names;
        this.names = names;
        this.time = time;
        this.timing = timing;
    }

    List<String> names() {
        return names;
    }

    /** Where names are proven, a host is a voter only if the operator or another voter has said so. */
    boolean believes(String host) {
        return !namesAreProven
                || given.contains(host)
                || names.contains(host)
                || reports.values().stream()
                        .anyMatch(report -> time.now() < report.untilMillis
                                && !report.from.equals(host)
                                && report.status.voters().contains(host));
    }

    /** The hosts to ask for the leader: the voters, and those that they name, since replaced voters may know no leader. */
    List<String> candidates() {
        return Stream.concat(names.stream(), recentReports().flatMap(report -> report.voters().stream()))
                .distinct()
                .toList();
    }

    boolean anyKnowsALeader() {
        return recentReports().anyMatch(report -> !report.leader().isEmpty());
    }

    /** Empty if it is not known. */
    String leader() {
        return leader;
    }

    void ledBy(String voter) {
        leader = voter;
    }

    void heard(String voter, LockOutcome.Status report) {
        reports.put(
                voter,
                new Report(
                        voter,
                        report,
                        time.now() + timing.apply(report.voters()).replyMillis()));
        boolean led = !report.leader().isEmpty();
        // A leader that has been replaced may be the only one that can name its successor.
        boolean retired =
                report.role() == VoterStatus.Role.STOPPED && !report.voters().contains(voter);
        // A voter that has just been replaced still names its old leader and the old voters, so the leader's own word
        // wins.
        boolean latest = led && (voter.equals(report.leader()) || recentReport(report.leader()) == null);
        if (latest || names.isEmpty() || (retired && names.contains(voter))) {
            names = report.voters();
        }
        if (led || voter.equals(leader)) {
            leader = report.leader();
        }
    }

    void forget() {
        names.forEach(reports::remove);
    }

    List<VoterStatus> statuses() {
        return names.stream().map(this::status).toList();
    }

    long answering() {
        return names.stream().filter(name -> recentReport(name) != null).count();
    }

    String whyNoLock() {
        if (names.isEmpty()) {
            return "no voter can be reached, and a lock needs a majority of the agents that were started with --voters";
        }
        List<VoterStatus> all = statuses();
        long voting = all.stream().filter(voter -> voter.role().votes()).count();
        int majority = names.size() / 2 + 1;
        String problems = all.stream()
                .filter(voter -> !voter.role().votes())
                .map(VoterStatus::problem)
                .distinct()
                .collect(Collectors.joining("; "));
        if (voting >= majority) {
            return "the voters have no leader that this host can reach, so there may be no majority"
                    + (problems.isEmpty() ? "" : ": " + problems);
        }
        return "no majority of the voters: a lock needs " + majority + " of " + names.size() + " and has " + voting
                + ": " + problems;
    }

    private LockOutcome.@Nullable Status recentReport(String name) {
        Report report = reports.get(name);
        return report != null && time.now() < report.untilMillis ? report.status : null;
    }

    private Stream<LockOutcome.Status> recentReports() {
        return reports.values().stream()
                .filter(report -> time.now() < report.untilMillis)
                .map(Report::status);
    }

    private VoterStatus status(String name) {
        LockOutcome.Status report = recentReport(name);
        return report == null
                ? new VoterStatus(name, VoterStatus.Role.UNREACHABLE, name + " does not answer")
                : new VoterStatus(name, report.role(), report.problem());
    }
}
