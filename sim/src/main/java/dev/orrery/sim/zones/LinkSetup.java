package dev.orrery.sim.zones;

import dev.orrery.sim.cluster.Bottleneck;
import dev.orrery.sim.cluster.Links;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * The links of a {@link Study}.
 *
 * @param worldMillis the one-way latency between top zones
 * @param bitsPerSecond the rate of each top zone's link to the others; 0 for no limit
 * @param queueMillis the longest that a packet waits for that link
 * @param jitterMillis how much longer any packet may take
 * @param reorders whether jitter lets packets overtake each other
 * @param burstLoss the share of the time in which a path loses every packet
 * @param burstMillis the mean length of such a burst
 * @param mtuBytes the largest packet that passes between top zones, with its headers; 0 for no limit
 */
public record LinkSetup(
        int worldMillis,
        long bitsPerSecond,
        int queueMillis,
        int jitterMillis,
        boolean reorders,
        double burstLoss,
        int burstMillis,
        int mtuBytes) {
    public static final LinkSetup IDEAL = new LinkSetup(Geography.WORLD_MILLIS, 0, 100, 0, false, 0, 200, 0);

    /** Sets up what holds from the start, and returns the top zones' links, if they have a rate. */
    List<Bottleneck> build(Links links, Geography geography) {
        if (geography.topZones().size() < 2 && (bitsPerSecond > 0 || mtuBytes > 0)) {
            throw new IllegalArgumentException("--bandwidth and --mtu apply between top zones, and this fleet has only"
                    + " one: use a --fanout below the number of hosts, or hosts in several zones");
        }
        links.latency(geography).jitter(reorders ? jitterMillis : 0).orderedJitter(reorders ? 0 : jitterMillis);
        if (bitsPerSecond == 0) {
            return List.of();
        }
        List<Bottleneck> uplinks = Stream.generate(() -> new Bottleneck(bitsPerSecond, queueMillis))
                .limit(geography.topZones().size())
                .toList();
        links.bottlenecks((from, to) -> geography.isFar(from, to) ? uplinks.get(geography.topZoneOf(from)) : null);
        return uplinks;
    }

    /** Sets up what begins once the fleet has started. */
    void beginLosing(Links links, Geography geography) {
        links.burstLoss(burstLoss, burstMillis);
        if (mtuBytes > 0) {
            links.pathMtu((from, to) -> geography.isFar(from, to) ? mtuBytes : Integer.MAX_VALUE);
        }
    }

    /** A sentence for each way in which the links are not ideal, apart from their latency. */
    public List<String> describe() {
        List<String> sentences = new ArrayList<>();
        if (bitsPerSecond > 0) {
            sentences.add(String.format(
                    Locale.ROOT,
                    "Each top zone sent at most %,d bit/s to the others, through a queue of %,d ms.",
                    bitsPerSecond,
                    queueMillis));
        }
        if (jitterMillis > 0) {
            sentences.add(
                    "Packets took up to " + jitterMillis + " ms more, " + (reorders ? "out of" : "in") + " order.");
        }
        if (burstLoss > 0) {
            sentences.add(String.format(
                    Locale.ROOT, "%.1f%% of packets were lost in bursts of %,d ms.", 100 * burstLoss, burstMillis));
        }
        if (mtuBytes > 0) {
            sentences.add("Packets above " + mtuBytes + " bytes were dropped between top zones.");
        }
        return sentences;
    }
}
