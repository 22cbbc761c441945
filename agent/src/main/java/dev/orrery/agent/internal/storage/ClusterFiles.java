package dev.orrery.agent.internal.storage;

import dev.orrery.protocol.services.StoredState;
import java.nio.file.Path;
import java.util.Optional;

/** The format versions of the files that hold the catalog, the ballots and the locks. */
public final class ClusterFiles {
    /** The format version of a voter's log. */
    public static final int LOCK_LOG_VERSION = 2;

    private static final int STATE_VERSION = StoredState.FORMAT;
    private static final int BALLOTS_VERSION = 1;

    private ClusterFiles() {}

    public static Optional<StoredState> readState(Path file) {
        return new StateFile(file, STATE_VERSION).readVersioned(StoredState::decode);
    }

    static void writeState(Path file, StoredState state) {
        new StateFile(file, STATE_VERSION).write(state.encode());
    }

    public static BatchFile ballots(Path file) {
        return new BatchFile(file, BALLOTS_VERSION);
    }
}
