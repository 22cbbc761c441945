package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.EnumCodes;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.transport.Priority;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One request that every host answers for itself, with the means to answer it and to merge replies on their way back. */
public interface RequestHandler {

    enum Kind {
        QUERY,
        KEYS,
        BROADCAST;

        static final EnumCodes<Kind> CODES = new EnumCodes<>(Map.of(0, QUERY, 1, KEYS, 2, BROADCAST));
    }

    Kind kind();

    /** Of the request and its replies, on every hop. */
    default Priority priority() {
        return Priority.BULK;
    }

    /** How long the host that makes the request waits for it; at most {@link Overlay#ASK_MILLIS}. */
    default long timeoutMillis() {
        return Overlay.ASK_MILLIS;
    }

    /** Writes the request, for the reader that other hosts have {@linkplain RequestHandlers#register registered} for its kind. */
    void write(ByteWriter out);
    /**
     * Whether a branch may have something to say. It is a hint, which an overlay may ignore.
     *
     * @param states the branch's states for a query id
     * @param covers whether the host of a name is in the branch
     */
    default boolean enters(LongFunction<Folded.@Nullable Part> states, Predicate<String> covers) {
        return true;
    }

    /** This host's reply; empty if it has nothing to say. It may throw what {@link Reply#own} turns into a reason. */
    byte[] reply();

    /** Merges two or more replies, none empty. It runs under a memory meter, and may throw {@link MalformedException}. */
    byte[] merge(List<byte[]> replies);
}
