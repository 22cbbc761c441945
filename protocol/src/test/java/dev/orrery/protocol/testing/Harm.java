package dev.orrery.protocol.testing;

import java.util.List;
import java.util.random.RandomGenerator;

/** The kinds of fault that a {@link Nemesis} can cause. */
public enum Harm {
    LOSS,
    DUPLICATION,
    REORDERING,
    PARTITION,
    ONE_WAY_PARTITION,
    PAUSE,
    CRASH,
    WIPED_DISK,
    CLOCK_JUMP,
    CORRUPTION,
    LEAVE,
    JOIN,
    FULL_DISK,
    /** A crash, and a start before anyone has evicted the host. */
    QUICK_RESTART,
    /** Packets that arrive up to minutes after they were sent. */
    LATE_PACKETS,
    /** A host is stopped, paused or cut off for much of the run, whatever else is mended meanwhile. */
    LONG_ABSENCE,
    /** Each host loses its disk, one after another, with time between them for the fleet to make new copies. */
    WIPES_IN_TURN,
    /** The link to the remote site gets a rate that may be less than the fleet needs. */
    NARROW_LINK,
    /** That link takes up to a second each way. */
    LONG_DELAY,
    /** Delays that vary and reorder nothing. */
    JITTER,
    LOSS_BURSTS,
    /** A path drops large packets. */
    SMALL_MTU,
    SLOW_DISK,
    SLOW_CPU,
    /** A host is put behind a NAT, or its NAT restarts. */
    NAT_REBINDING,
    /** A host's address changes, even while it runs. */
    NEW_ADDRESS;

    /** Whether it is done to the {@link Infrastructure}. */
    public boolean impairs() {
        return compareTo(NARROW_LINK) >= 0;
    }

    /** Whether it makes a run last for minutes, which only a small fleet can afford. */
    public boolean isSlow() {
        return this == LATE_PACKETS || this == LONG_ABSENCE || this == WIPES_IN_TURN;
    }

    /** About a third of them. A few kinds at a time find more than a blend of all. */
    public static List<Harm> someOf(List<Harm> harms, RandomGenerator random) {
        List<Harm> some = List.of();
        while (some.isEmpty()) {
            some = harms.stream().filter(harm -> random.nextInt(3) == 0).toList();
        }
        return some;
    }
}
