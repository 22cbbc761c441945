package dev.orrery.agent.internal.storage;

import dev.orrery.protocol.services.DurableLog;
import dev.orrery.protocol.services.StoredState;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/**
 * The file that holds a node's {@link StoredState}. Each write replaces the last, so it is a plain {@link StateFile}.
 *
 * @param guard runs each write, or throws to prevent it
 */
public record ClusterStateFile(Path path, Consumer<Runnable> guard) implements LogFile {
    /** Empty if there is no file. */
    public static StoredState readState(Path path) {
        return fileAt(path)
                .readVersioned((content, version) -> StoredState.decode(DurableLog.upgrade(content, version)))
                .orElse(StoredState.EMPTY);
    }

    @Override
    public List<byte[]> read() {
        return fileAt(path).readVersioned(DurableLog::upgrade).stream().toList();
    }

    @Override
    public void write(byte[] batch, boolean replace) {
        if (!replace) {
            throw new IllegalArgumentException(path + " cannot be appended to");
        }
        guard.accept(() -> fileAt(path).write(batch));
    }

    private static StateFile fileAt(Path path) {
        return new StateFile(path, DurableLog.FORMAT);
    }
}
