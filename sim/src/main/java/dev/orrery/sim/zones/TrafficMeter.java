package dev.orrery.sim.zones;

import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;

/** Counts the bytes that running hosts send from when it is made. */
final class TrafficMeter implements SimulatedCluster.Tap {
    private final SimulatedCluster cluster;
    private final Geography geography;
    private final long startedAt;
    private final long[] sentBefore;
    private final int zones;
    private final Map<Long, long[]> betweenZones = new HashMap<>();

    TrafficMeter(SimulatedCluster cluster, Geography geography) {
        this.cluster = cluster;
        this.geography = geography;
        this.startedAt = cluster.now();
        this.zones = geography.topZones().size();
        this.sentBefore =
                cluster.hosts().stream().mapToLong(SimulatedHost::bytesSent).toArray();
        cluster.tap(this);
    }

    @Override
    public void sent(SimulatedHost from, SimulatedHost to, byte[] packet) {
        int fromZone = geography.topZoneOf(from);
        int toZone = geography.topZoneOf(to);
        if (fromZone != toZone) {
            betweenZones.computeIfAbsent((long) fromZone * zones + toZone, unused -> new long[1])[0] +=
                    packet.length + SimulatedCluster.HEADER_BYTES;
        }
    }

    /** Stops counting. */
    Measurements.Load finish() {
        cluster.tap((from, to, packet) -> {});
        double seconds = Math.max(1, cluster.now() - startedAt) / 1000.0;
        LongSummaryStatistics bytes = cluster.running().stream()
                .mapToLong(host -> host.bytesSent() - sentBefore[host.index()])
                .summaryStatistics();
        List<String> names = geography.topZones();
        Map<String, Map<String, Long>> flows = new LinkedHashMap<>();
        new TreeMap<>(betweenZones)
                .forEach((pair, sum) -> flows.computeIfAbsent(
                                names.get((int) (pair / zones)), unused -> new LinkedHashMap<>())
                        .put(names.get((int) (pair % zones)), Math.round(sum[0] / seconds)));
        return new Measurements.Load(
                Math.round(bytes.getAverage() / seconds), Math.round(bytes.getMax() / seconds), flows);
    }
}
