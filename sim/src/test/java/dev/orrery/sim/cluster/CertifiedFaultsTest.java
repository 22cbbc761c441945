package dev.orrery.sim.cluster;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** The seeded faults under an authority. Real signatures make a seed slow, so it takes one for each 50 of the others'. */
class CertifiedFaultsTest {
    @Test
    void certifiedZonesHoldUpUnderRandomFaults() {
        long first = Long.getLong("orrery.seed", 57);
        int count = Math.max(1, Integer.getInteger("orrery.seeds", 100) / 50);
        LongStream.range(first, first + count)
                .parallel()
                .forEach(seed -> new FaultRun(seed, CertifiedShape::new).run());
    }
}
