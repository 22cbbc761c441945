package dev.orrery.coordination.polls;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;

/**
 * When a round expires, on this host's clock. It travels as the time that is left, so no two clocks need agree.
 *
 * @param sure false if it was reckoned across a restart, by a wall clock
 */
record Deadline(long atMillis, boolean sure) {
    /**
     * The earlier of the two, except that a sure one beats an unsure one: a host with a wrong clock cannot end a round
     * early.
     */
    Deadline merge(Deadline other) {
        if (sure != other.sure) {
            return sure ? this : other;
        }
        return other.atMillis < atMillis ? other : this;
    }

    void write(ByteWriter out, long now) {
        out.signed(atMillis - now).bool(sure);
    }

    static Deadline read(ByteReader in, long now) {
        return new Deadline(
                now + Math.max(Time.LONG_AGO, Math.min(in.signed(), RoundOptions.MAX_RETENTION_MILLIS)), in.bool());
    }
}
