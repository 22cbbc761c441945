package dev.orrery.sim.zones;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.queries.Watcher;
import dev.orrery.protocol.services.Registration;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;

/**
 * Times changes. Each sets one bit of an attribute on one host; a standing query ORs that attribute over the fleet, and a
 * watch on every host tells when the bit has arrived there.
 */
final class Probes {
    static final int MAX_CHANGES = 60;
    static final String QUERY_NAME = "sim_probe";
    static final String SQL = "SELECT bit_or(sim_probe), count(*), sum(sim_v), max(sim_v) FROM hosts";

    private static final int REMEMBERED_ANSWERS = 1 << 16;

    private final SimulatedCluster cluster;
    private final List<Registration> watches = new ArrayList<>();
    private final List<Long> madeAt = new ArrayList<>();
    private final List<Long> latencies = new ArrayList<>();
    private final int[] arrivals = new int[MAX_CHANGES];
    private final int hosts;

    /** A cache of answers by their inputs. A zone's hosts mostly have the same inputs, so few must compute an answer. */
    private final long[] fingerprints = new long[REMEMBERED_ANSWERS];

    private final long[] bitsByFingerprint = new long[REMEMBERED_ANSWERS];

    Probes(SimulatedCluster cluster) {
        this.cluster = cluster;
        List<SimulatedHost> running = cluster.running();
        this.hosts = running.size();
        running.forEach(host -> watches.add(host.node().watch(QUERY_NAME, Names.ROOT, new Observer())));
    }

    void change(SimulatedHost host) {
        long held = host.attributes().getOrDefault(QUERY_NAME, Value.NULL).toJava() instanceof Long bits ? bits : 0;
        host.set(QUERY_NAME, held | 1L << madeAt.size());
        madeAt.add(cluster.now());
    }

    int made() {
        return madeAt.size();
    }

    int seenByAll() {
        return latencies.size();
    }

    /** Stops watching, and returns the latencies in rising order. */
    List<Long> finish() {
        watches.forEach(Registration::cancel);
        return latencies.stream().sorted().toList();
    }

    private long bits(Reading reading) {
        int slot = (int) (reading.fingerprint() & (REMEMBERED_ANSWERS - 1));
        if (fingerprints[slot] != reading.fingerprint()) {
            fingerprints[slot] = reading.fingerprint();
            bitsByFingerprint[slot] = reading.answer().rows().get(0).get(0).toJava() instanceof Long bits ? bits : 0;
        }
        return bitsByFingerprint[slot];
    }

    private final class Observer implements Watcher {
        private long seen;

        @Override
        public void changed(Reading reading) {
            if (Long.bitCount(seen) == madeAt.size()) {
                return;
            }
            for (long fresh = bits(reading) & ~seen; fresh != 0; fresh &= fresh - 1) {
                int change = Long.numberOfTrailingZeros(fresh);
                seen |= 1L << change;
                if (++arrivals[change] == hosts) {
                    latencies.add(cluster.now() - madeAt.get(change));
                }
            }
        }

        @Override
        public void ended(OrreryException reason) {
            throw reason;
        }
    }
}
