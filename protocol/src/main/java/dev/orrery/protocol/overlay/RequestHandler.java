package dev.orrery.protocol.overlay;

import dev.orrery.base.MalformedException;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A question that is put to every host now, and whose replies merge on their way back. */
public interface RequestHandler {
    /**
     * Whether a branch may have something to say. It is a hint, which a fabric may ignore.
     *
     * @param states the branch's states for a query id
     * @param covers whether the host of a name is in the branch
     */
    default boolean enters(LongFunction<Folded.@Nullable Part> states, Predicate<String> covers) {
        return true;
    }

    /** This host's reply; empty if it has nothing to say. */
    byte[] reply();

    /** Merges two or more replies, none empty. May throw {@link MalformedException}. */
    byte[] merge(List<byte[]> replies);
}
