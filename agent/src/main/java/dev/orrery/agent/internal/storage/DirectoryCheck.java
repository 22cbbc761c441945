package dev.orrery.agent.internal.storage;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;

import dev.orrery.agent.internal.storage.DirectoryMetadata.AgentIdentity;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides from the files alone whether a data directory belongs to an agent. It changes nothing, and asks no peer.
 *
 * <p>A directory with no {@link DirectoryMetadata} was written before there was one, and is judged by the keys, peers,
 * catalog entries and {@linkplain StoredHostNames host names} in it.
 */
public final class DirectoryCheck {
    static final String OWNER_FILE = "owner.state";

    /** An operator creates this file to declare that the directory is this agent's. The next start deletes it. */
    static final String ADOPT_FILE = "adopt";

    private static final int MAX_KEYS = 64;

    public enum Match {
        /** It has had one of the agent's keys, or is empty or being adopted. */
        OURS,
        /** It names no owner, and nothing in it settles the matter. It is ours unless other agents show that it is not. */
        PRESUMED,
        /** It knows none of the agent's keys. It is not ours unless the agent's cluster knows its keys. */
        UNPROVEN
    }

    private final Path directory;
    private final AgentIdentity agentIdentity;
    private final List<Long> keyIds;
    private final DirectoryLocation location;
    private final StoredState state;
    private final @Nullable DirectoryMetadata stored;
    private final boolean adopting;
    private final boolean empty;

    /** @param keys those that the agent is given now; none if it would make one */
    public DirectoryCheck(Path directory, AgentIdentity agentIdentity, List<ClusterKey> keys, StoredState state) {
        this.directory = directory;
        this.agentIdentity = agentIdentity;
        this.keyIds = ids(keys);
        this.location = DirectoryLocation.of(directory);
        this.state = state;
        this.stored = read(directory).orElse(null);
        this.adopting = has(ADOPT_FILE);
        this.empty = state.catalog().hash() == Catalog.EMPTY.hash()
                && peers().isEmpty()
                && Storage.OTHER_FILES.stream().noneMatch(this::has);
    }

    /** Throws if the directory is plainly another host's or another cluster's. */
    public void check() {
        if (empty) {
            return;
        }
        if (stored == null) {
            checkNameByContents();
            return;
        }
        AgentIdentity before = stored.agentIdentity();
        if (!adopting && !before.cluster().equals(agentIdentity.cluster())) {
            throw refusal("belongs to the cluster " + before.cluster() + ", but this agent was started for the cluster "
                    + agentIdentity.cluster());
        }
        if (!before.host().equals(agentIdentity.host())) {
            checkNewName(before);
        }
        if (match() == Match.UNPROVEN && keyIds.isEmpty()) {
            throw refusal("belongs to a cluster whose key this agent was not given with --key-file");
        }
    }

    public Match match() {
        if (empty || adopting || knowsKeys()) {
            return Match.OURS;
        }
        return recordsKeys() ? Match.UNPROVEN : Match.PRESUMED;
    }

    /** Whether it has a record of its cluster's keys. With no owner it has one only once some key has been removed. */
    public boolean recordsKeys() {
        return stored != null || !state.catalog().removedKeyIds().isEmpty();
    }

    /** Whether the agent may use the key without asking anyone. Any other could be another cluster's. */
    public boolean allows(ClusterKey key) {
        return empty || adopting || hasHad(key.id());
    }

    /** The ids of its catalog's entries. Its own cluster has them too, unless it has replaced them since. */
    public List<Long> entryIds() {
        return state.catalog().entries().map(Entry::id).toList();
    }

    /** The keys that its cluster had when it was last used. If that is the agent's cluster, it still knows them. */
    public List<Long> lastKeyIds() {
        return Stream.concat(installedKeyIds().stream(), givenKeyIds().stream())
                .filter(id -> !state.catalog().hasRemoved(id))
                .distinct()
                .toList();
    }

    public List<Long> installedKeyIds() {
        return ids(state.catalog().ring(List.of()));
    }

    public List<Address> peers() {
        return state.peerCache().peers();
    }

    /** What to record once the directory is the agent's. */
    public DirectoryMetadata nextMetadata() {
        List<Long> earlier = stored == null || isReused(stored.agentIdentity()) ? List.of() : stored.keyIds();
        List<Long> all = Stream.concat(keyIds.stream(), earlier.stream())
                .distinct()
                .limit(MAX_KEYS)
                .toList();
        return new DirectoryMetadata(
                agentIdentity,
                all,
                location,
                hasCopiedLog(directory) ? DirectoryLocation.hash(directory.resolve(Storage.LOCK_LOG)) : 0);
    }

    /** Whether the voter's log came in a copy of the directory. That holds until the log is next written. */
    public static boolean hasCopiedLog(Path directory) {
        Path log = directory.resolve(Storage.LOCK_LOG);
        return Files.exists(log)
                && read(directory)
                        .filter(metadata -> DirectoryLocation.of(directory).isCopyOf(metadata.location(), directory)
                                || (metadata.copiedLog() != 0 && metadata.copiedLog() == DirectoryLocation.hash(log)))
                        .isPresent();
    }

    private static Optional<DirectoryMetadata> read(Path directory) {
        Path file = directory.resolve(OWNER_FILE);
        return Files.exists(file) ? new StateFile(file).read(DirectoryMetadata::decode) : Optional.empty();
    }

    /** Whether its API token may also be in use elsewhere: at the original of a copy, or where the host was before. */
    public boolean hasSharedToken() {
        if (stored == null) {
            return false;
        }
        AgentIdentity before = stored.agentIdentity();
        boolean renamed = !before.host().equals(agentIdentity.host()) && !hasNewAuthority(before);
        return isCopy() || stored.location().machine() != location.machine() || renamed || isReused(before);
    }

    public OrreryException refusal(String reason) {
        return new OrreryException(CONFLICT, explain(reason));
    }

    public String explain(String reason) {
        return explain(
                reason,
                "If this is the same host and cluster, create the empty file " + directory.resolve(ADOPT_FILE)
                        + " to keep its contents");
    }

    private String explain(String reason, String howToKeep) {
        return "the data directory " + directory + " " + reason + ". To start afresh, move it away or give another"
                + " --data-dir. " + howToKeep;
    }

    private static List<Long> ids(List<ClusterKey> keys) {
        return keys.stream().map(ClusterKey::id).toList();
    }

    private void checkNewName(AgentIdentity before) {
        String reason = "belongs to " + describe(before) + ", and this is " + describe(agentIdentity);
        if (has(Storage.LOCK_LOG)) {
            throw voterRefusal(reason);
        }
        boolean chosen = before.named() && agentIdentity.named() && !hasNewAuthority(before);
        if (!adopting && (chosen || isCopy())) {
            throw refusal(reason);
        }
    }

    /** It cannot tell whether the earlier name was chosen, so it refuses another name only if that one is. */
    private void checkNameByContents() {
        String host = agentIdentity.host();
        String thisAgent = ", and this is " + describe(agentIdentity);
        Optional<String> voter = StoredHostNames.voter(directory).filter(name -> !name.equals(host));
        if (voter.isPresent()) {
            throw voterRefusal("belongs to the host " + voter.get() + thisAgent);
        }
        if (agentIdentity.named() && !adopting) {
            Optional<String> other = StoredHostNames.otherThan(host, directory, state.peerCache());
            if (other.isPresent()) {
                throw refusal("belongs to " + other.get() + thisAgent);
            }
        }
    }

    private OrreryException voterRefusal(String reason) {
        return new OrreryException(
                CONFLICT,
                explain(
                        reason,
                        "A voter's log cannot pass to another name, so to rename the host, first delete "
                                + Storage.LOCK_LOG + " and then use `orrery voters replace`"));
    }

    private boolean isCopy() {
        return stored != null && location.isCopyOf(stored.location(), directory);
    }

    /** Whether another cluster used the directory before, but stored nothing in it. */
    private boolean isReused(AgentIdentity before) {
        return empty && !adopting && (!before.cluster().equals(agentIdentity.cluster()) || !knowsKeys());
    }

    private boolean hasNewAuthority(AgentIdentity before) {
        return !before.authority().equals(agentIdentity.authority());
    }

    private boolean knowsKeys() {
        if (keyIds.isEmpty()) {
            return !installedKeyIds().isEmpty();
        }
        return keyIds.stream().anyMatch(this::hasHad);
    }

    private boolean hasHad(long keyId) {
        return lastKeyIds().contains(keyId) || state.catalog().hasRemoved(keyId);
    }

    private List<Long> givenKeyIds() {
        return stored != null ? stored.keyIds() : foundersKeyIds();
    }

    /** The file is unused, and may be anything, once the agent is given other keys. */
    private List<Long> foundersKeyIds() {
        try {
            return ids(KeyFiles.read(directory.resolve(Storage.KEY_FILE)));
        } catch (OrreryException noKeys) {
            return List.of();
        }
    }

    private boolean has(String file) {
        return Files.exists(directory.resolve(file));
    }

    private static String describe(AgentIdentity owner) {
        return owner.host().isEmpty() ? "a host with no name of its own" : "the host " + owner.host();
    }
}
