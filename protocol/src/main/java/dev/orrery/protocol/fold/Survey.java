package dev.orrery.protocol.fold;

import dev.orrery.sql.bytes.MalformedException;
import java.util.List;

/** A question that is put to every host now, and whose replies merge on their way back. */
public interface Survey {
    /** This host's reply; empty if it has nothing to say. */
    byte[] reply();

    /** Merges two or more replies, none empty. May throw {@link MalformedException}. */
    byte[] merge(List<byte[]> replies);
}
