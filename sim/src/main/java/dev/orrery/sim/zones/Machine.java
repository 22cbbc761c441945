package dev.orrery.sim.zones;

import dev.orrery.api.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** A host to simulate. */
public record Machine(String name, Map<String, Value> attributes) {
    private static final List<Value> ROLES =
            Stream.of("web", "web", "web", "db", "cache").map(Value::of).toList();

    /** Hosts with a {@code role} and a {@code load}, in the fewest levels of zones that have at most so many children. */
    public static List<Machine> tree(int hosts, int fanout, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        long perTopZone = 1;
        while (perTopZone * fanout < hosts) {
            perTopZone *= fanout;
        }
        List<Machine> machines = new ArrayList<>(hosts);
        for (int i = 0; i < hosts; i++) {
            StringBuilder name = new StringBuilder();
            for (long size = perTopZone; size > 1; size /= fanout) {
                name.append("/z").append(i / size % fanout);
            }
            Value load = Value.of(random.nextInt(400) / 100.0);
            machines.add(new Machine(name + "/h" + i, Map.of("role", ROLES.get(i % ROLES.size()), "load", load)));
        }
        return machines;
    }
}
