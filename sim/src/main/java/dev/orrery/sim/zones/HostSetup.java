package dev.orrery.sim.zones;

import dev.orrery.sim.cluster.CpuCost;
import dev.orrery.sim.cluster.Nat;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/**
 * The hosts of a {@link Study}.
 *
 * @param behindNat the share of hosts that are each behind a NAT
 * @param natTimeoutMillis how long an unused mapping lasts
 * @param rebindMillis how often each NAT drops all its mappings; 0 for never
 * @param moved the share of running hosts that get a new address as the first change is made
 */
public record HostSetup(
        int diskMillis, CpuCost cpuCost, double behindNat, int natTimeoutMillis, int rebindMillis, double moved) {
    public static final HostSetup IDEAL =
            new HostSetup(SimulatedHost.DEFAULT_DISK_MILLIS, CpuCost.NONE, 0, 30_000, 0, 0);

    /** Equips hosts that have yet to start. */
    void build(SimulatedCluster cluster, RandomGenerator random) {
        cluster.hosts().forEach(host -> host.diskMillis(diskMillis).cpuCost(cpuCost));
        shareOf(cluster.hosts(), behindNat, random).forEach(host -> {
            Nat nat = new Nat(natTimeoutMillis);
            host.nat(nat);
            if (rebindMillis > 0) {
                rebindAt(cluster, nat, random.nextInt(rebindMillis));
            }
        });
    }

    void move(SimulatedCluster cluster, RandomGenerator random) {
        shareOf(cluster.running(), moved, random).forEach(host -> host.changeAddress(cluster.freshAddress()));
    }

    /** A sentence for each way in which the hosts are not ideal. */
    public List<String> describe() {
        List<String> sentences = new ArrayList<>();
        if (diskMillis != IDEAL.diskMillis) {
            sentences.add("A write to disk took " + diskMillis + " ms.");
        }
        if (!cpuCost.equals(CpuCost.NONE)) {
            sentences.add("Computing took " + cpuCost.packetMicros() + " µs a packet, " + cpuCost.kilobyteMicros()
                    + " µs a kilobyte and " + cpuCost.turnMicros() + " µs a turn.");
        }
        if (behindNat > 0) {
            sentences.add(String.format(
                    Locale.ROOT,
                    "%.1f%% of hosts were behind NAT, whose mappings expired after %,d ms%s.",
                    100 * behindNat,
                    natTimeoutMillis,
                    rebindMillis > 0 ? " and were all dropped every " + rebindMillis + " ms" : ""));
        }
        if (moved > 0) {
            sentences.add(String.format(
                    Locale.ROOT, "%.1f%% of hosts got a new address as the first change was made.", 100 * moved));
        }
        return sentences;
    }

    private void rebindAt(SimulatedCluster cluster, Nat nat, long at) {
        cluster.at(at, () -> {
            nat.rebind();
            rebindAt(cluster, nat, at + rebindMillis);
        });
    }

    private static Stream<SimulatedHost> shareOf(List<SimulatedHost> hosts, double share, RandomGenerator random) {
        return random.ints(0, hosts.size())
                .distinct()
                .limit(Math.round(hosts.size() * share))
                .mapToObj(hosts::get);
    }
}
