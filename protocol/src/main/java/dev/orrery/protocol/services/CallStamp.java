package dev.orrery.protocol.services;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;

/**
 * Identifies a call, and shows how old it is.
 *
 * @param run which run of the caller made it
 * @param madeAtMillis on the clock of that run, which counts from an arbitrary moment
 */
record CallStamp(long id, long run, long madeAtMillis) {
    ByteWriter write(ByteWriter out) {
        return out.fixed64(id).fixed64(run).signed(madeAtMillis);
    }

    static CallStamp read(ByteReader in) {
        return new CallStamp(in.fixed64(), in.fixed64(), readTime(in));
    }

    static long readTime(ByteReader in) {
        long millis = in.signed();
        if (millis < Time.LONG_AGO / 4 || millis > Time.NEVER / 4) {
            throw new MalformedException("a caller's time is out of range");
        }
        return millis;
    }
}
