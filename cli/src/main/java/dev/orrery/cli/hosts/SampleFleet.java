package dev.orrery.cli.hosts;

import dev.orrery.api.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Made-up hosts in four zones, the same every time. */
public final class SampleFleet {
    private static final List<String> ZONES = List.of("/eu/ams", "/eu/fra", "/us/nyc", "/ap/sin");
    private static final List<String> ROLES = List.of("web", "db", "web", "cache", "web", "worker");
    private static final Map<String, Long> CORES = Map.of("web", 4L, "db", 32L, "cache", 8L, "worker", 16L);

    private SampleFleet() {}

    public static List<HostEntry> of(int count) {
        Random random = new Random(1);
        Map<String, Integer> numbers = new HashMap<>();
        List<HostEntry> hosts = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            String role = ROLES.get(i / ZONES.size() % ROLES.size());
            String stem = ZONES.get(i % ZONES.size()) + "/" + role;
            long cores = CORES.getOrDefault(role, 1L);
            boolean canary = random.nextInt(6) == 0;
            Map<String, Value> attributes = new LinkedHashMap<>();
            attributes.put("role", Value.of(role));
            attributes.put("load", load(random.nextDouble(0.1, 2)));
            attributes.put("cores", Value.of(cores));
            attributes.put("memory_gb", Value.of(cores * 4));
            attributes.put("disk_free_gb", Value.of(random.nextLong(5, 900)));
            attributes.put("version", Value.of(canary ? "2.5.0" : "2.4.1"));
            attributes.put("canary", Value.of(canary));
            attributes.put("tags", Value.of(cores > 8 ? List.of("linux", "nvme") : List.of("linux")));
            hosts.add(new HostEntry(stem + numbers.merge(stem, 1, Integer::sum), attributes));
        }
        return hosts;
    }

    /** A load average near the given one. */
    public static Value drift(double load, Random random) {
        return load(Math.min(4, Math.abs(load + random.nextGaussian() / 10)));
    }

    private static Value load(double load) {
        return Value.of(Math.round(load * 100) / 100.0);
    }
}
