package dev.orrery.coordination;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.Value;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The truth about a run, kept with vector clocks and the simulation's time, and so with nothing that a node has. Each
 * host's attribute {@code w} counts its writes.
 */
final class Chronicle {
    static final String SQL = "SELECT name, w FROM hosts";

    /** @param after the latest write of each host that its writer had seen */
    private record Write(long atMillis, Map<String, Integer> after) {}

    private final SimulatedCluster cluster;
    private final Map<String, List<Write>> writes = new HashMap<>();
    private final Map<String, Map<String, Integer>> seen = new HashMap<>();

    Chronicle(SimulatedCluster cluster) {
        this.cluster = cluster;
    }

    void write(SimulatedHost host) {
        List<Write> own = writes.computeIfAbsent(host.name(), name -> new ArrayList<>());
        own.add(new Write(cluster.now(), Map.copyOf(seen.getOrDefault(host.name(), Map.of()))));
        host.set("w", own.size());
    }

    int latest(String host) {
        return writes.getOrDefault(host, List.of()).size();
    }

    Map<String, Integer> latest() {
        return writes.keySet().stream().collect(Collectors.toMap(name -> name, this::latest));
    }

    /** What a host has seen outlives its agent, as it does in a program that talks to one. */
    void saw(SimulatedHost host, Map<String, Integer> versions) {
        Map<String, Integer> known = seen.computeIfAbsent(host.name(), name -> new HashMap<>());
        versions.forEach((name, version) -> known.merge(name, version, Math::max));
    }

    static Map<String, Integer> versions(Answer answer) {
        Map<String, Integer> versions = new TreeMap<>();
        for (List<Value> row : answer.rows()) {
            versions.put(row.get(0).display(), row.get(1) instanceof Value.Int count ? (int) count.value() : 0);
        }
        return versions;
    }

    /** A write that the answer has without one that its writer had seen, though it covers both hosts. */
    Optional<String> effectWithoutCause(Map<String, Integer> shown) {
        for (Map.Entry<String, Integer> effect : shown.entrySet()) {
            Map<String, Integer> causes = effect.getValue() == 0
                    ? Map.of()
                    : writes.get(effect.getKey()).get(effect.getValue() - 1).after;
            for (Map.Entry<String, Integer> cause : causes.entrySet()) {
                if (shown.getOrDefault(cause.getKey(), Integer.MAX_VALUE) < cause.getValue()) {
                    return Optional.of("the write " + effect + " came after " + cause + ", but the answer is " + shown);
                }
            }
        }
        return Optional.empty();
    }

    /** Every value must have been its host's at the time, or since. */
    void requireCurrentAt(Map<String, Integer> shown, long millis) {
        shown.forEach((host, version) -> {
            if (version != latest(host)) {
                assertThat(writes.get(host).get(version).atMillis)
                        .as("when write %d of %s was replaced", version, host)
                        .isGreaterThanOrEqualTo(millis);
            }
        });
    }
}
