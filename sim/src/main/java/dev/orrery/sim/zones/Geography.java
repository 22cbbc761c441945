package dev.orrery.sim.zones;

import dev.orrery.base.Names;
import dev.orrery.sim.cluster.Links;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Which top zone and leaf zone each host is in, and the one-way latencies that follow. */
public final class Geography implements Links.Latency {
    public static final int LEAF_MILLIS = 1;
    public static final int REGION_MILLIS = 5;
    public static final int WORLD_MILLIS = 40;

    private final Map<String, Integer> topZones = new LinkedHashMap<>();
    private final int[] topZoneOf;
    private final int[] leafZoneOf;
    private final int worldMillis;

    /** Hosts directly under the root make one top zone between them. */
    Geography(List<Machine> machines, int worldMillis) {
        this.worldMillis = worldMillis;
        topZoneOf = new int[machines.size()];
        leafZoneOf = new int[machines.size()];
        Map<String, Integer> leafZones = new HashMap<>();
        for (int i = 0; i < machines.size(); i++) {
            String name = machines.get(i).name();
            String top = name.substring(0, Math.max(1, name.indexOf('/', 1)));
            topZoneOf[i] = topZones.computeIfAbsent(top, unused -> topZones.size());
            leafZoneOf[i] = leafZones.computeIfAbsent(Names.parent(name), unused -> leafZones.size());
        }
    }

    @Override
    public long millis(SimulatedHost from, SimulatedHost to) {
        if (leafZoneOf[from.index()] == leafZoneOf[to.index()]) {
            return LEAF_MILLIS;
        }
        return isFar(from, to) ? worldMillis : REGION_MILLIS;
    }

    boolean isFar(SimulatedHost from, SimulatedHost to) {
        return topZoneOf(from) != topZoneOf(to);
    }

    List<String> topZones() {
        return List.copyOf(topZones.keySet());
    }

    int topZoneOf(SimulatedHost host) {
        return topZoneOf[host.index()];
    }
}
