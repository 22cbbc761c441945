package dev.orrery.fields;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The leaders that a node has given up on, each with the last beat that it saw: at most {@link #RECENT} + {@link
 * #OLDER} of them, with no timeouts.
 *
 * <p>The latest few stop a dead leader from bouncing back off the neighbours. But corrupt state can also leave any
 * number of dead leaders chasing each other round a ring, each forgotten before it returns. So, as in Gosper's loop
 * detector, a retirement that stops being recent is kept at level n, where 2^n is the greatest power of two that
 * divides its serial number, until another takes that level 2^(n+1) retirements later. However many are circling, one
 * of them soon lands on a level that outlasts its lap, and ends there.
 *
 * @param recent newest first
 */
record Retirements(List<Pulse.Beat> recent, List<Older> older, int serial) {
    static final int RECENT = 8;
    static final int OLDER = 24;
    static final Retirements NONE = new Retirements(List.of(), List.of(), 0);

    record Older(int level, Pulse.Beat beat) {}

    Retirements {
        recent = List.copyOf(recent.subList(0, Math.min(recent.size(), RECENT)));
        older = List.copyOf(older.subList(0, Math.min(older.size(), OLDER)));
    }

    /** A retirement that shuts out {@code beat}, if there is one. */
    Pulse.@Nullable Beat covering(Pulse.Beat beat) {
        for (int i = 0; i < recent.size(); i++) {
            if (recent.get(i).covers(beat)) {
                return recent.get(i);
            }
        }
        for (int i = 0; i < older.size(); i++) {
            if (older.get(i).beat().covers(beat)) {
                return older.get(i).beat();
            }
        }
        return null;
    }

    Retirements plus(Pulse.Beat beat) {
        List<Pulse.Beat> latest = Stream.concat(Stream.of(beat), recent.stream().filter(other -> !beat.covers(other)))
                .toList();
        if (latest.size() <= RECENT) {
            return new Retirements(latest, older, serial);
        }
        int level = Math.min(Integer.numberOfTrailingZeros(serial + 1), OLDER - 1);
        Stream<Older> others =
                older.stream().filter(other -> other.level() != level && other.level() >= 0 && other.level() < OLDER);
        return new Retirements(
                latest,
                Stream.concat(Stream.of(new Older(level, latest.get(RECENT))), others)
                        .toList(),
                serial + 1);
    }
}
