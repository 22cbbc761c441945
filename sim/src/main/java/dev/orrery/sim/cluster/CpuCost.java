package dev.orrery.sim.cluster;

/**
 * How long a host's one thread is busy with its work. Packets and timers wait meanwhile.
 *
 * @param packetMicros for each packet that it sends or receives
 * @param kilobyteMicros for each 1,000 bytes of those packets
 * @param turnMicros for each turn of its node
 */
public record CpuCost(long packetMicros, long kilobyteMicros, long turnMicros) {
    public static final CpuCost NONE = new CpuCost(0, 0, 0);

    public CpuCost {
        if (packetMicros < 0 || kilobyteMicros < 0 || turnMicros < 0) {
            throw new IllegalArgumentException("a cost of computing cannot be negative");
        }
    }

    long packetNanos(int bytes) {
        return packetMicros * 1_000 + kilobyteMicros * bytes;
    }

    long turnNanos() {
        return turnMicros * 1_000;
    }
}
