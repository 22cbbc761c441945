package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import java.util.List;

/** One step of a request's way: to any one of some hosts, which then answers for a part of the fleet. */
public interface Hop {
    /** The hosts to try, in order. */
    List<Address> candidates();

    /** What the next host's {@link ScatterGather.Router} needs, to know which part is meant. */
    byte[] route();

    /** How much sooner than this host the next must give up, so that what it has by then still gets back. */
    long marginMillis(long leftMillis);

    /** Whether silence is met by asking again, and asking the next candidate. If not, only {@link #isBroken} ends the wait early. */
    boolean failsOver();

    default boolean isBroken() {
        return false;
    }

    /** Whether that peer may answer for the part. */
    boolean accepts(Peer peer);

    /** The reply, with whatever its sender's {@linkplain ScatterGather.Part#note note} shows that it lacks. */
    default Reply checked(Reply reply, ByteReader note) {
        return reply;
    }

    /** What stands for the part if no reply comes. */
    Reply lacking();
}
