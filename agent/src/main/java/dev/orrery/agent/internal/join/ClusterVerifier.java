package dev.orrery.agent.internal.join;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.lang.System.Logger.Level.ERROR;
import static java.lang.System.Logger.Level.INFO;
import static java.lang.System.Logger.Level.WARNING;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.agent.internal.concurrent.WorkerPool;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.storage.DirectoryCheck;
import dev.orrery.agent.internal.storage.DirectoryCheck.Match;
import dev.orrery.agent.internal.storage.DirectoryMetadata;
import dev.orrery.agent.internal.storage.Storage;
import dev.orrery.api.OrreryException;
import dev.orrery.base.ExpiringMap;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.Crypto;
import dev.orrery.protocol.transport.HandshakeProbe;
import dev.orrery.protocol.transport.NoiseCrypto;
import java.io.IOException;
import java.nio.channels.ClosedSelectorException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Keeps one cluster's stored state out of another, where the {@linkplain DirectoryCheck files} cannot tell which is
 * which.
 *
 * <p>A host with a key that it has never had has either missed a change of key or been moved. A cluster remembers the
 * ids of its removed keys for ever, so a member that holds the new key can tell which. Until one has, the node is not
 * given that key. If that leaves it with none, it takes no turn: it sends nothing, and uses neither its remembered peers
 * nor its stored keys.
 */
public final class ClusterVerifier {
    private static final long RETRY_MILLIS = 1_000;
    private static final long RETRY_AFTER_DENIAL_MILLIS = 30_000;
    private static final int MAX_CALLERS = 8;

    /** @param seeds those that the operator gave, or neighbours */
    public record Given(List<ClusterKey> keys, List<HostPort> seeds) {}

    private final Storage.OnDisk storage;
    private final DirectoryMetadata.AgentIdentity agentIdentity;
    private final ClusterProbe probe;
    private final WorkerPool workers;
    private final AgentLog log;
    private final CountDownLatch stopped = new CountDownLatch(1);
    private volatile Given given;

    /** Those of the given keys that are known to be this cluster's. */
    private volatile List<ClusterKey> usable = List.of();

    /** Why the node may not run yet. */
    private volatile Optional<String> unverifiedReason = Optional.empty();

    private Consumer<List<ClusterKey>> giveToNode = keys -> {};
    private boolean retrying;

    public ClusterVerifier(
            Storage.OnDisk storage,
            DirectoryMetadata.AgentIdentity agentIdentity,
            Given given,
            ClusterProbe probe,
            WorkerPool workers,
            AgentLog log) {
        this.storage = storage;
        this.agentIdentity = agentIdentity;
        this.given = given;
        this.probe = probe;
        this.workers = workers;
        this.log = log;
    }

    /**
     * Throws if other agents show that the directory is another cluster's, which may take two seconds. Returns the ids
     * of the keys that this host has had, which it confirms to peers that ask once it runs.
     */
    public List<Long> begin(DatagramPort port) {
        DirectoryCheck directory = examine(given.keys());
        if (directory.match() == Match.UNPROVEN
                && given.seeds().isEmpty()
                && directory.peers().isEmpty()) {
            throw directory.refusal("belongs to a cluster with another key");
        }
        PeerEvidence evidence = ask(port, directory, given, List.of(), (from, packet) -> {});
        if (evidence.showsAnotherCluster()) {
            throw new OrreryException(CONFLICT, evidence.explain());
        }
        usable = evidence.usableKeys();
        if (usable.isEmpty() && directory.match() == Match.PRESUMED && !evidence.hasForeignPeer()) {
            usable = given.keys();
        }
        if (usable.isEmpty()) {
            unverifiedReason = Optional.of(evidence.explain());
            return List.of();
        }
        return examine(usable).nextMetadata().keyIds();
    }

    public Optional<String> unverifiedReason() {
        return unverifiedReason;
    }

    /** The node's keys. A node that may not run yet has all that were given, and uses none. */
    public List<ClusterKey> keys() {
        return usable.isEmpty() ? given.keys() : usable;
    }

    /**
     * The start can no longer be refused, so the directory may be changed.
     *
     * @param giveToNode replaces the node's keys
     */
    public synchronized void started(Consumer<List<ClusterKey>> giveToNode) {
        this.giveToNode = giveToNode;
        if (examine(keys()).hasSharedToken() && storage.dropToken()) {
            log.log(
                    WARNING,
                    "the data directory is a copy, or has had another owner, so its API token is no longer valid");
        }
        unverifiedReason.ifPresentOrElse(reason -> log.log(WARNING, reason), this::recordKeys);
    }

    public void stop() {
        stopped.countDown();
    }

    /** Keeps asking until the directory is verified or the agent stops. Nothing else reads the port meanwhile. */
    public void awaitVerification(DatagramPort port, EventLoop loop) {
        ExpiringMap<Address, Address> callers = ExpiringMap.leastRecentlyUsed(MAX_CALLERS);
        while (unverifiedReason.isPresent() && !loop.isStopped()) {
            try {
                askAgain(port, loop, callers);
            } catch (IOException | ClosedSelectorException | OrreryException e) {
                if (!loop.isStopped()) {
                    log.warn("cannot find out whose data it has: " + e.getMessage(), null);
                    MonotonicClock.pause(RETRY_MILLIS);
                }
            }
        }
    }

    /**
     * Takes other keys while the agent runs, and returns whether they differ from the present ones. Throws, having
     * changed nothing, if one is another cluster's or none is known to be this cluster's.
     */
    public synchronized boolean rekey(Given next) {
        boolean changed = !next.keys().equals(given.keys());
        if (!changed || unverifiedReason.isPresent()) {
            given = next;
            return changed;
        }
        PeerEvidence evidence = askMembers(next);
        if (evidence.isDenied() || evidence.usableKeys().isEmpty()) {
            throw new OrreryException(evidence.isDenied() ? CONFLICT : UNAVAILABLE, evidence.explain());
        }
        given = next;
        use(evidence.usableKeys());
        return true;
    }

    /** Asks the seeds and the remembered peers, while the node has the agent's own port. */
    private PeerEvidence askMembers(Given with) {
        DirectoryCheck directory = examine(with.keys());
        ClusterProbe.Request request = PeerEvidence.request(directory, with.keys());
        return new PeerEvidence(
                directory,
                with.keys(),
                request.keys().isEmpty() ? List.of() : probe.ask(targets(with, directory.peers()), request));
    }

    /** Runs on a thread of its own for as long as some key is unused. */
    private void retryUnusedKeys() {
        try {
            long pauseMillis = RETRY_MILLIS;
            while (keepRetrying() && !stopped.await(pauseMillis, MILLISECONDS)) {
                Given now = given;
                try {
                    accept(now, askMembers(now).usableKeys());
                } catch (OrreryException e) {
                    if (stopped.getCount() > 0) {
                        log.warn("cannot find out whose keys it has: " + e.getMessage(), null);
                    }
                }
                pauseMillis = Math.min(2 * pauseMillis, RETRY_AFTER_DENIAL_MILLIS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized boolean keepRetrying() {
        retrying = !usable.equals(given.keys());
        return retrying;
    }

    private void askAgain(DatagramPort port, EventLoop loop, ExpiringMap<Address, Address> callers) throws IOException {
        Given now = given;
        DirectoryCheck directory = examine(now.keys());
        Crypto crypto = new NoiseCrypto(now.keys(), agentIdentity.cluster(), new SecureRandom());
        // A host with no seed is found by those that have it as theirs, or that count it as failed.
        BiConsumer<Address, byte[]> listener = (from, packet) -> {
            if (HandshakeProbe.isHello(packet, crypto)) {
                callers.put(from, from);
            }
        };
        List<Address> heard = callers.values();
        heard.forEach(callers::remove);
        PeerEvidence evidence = ask(port, directory, now, heard, listener);
        if (!evidence.usableKeys().isEmpty()) {
            accept(now, evidence.usableKeys());
            return;
        }
        boolean denied = evidence.isDenied();
        Optional<String> reason = Optional.of(evidence.explain());
        if (denied && !reason.equals(unverifiedReason)) {
            log.log(ERROR, reason.get());
        }
        unverifiedReason = reason;
        long until = MonotonicClock.nowMillis() + (denied ? RETRY_AFTER_DENIAL_MILLIS : RETRY_MILLIS);
        while (MonotonicClock.nowMillis() < until && given.equals(now) && !loop.isStopped()) {
            port.await(Math.min(RETRY_MILLIS, until - MonotonicClock.nowMillis()));
            ClusterProbe.receive(port, List.of(), listener);
        }
    }

    /** Does nothing if the agent has been given other keys meanwhile. */
    private synchronized void accept(Given asked, List<ClusterKey> keys) {
        if (asked.equals(given) && keys.size() > usable.size() && stopped.getCount() > 0) {
            boolean blocked = unverifiedReason.isPresent();
            use(keys);
            unverifiedReason = Optional.empty();
            log.log(
                    INFO,
                    blocked
                            ? "the data directory is this cluster's, so the agent joins"
                            : "a new key is this cluster's, so the agent uses it");
        }
    }

    private void use(List<ClusterKey> keys) {
        usable = keys;
        recordKeys();
        giveToNode.accept(keys);
    }

    /** Writes the usable keys into the directory's owner, and has the others asked about again. */
    private void recordKeys() {
        DirectoryCheck directory = examine(usable);
        try {
            storage.claim(directory.nextMetadata());
        } catch (OrreryException e) {
            // A full disk is no reason to refuse a start. The owner is written before any of the cluster's state is.
            log.log(WARNING, "cannot record whose data it has, and will keep trying: " + e.getMessage());
        }
        List<String> unused = given.keys().stream()
                .filter(key -> !usable.contains(key))
                .map(key -> ClusterKey.label(key.id()))
                .toList();
        if (!unused.isEmpty()) {
            log.log(
                    WARNING,
                    "does not use the key " + String.join(" or ", unused)
                            + " from its key file until a member of its cluster is found to have it. To give the cluster a new key, use `orrery keys install`");
            if (!retrying) {
                workers.start("keys", this::retryUnusedKeys);
                retrying = true;
            }
        }
    }

    /** A directory that is known to have had none of the keys leaves its remembered peers alone. */
    private PeerEvidence ask(
            DatagramPort port,
            DirectoryCheck directory,
            Given with,
            List<Address> callers,
            BiConsumer<Address, byte[]> listener) {
        ClusterProbe.Request request = PeerEvidence.request(directory, with.keys());
        if (request.keys().isEmpty()) {
            return new PeerEvidence(directory, with.keys(), List.of());
        }
        List<Address> targets = new ArrayList<>(callers);
        targets.addAll(targets(with, directory.match() == Match.UNPROVEN ? List.of() : directory.peers()));
        return new PeerEvidence(directory, with.keys(), probe.ask(port, targets, request, listener));
    }

    private DirectoryCheck examine(List<ClusterKey> keys) {
        return storage.checkFor(agentIdentity, keys);
    }

    private static List<Address> targets(Given with, List<Address> peers) {
        Stream<Address> seeds = with.seeds().stream()
                .flatMap(seed -> SeedResolver.lookUp(seed).stream())
                .map(Address::of);
        return Stream.concat(seeds, peers.stream()).toList();
    }
}
