package dev.orrery.agent.internal.storage;

import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Staleness;
import dev.orrery.api.Value;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.transport.ClusterKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What an agent keeps across restarts: nothing, or files in a data directory. */
public sealed interface Storage extends AutoCloseable {
    String KEY_FILE = "cluster.key";
    String STATE_FILE = "cluster.state";
    String LOCK_LOG = "locks.log";
    String BALLOT_LOG = "ballots.log";
    String ATTRIBUTES_FILE = "attributes.state";
    String NEIGHBORS_FILE = "neighbors.state";
    String TOKEN_FILE = "api.token";

    /** Those besides the state file that hold something of a host's or a cluster's. */
    List<String> OTHER_FILES = List.of(LOCK_LOG, BALLOT_LOG, ATTRIBUTES_FILE, NEIGHBORS_FILE);

    StoredState state();

    /** Gives a new node its attributes. */
    void restore(Node node);

    Optional<Path> keyFile();

    Optional<Path> ballotFile();

    /** Where a voter keeps its log. */
    Optional<BatchFile> lockLog();

    /** Whether the voter's log came in a copy of the directory, and has not been written since. */
    default boolean isCopy() {
        return false;
    }

    /** Where the node keeps what {@link #state} reads. */
    Optional<LogFile> stateFile();

    /** Stores the changes, then runs {@code apply}. */
    void store(Map<String, Value> changes, Staleness staleness, Runnable apply);

    /** Takes other start-up attributes, and has {@code apply} make the changes. */
    void restate(Map<String, Value> initial, Consumer<Map<String, Value>> apply);

    /** Stores what a start or {@link #restate} has done to the stored attributes. */
    default void tidy() {}

    /** The neighbours that were added while the agent ran, with their links' costs. */
    default Map<HostPort, Double> neighbors() {
        return Map.of();
    }

    default void storeNeighbors(Consumer<Map<HostPort, Double>> change) {}

    @Override
    void close();

    final class None implements Storage {
        private Map<String, Value> attributes;

        public None(Map<String, Value> attributes) {
            this.attributes = attributes;
        }

        @Override
        public synchronized void restate(Map<String, Value> initial, Consumer<Map<String, Value>> apply) {
            apply.accept(StoredAttributes.differences(attributes, initial));
            attributes = initial;
        }

        @Override
        public StoredState state() {
            return StoredState.EMPTY;
        }

        @Override
        public void restore(Node node) {
            node.set(attributes);
        }

        @Override
        public Optional<Path> keyFile() {
            return Optional.empty();
        }

        @Override
        public Optional<Path> ballotFile() {
            return Optional.empty();
        }

        @Override
        public Optional<BatchFile> lockLog() {
            return Optional.empty();
        }

        @Override
        public Optional<LogFile> stateFile() {
            return Optional.empty();
        }

        @Override
        public void store(Map<String, Value> changes, Staleness staleness, Runnable apply) {
            apply.run();
        }

        @Override
        public void close() {}
    }

    /** It writes nothing until it is claimed. Once closed it writes nothing, because the directory may be another agent's by then. */
    final class OnDisk implements Storage {
        private final DataDirectory directory;
        private final StoredAttributes attributes;
        private final StoredNeighbors neighbors;
        private final BatchFile lockLog;
        private @Nullable DirectoryMetadata unwritten;
        private boolean claimed;
        private boolean closed;

        public OnDisk(Path path, Map<String, Value> initial) {
            directory = DataDirectory.lock(path);
            neighbors = new StoredNeighbors(new StateFile(directory.resolve(NEIGHBORS_FILE)));
            lockLog = new BatchFile(directory.resolve(LOCK_LOG));
            try {
                attributes = new StoredAttributes(new StateFile(directory.resolve(ATTRIBUTES_FILE)), initial);
            } catch (RuntimeException e) {
                directory.close();
                throw e;
            }
        }

        public DirectoryCheck checkFor(DirectoryMetadata.AgentIdentity agentIdentity, List<ClusterKey> keys) {
            return new DirectoryCheck(directory.path(), agentIdentity, keys, state());
        }

        @Override
        public boolean isCopy() {
            return DirectoryCheck.hasCopiedLog(directory.path());
        }

        /** If the owner cannot be written now, it throws, and tries again before the state is next stored. */
        public synchronized void claim(DirectoryMetadata metadata) {
            requireOpen();
            claimed = true;
            unwritten = metadata;
            writeOwner();
        }

        /** Returns whether there was one. */
        public boolean dropToken() {
            return delete(TOKEN_FILE);
        }

        @Override
        public StoredState state() {
            return ClusterStateFile.readState(directory.resolve(STATE_FILE));
        }

        @Override
        public void restore(Node node) {
            attributes.restore(node::set);
        }

        @Override
        public Optional<Path> keyFile() {
            return Optional.of(directory.resolve(KEY_FILE));
        }

        @Override
        public Optional<Path> ballotFile() {
            return Optional.of(directory.resolve(BALLOT_LOG));
        }

        @Override
        public Optional<BatchFile> lockLog() {
            return Optional.of(lockLog);
        }

        @Override
        public Optional<LogFile> stateFile() {
            return Optional.of(new ClusterStateFile(directory.resolve(STATE_FILE), this::whileOwned));
        }

        @Override
        public synchronized void store(Map<String, Value> changes, Staleness staleness, Runnable apply) {
            requireClaimed();
            attributes.store(changes, staleness, apply);
        }

        @Override
        public synchronized void restate(Map<String, Value> initial, Consumer<Map<String, Value>> apply) {
            requireOpen();
            attributes.restate(initial, apply);
        }

        @Override
        public synchronized void tidy() {
            requireOpen();
            if (claimed) {
                attributes.tidy();
            }
        }

        @Override
        public Map<HostPort, Double> neighbors() {
            return neighbors.read();
        }

        @Override
        public synchronized void storeNeighbors(Consumer<Map<HostPort, Double>> change) {
            requireClaimed();
            Map<HostPort, Double> stored = neighbors.read();
            change.accept(stored);
            neighbors.write(stored);
        }

        @Override
        public synchronized void close() {
            closed = true;
            lockLog.close();
            directory.close();
        }

        private synchronized void whileOwned(Runnable write) {
            requireClaimed();
            writeOwner();
            write.run();
        }

        private void writeOwner() {
            DirectoryMetadata metadata = unwritten;
            if (metadata != null) {
                StateFile file = new StateFile(directory.resolve(DirectoryCheck.OWNER_FILE));
                if (!file.read(DirectoryMetadata::decode).equals(Optional.of(metadata))) {
                    file.write(metadata.encode());
                }
                delete(DirectoryCheck.ADOPT_FILE);
                unwritten = null;
            }
        }

        private boolean delete(String name) {
            try {
                return Files.deleteIfExists(directory.resolve(name));
            } catch (IOException e) {
                throw FileErrors.unwritable(directory.resolve(name), e);
            }
        }

        private void requireClaimed() {
            requireOpen();
            if (!claimed) {
                throw new OrreryException(
                        OrreryException.Kind.UNAVAILABLE,
                        "the data directory has not been shown to be this agent's: its log says why");
            }
        }

        private void requireOpen() {
            if (closed) {
                throw Errors.stopped();
            }
        }
    }
}
