package dev.orrery.protocol.testing;

import dev.orrery.api.Answer;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** What must hold of a fleet while faults go on, and once they have stopped. */
public final class FleetChecks {
    public static final long SETTLE_MILLIS = 45_000;
    static final long IDLE_MILLIS = 10_000;
    static final int MAX_ROWS = 256;

    /** Over a long path, a hub may have dozens of pushes on their way to each of its rows. */
    static final int MAX_BACKLOG = 1_500;

    private FleetChecks() {}

    public static void checkBounds(Fleet fleet) {
        // A host that every other has replied to holds a channel to each.
        int maxBacklog = Math.max(MAX_BACKLOG, 2 * fleet.cluster.hosts().size());
        for (SimulatedHost host : fleet.cluster.running()) {
            require(
                    host.peek().rowsHeld() <= MAX_ROWS,
                    () -> host + " holds " + host.peek().rowsHeld() + " rows");
            require(
                    host.peek().backlog() <= maxBacklog,
                    () -> host + " has a backlog of " + host.peek().backlog());
        }
    }

    /** Checks that an answer which lists every host's name counts none twice. */
    public static void checkCountsOnce(List<String> names, Answer answer) {
        require(Set.copyOf(names).size() == names.size(), () -> "a host is counted twice in " + answer);
        require(answer.hosts() == names.size(), () -> "the count of hosts is wrong in " + answer);
    }

    /** Checks every host's answers against the truth of its group, and that the network has gone quiet. */
    public static void checkAtRest(
            Fleet fleet, List<List<SimulatedHost>> groups, int idleBytesPerSecond, long faultsEndedAt) {
        long quietBy = faultsEndedAt + SETTLE_MILLIS + IDLE_MILLIS;
        groups.forEach(group -> fleet.settle(group, SETTLE_MILLIS));
        fleet.cluster.runFor(IDLE_MILLIS);
        if (fleet.bytesPerSecond(() -> fleet.cluster.runFor(IDLE_MILLIS)) >= idleBytesPerSecond) {
            // Answers may settle before retries have backed off.
            fleet.cluster.runFor(Math.max(0, quietBy - fleet.cluster.now()));
            checkIdle(fleet, idleBytesPerSecond);
        }
        groups.forEach(group -> checkAgreement(fleet, group));
    }

    private static void checkIdle(Fleet fleet, int idleBytesPerSecond) {
        Map<SimulatedHost, Long> before =
                fleet.cluster.running().stream().collect(Collectors.toMap(host -> host, SimulatedHost::bytesSent));
        double bytes = fleet.bytesPerSecond(() -> fleet.cluster.runFor(IDLE_MILLIS));
        require(
                bytes < idleBytesPerSecond,
                () -> "hosts still send " + bytes + " bytes a second, against " + idleBytesPerSecond + ": "
                        + fleet.cluster.running().stream()
                                .map(host -> host + " " + (host.bytesSent() - before.get(host)) / 10)
                                .toList());
    }

    private static void checkAgreement(Fleet fleet, List<SimulatedHost> running) {
        fleet.settle(running, 0);
        Answer fresh = fleet.query(running.get(running.size() - 1), Fleet.TOTALS_SQL, "/");
        require(Fleet.row(fresh).equals(Fleet.truth(running)), () -> "a one-off query gave " + fresh);
        for (SimulatedHost host : running) {
            require(host.peek().queries().equals(running.get(0).peek().queries()), () -> host + " has other queries");
            require(fleet.totals(host).failed() == fresh.failed(), () -> host + " counts other hosts as failed");
        }
    }

    public static void require(boolean condition, Supplier<String> violation) {
        if (!condition) {
            throw new AssertionError(violation.get());
        }
    }
}
