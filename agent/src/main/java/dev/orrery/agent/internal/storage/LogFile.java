package dev.orrery.agent.internal.storage;

import dev.orrery.api.OrreryException;
import dev.orrery.base.MalformedException;
import java.nio.file.Path;
import java.util.List;

/** The file behind a {@link dev.orrery.protocol.services.DurableLog}. Its methods block, and throw if they fail. */
public interface LogFile {
    Path path();

    /** The batches in order, upgraded to the present format; none if there is no file. */
    List<byte[]> read();

    /** Adds a batch, or makes it the only one, and returns once it is on the disk. The first write must replace. */
    void write(byte[] batch, boolean replace);

    /** Later writes fail. */
    default void close() {}

    default OrreryException corrupt(MalformedException cause, String remedy) {
        return FileErrors.corrupt(path(), cause, remedy);
    }
}
