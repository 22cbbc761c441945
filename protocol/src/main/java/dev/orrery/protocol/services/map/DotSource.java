package dev.orrery.protocol.services.map;

import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/**
 * Gives out the dots of one writer to one map. It is never stored, so no dot is used twice, even by a host whose disk
 * was wiped, copied or restored.
 */
public final class DotSource {
    private final RandomGenerator random;
    private Dot last;

    public DotSource(RandomGenerator random) {
        this.random = random;
        this.last = new Dot(random.nextLong(), 0);
    }

    public boolean issued(Dot dot) {
        return dot.run() == last.run();
    }

    /** A faulty host may claim to have replaced dots that are yet to be used. The writer then begins another run. */
    Dot next(Predicate<Dot> isReplaced) {
        last = new Dot(last.run(), last.counter() + 1);
        while (isReplaced.test(last)) {
            last = new Dot(random.nextLong(), 1);
        }
        return last;
    }
}
