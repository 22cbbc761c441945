package dev.orrery.agent;

import dev.orrery.agent.disk.BatchFile;
import dev.orrery.agent.disk.DataDirectory;
import dev.orrery.agent.net.HostPort;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.Staleness;
import dev.orrery.protocol.StoredState;
import dev.orrery.sql.Value;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** What an agent keeps across restarts: nothing, or files in a data directory. */
sealed interface Storage extends AutoCloseable {
    String KEY_FILE = "cluster.key";
    String STATE_FILE = "cluster.state";

    StoredState state();

    /** Gives a new node its attributes. */
    void restore(Node node);

    Optional<Path> keyFile();

    Optional<Path> ballotFile();

    /** Where a voter keeps its log. */
    Optional<BatchFile> lockLog();

    void store(StoredState state);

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

        None(Map<String, Value> attributes) {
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
        public void store(StoredState state) {}

        @Override
        public void store(Map<String, Value> changes, Staleness staleness, Runnable apply) {
            apply.run();
        }

        @Override
        public void close() {}
    }

    /** Once closed it writes nothing, because the directory may be another agent's by then. */
    final class OnDisk implements Storage {
        private final DataDirectory directory;
        private final StoredAttributes attributes;
        private final StoredNeighbors neighbors;
        private final BatchFile lockLog;
        private boolean closed;

        OnDisk(Path path, Map<String, Value> initial) {
            directory = DataDirectory.lock(path);
            neighbors = new StoredNeighbors(new StateFile(directory.resolve("neighbors.state")));
            lockLog = new BatchFile(directory.resolve("locks.log"), Voting.LOG_VERSION);
            try {
                attributes = new StoredAttributes(new StateFile(directory.resolve("attributes.state")), initial);
            } catch (RuntimeException e) {
                directory.close();
                throw e;
            }
        }

        @Override
        public StoredState state() {
            return ClusterFiles.readState(directory.resolve(STATE_FILE)).orElse(StoredState.EMPTY);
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
            return Optional.of(directory.resolve("ballots.log"));
        }

        @Override
        public Optional<BatchFile> lockLog() {
            return Optional.of(lockLog);
        }

        @Override
        public synchronized void store(StoredState state) {
            requireOpen();
            ClusterFiles.writeState(directory.resolve(STATE_FILE), state);
        }

        @Override
        public synchronized void store(Map<String, Value> changes, Staleness staleness, Runnable apply) {
            requireOpen();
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
            attributes.tidy();
        }

        @Override
        public Map<HostPort, Double> neighbors() {
            return neighbors.read();
        }

        @Override
        public synchronized void storeNeighbors(Consumer<Map<HostPort, Double>> change) {
            requireOpen();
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

        private void requireOpen() {
            if (closed) {
                throw Loop.stopped();
            }
        }
    }
}
