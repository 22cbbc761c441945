package dev.orrery.protocol.services.map;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;

/**
 * A write's place in the history of a {@link ReplicatedMap}.
 *
 * @param stamp chooses among writes of one name that did not see each other, and decides nothing else
 * @param replaces the writes that it puts an end to
 */
public record Version(Kind kind, Dot dot, long stamp, DotSet replaces) {
    /** In the order in which writes are sent, so that a host that has only the first of them shows no replaced value. */
    public enum Kind {
        /** A value that no write can remove. Of two for one name, only that with the greater stamp is kept. */
        PERMANENT,
        /** Stands for all that earlier writes replaced, so that those can be dropped. */
        SUMMARY,
        REMOVAL,
        PUT
    }

    public static Version permanent(long stamp) {
        return new Version(Kind.PERMANENT, Dot.NONE, stamp, DotSet.EMPTY);
    }

    public static Version removal(long stamp, DotSet replaces) {
        return new Version(Kind.REMOVAL, Dot.NONE, stamp, replaces);
    }

    /** A run's first write, of a name that has no value. */
    public static Version first(long run) {
        return new Version(Kind.PUT, new Dot(run, 1), 1, DotSet.EMPTY);
    }

    /** All but the kind. */
    public ByteWriter write(ByteWriter out) {
        if (kind != Kind.REMOVAL) {
            out.fixed64(dot.run()).varint(dot.counter());
        }
        replaces.write(out.varint(stamp));
        return out;
    }

    public static Version read(Kind kind, ByteReader in) {
        Dot dot = kind == Kind.REMOVAL ? Dot.NONE : new Dot(in.fixed64(), DotSet.readCounter(in, 0));
        return new Version(kind, dot, DotSet.readCounter(in, 0), DotSet.read(in));
    }
}
