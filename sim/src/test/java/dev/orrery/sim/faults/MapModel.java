package dev.orrery.sim.faults;

import dev.orrery.protocol.testing.FleetChecks;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What a replicated map may hold, given the changes that were asked of it. A change outdates those that its host had seen
 * or must have had. Any change that no surviving one outdates may stand, so of two made across a partition either can win.
 */
final class MapModel {
    /**
     * What a host showed.
     *
     * @param reach the hosts whose every write it must show, if that was acknowledged before the read began
     */
    record Read(SimulatedHost host, Map<String, String> values, List<SimulatedHost> reach, long beganAt) {
        private boolean mustShow(Change change) {
            return change.copies.wasAcknowledgedBefore(beganAt) && change.copies.isSurelyWithin(reach);
        }
    }

    /** @param value null in a removal; no two changes have the same */
    private record Change(String value, Copies copies, List<Copies> outdates) {
        @Override
        public String toString() {
            return (value == null ? "a removal " : "'" + value + "' ") + copies;
        }
    }

    private final Map<String, List<Change>> changes = new TreeMap<>();
    private final String noun;

    MapModel(String noun) {
        this.noun = noun;
    }

    /** Records a change that a host was asked for just after a read. */
    void add(String name, String value, Copies copies, Read read) {
        List<Change> history = changes.computeIfAbsent(name, unused -> new ArrayList<>());
        String seen = read.values.get(name);
        List<Copies> outdated = history.stream()
                .filter(earlier -> read.mustShow(earlier) || (seen != null && seen.equals(earlier.value)))
                .map(Change::copies)
                .toList();
        history.add(new Change(value, copies, outdated));
    }

    void check(Read read) {
        read.values
                .keySet()
                .forEach(name -> FleetChecks.require(
                        changes.containsKey(name),
                        () -> read.host + " has the " + noun + " " + name + ", which nobody made"));
        changes.forEach((name, history) -> check(read, name, history));
    }

    /** For each change to a name, whether a read must show it or a later one. */
    Stream<Boolean> binding(Read read, String name) {
        return changes.getOrDefault(name, List.of()).stream().map(read::mustShow);
    }

    private void check(Read read, String name, List<Change> history) {
        String found = read.values.get(name);
        List<Change> binding = history.stream().filter(read::mustShow).toList();
        boolean allowed = (found == null && binding.isEmpty())
                || history.stream()
                        .filter(change -> Objects.equals(change.value, found))
                        .anyMatch(
                                change -> binding.stream().noneMatch(later -> later.outdates.contains(change.copies)));
        FleetChecks.require(allowed, () -> {
            boolean removed = !binding.isEmpty() && binding.get(binding.size() - 1).value == null;
            String fault = found == null ? "lost" : removed ? "revived" : "undone";
            return "the " + noun + " " + name + " is " + fault + ": " + read.host + " has " + found + " after "
                    + history;
        });
    }
}
