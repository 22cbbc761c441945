package dev.orrery.sim.faults;

import dev.orrery.api.Answer;
import dev.orrery.base.Names;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.overlay.NameSketch;
import dev.orrery.protocol.overlay.zones.TableInspector;
import dev.orrery.protocol.testing.FleetChecks;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Checks that an answer says what it lacks. Once a host's standing answer has listed another host, each of its later
 * answers must list that host, name it as missing or count it as failed. Only a clean leave ends that duty, or the loss of
 * the asker's own memory. Hosts are matched by name, so one that joins cannot stand in for one that was dropped.
 */
final class Accounting {
    /** A host stores what it knows of the others this often, at the least. */
    private static final long STORE_MILLIS = 2_200;

    /** An answer as of less than this after a leaver came back may rest on a row from before it left. */
    private static final long RETURN_MILLIS = 15_000;

    /** Hosts that have just met may agree for a moment, before they have compared whom they remember. */
    private static final long AGREE_MILLIS = 3_000;

    /** One one-off query. */
    interface Check {
        /** Returns whether the check was switched on. */
        boolean verify(List<String> names, Answer answer);
    }

    /** What one host has shown that it knows. */
    private static final class Knowledge {
        /** For each name, how long the host had been awake when it first listed it. */
        final Map<String, Long> since = new HashMap<>();

        Node run;
        long awakeMillis;
        long observedAt;
        boolean awake;
        boolean storesNothing;

        /** The most that its disk has taken beyond the usual. A write may also wait for the one before it. */
        long diskLagMillis;

        List<String> roll = List.of();
        long failed;
    }

    private final SimulatedCluster cluster;
    private final Map<SimulatedHost, Knowledge> knowledge = new HashMap<>();

    /** The hosts that have begun to leave, each with the run that did. */
    private final Map<SimulatedHost, Node> leavers = new HashMap<>();

    /** The leavers that every running host has stopped counting. */
    private final Set<SimulatedHost> seenOff = new HashSet<>();

    private final Map<String, Long> returnedAt = new HashMap<>();
    private long agreedSince = Long.MAX_VALUE;
    private boolean corrupted;

    /** How many hosts the fleet began with. */
    private int founders;

    /** Once a zone too large for a sketch has lost track of its hosts, a newcomer, or a host that left and is back, can stand in for one of them. */
    private boolean goesByNumber;

    Accounting(SimulatedCluster cluster) {
        this.cluster = cluster;
    }

    /** To be called after every step. */
    void observe() {
        founders = founders == 0 ? cluster.hosts().size() : founders;
        cluster.hosts().forEach(this::knowledgeOf);
        for (SimulatedHost leaver : List.copyOf(leavers.keySet())) {
            if (leaver.isRunning() && leaver.peek() != leavers.get(leaver)) {
                leavers.remove(leaver);
                seenOff.remove(leaver);
                returnedAt.put(leaver.name(), cluster.now());
            }
        }
        agreedSince =
                seenOff.size() < leavers.size() && allAgree() ? Math.min(agreedSince, cluster.now()) : Long.MAX_VALUE;
        if (cluster.now() - agreedSince >= AGREE_MILLIS) {
            seenOff.addAll(leavers.keySet());
        }
    }

    void left(SimulatedHost host) {
        leavers.put(host, host.peek());
        agreedSince = Long.MAX_VALUE;
        returnedAt.put(host.name(), Long.MAX_VALUE / 2);
        knowledge.values().forEach(known -> known.since.remove(host.name()));
    }

    void wiped(SimulatedHost host) {
        knowledge.remove(host);
        seenOff.clear();
    }

    /** What the host learns in this run may not outlive it. */
    void diskFailed(SimulatedHost host) {
        knowledgeOf(host).storesNothing = true;
    }

    /** Corrupted tables can say anything. */
    void corrupted() {
        corrupted = true;
    }

    Check begin(SimulatedHost asker) {
        Knowledge known = knowledgeOf(asker);
        Set<String> before = Set.copyOf(known.since.keySet());
        return (names, answer) -> {
            Set<String> owed = new HashSet<>(before);
            owed.retainAll(known.since.keySet());
            return verify(asker, owed, names, answer);
        };
    }

    boolean verifyStanding(SimulatedHost host, List<String> names, Answer answer) {
        Knowledge known = knowledgeOf(host);
        boolean checked = verify(host, known.since.keySet(), names, answer);
        known.roll = names;
        known.failed = answer.failed();
        for (String name : names) {
            if (cluster.now() - answer.ageMillis() >= returnedAt.getOrDefault(name, -RETURN_MILLIS) + RETURN_MILLIS) {
                known.since.putIfAbsent(name, known.awakeMillis);
            }
        }
        return checked;
    }

    /**
     * Holds {@code failed} to the truth, in a group whose answers have settled. It counts each absent host that any of the
     * group knew, and no host that is present, or that left and was seen to.
     */
    boolean verifyAtRest(List<SimulatedHost> group, Answer answer) {
        if (corrupted) {
            return false;
        }
        Set<String> certain = new TreeSet<>();
        group.forEach(host -> certain.addAll(knowledgeOf(host).since.keySet()));
        Set<String> possible = new TreeSet<>();
        cluster.hosts().stream().filter(host -> !seenOff.contains(host)).forEach(host -> possible.add(host.name()));
        for (SimulatedHost host : group) {
            certain.remove(host.name());
            possible.remove(host.name());
        }
        FleetChecks.require(
                answer.failed() + standIns() >= certain.size(),
                () -> certain + " have failed, but the answer is " + answer);
        FleetChecks.require(
                answer.failed() <= possible.size(), () -> "only " + possible + " can have failed, but " + answer);
        return standIns() == 0;
    }

    /** Checks that each of the owed hosts is among the names, or is named as missing, or is counted as failed. */
    static void requireAccountedFor(Collection<String> owed, List<String> names, Answer answer) {
        requireAccountedFor(owed, names, answer, 0);
    }

    private static void requireAccountedFor(Collection<String> owed, List<String> names, Answer answer, int standIns) {
        Set<String> absent = new TreeSet<>(owed);
        names.forEach(absent::remove);
        absent.removeIf(host -> answer.missing().stream().anyMatch(missing -> covers(missing, host)));
        FleetChecks.require(
                absent.size() <= answer.failed() + standIns,
                () -> "some of " + absent + " are not accounted for in " + answer);
    }

    private boolean verify(SimulatedHost asker, Collection<String> owed, List<String> names, Answer answer) {
        if (corrupted) {
            return false;
        }
        goesByNumber = goesByNumber
                || (cluster.hosts().size() > NameSketch.SIZE
                        && asker.isRunning()
                        && TableInspector.countsUnnamedHosts(asker.peek()));
        try {
            requireAccountedFor(owed, names, answer, standIns());
        } catch (AssertionError e) {
            throw new AssertionError("at " + asker + ", " + e.getMessage(), e);
        }
        return standIns() == 0;
    }

    private int standIns() {
        return goesByNumber ? cluster.hosts().size() - founders + returnedAt.size() : 0;
    }

    private Knowledge knowledgeOf(SimulatedHost host) {
        Knowledge known = knowledge.computeIfAbsent(host, unused -> new Knowledge());
        Node run = host.isRunning() ? host.peek() : null;
        boolean awake = run != null && !host.isPaused();
        if (run != known.run) {
            if (known.storesNothing) {
                // Its disk may still have those that left as members.
                seenOff.clear();
            }
            known.since
                    .values()
                    .removeIf(at ->
                            known.storesNothing || known.awakeMillis - at < STORE_MILLIS + 2 * known.diskLagMillis);
            known.run = run;
            known.roll = List.of();
        } else if (awake && known.awake) {
            known.awakeMillis += cluster.now() - known.observedAt;
        }
        known.diskLagMillis = Math.max(known.diskLagMillis, host.diskMillis() - SimulatedHost.DEFAULT_DISK_MILLIS);
        known.awake = awake;
        known.observedAt = cluster.now();
        return known;
    }

    /** Whether every host that has not left is up, and counts just those hosts. */
    private boolean allAgree() {
        List<SimulatedHost> staying = cluster.hosts().stream()
                .filter(host -> !leavers.containsKey(host))
                .toList();
        return !staying.isEmpty()
                && staying.stream()
                        .map(knowledge::get)
                        .allMatch(known -> known.awake
                                && known.failed == 0
                                && known.roll.size() == staying.size()
                                && leavers.keySet().stream().noneMatch(host -> known.roll.contains(host.name())));
    }

    private static boolean covers(String missing, String host) {
        return missing.equals(host) || Names.isBelow(host, missing.endsWith("/*") ? Names.parent(missing) : missing);
    }
}
