package dev.orrery.agent.internal.join;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.lang.System.Logger.Level.ERROR;
import static java.lang.System.Logger.Level.INFO;
import static java.lang.System.Logger.Level.WARNING;

import dev.orrery.agent.internal.concurrent.MonotonicClock;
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
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Keeps one cluster's stored state out of another, where the {@linkplain DirectoryCheck files} cannot tell which is
 * which.
 *
 * <p>A host with a key that it has never had has either missed a change of key or been moved. A cluster remembers the
 * ids of its removed keys for ever, so a member that holds the new key can tell which. Until one has, the node takes no
 * turn: it sends nothing, and uses neither its remembered peers nor its stored keys.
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
    private final AgentLog log;
    private volatile Given given;

    /** Why the node may not run yet. */
    private volatile Optional<String> unverifiedReason = Optional.empty();

    public ClusterVerifier(
            Storage.OnDisk storage,
            DirectoryMetadata.AgentIdentity agentIdentity,
            Given given,
            ClusterProbe probe,
            AgentLog log) {
        this.storage = storage;
        this.agentIdentity = agentIdentity;
        this.given = given;
        this.probe = probe;
        this.log = log;
    }

    /**
     * Throws if other agents show that the directory is another cluster's, which may take two seconds. Returns the ids
     * of the keys that this host has had, which it confirms to peers that ask once it runs.
     */
    public List<Long> begin(DatagramPort port) {
        DirectoryCheck directory = examine(given);
        if (directory.match() == Match.UNPROVEN
                && given.seeds().isEmpty()
                && directory.peers().isEmpty()) {
            throw directory.refusal("belongs to a cluster with another key");
        }
        if (directory.match() == Match.UNPROVEN || (directory.match() == Match.PRESUMED && mayHaveMoved(directory))) {
            PeerEvidence evidence = ask(port, directory, given, List.of(), (from, packet) -> {});
            if (evidence.isDenied() && showsAnotherCluster(evidence)) {
                throw new OrreryException(CONFLICT, evidence.explain());
            }
            if (!evidence.isProven() && (directory.match() == Match.UNPROVEN || evidence.hasForeignPeer())) {
                unverifiedReason = Optional.of(evidence.explain());
            }
        }
        return unverifiedReason.isPresent()
                ? List.of()
                : directory.nextMetadata().keyIds();
    }

    public Optional<String> unverifiedReason() {
        return unverifiedReason;
    }

    public List<ClusterKey> keys() {
        return given.keys();
    }

    /** The start can no longer be refused, so the directory may be changed. */
    public void started() {
        DirectoryCheck directory = examine(given);
        if (directory.hasSharedToken() && storage.dropToken()) {
            log.log(
                    WARNING,
                    "the data directory is a copy, or has had another owner, so its API token is no longer valid");
        }
        unverifiedReason.ifPresentOrElse(reason -> log.log(WARNING, reason), () -> claim(directory));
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
     * changed nothing, unless they are its cluster's.
     *
     * @param apply gives them to the node, which cannot be unblocked meanwhile
     */
    public synchronized boolean rekey(Given next, Runnable apply) {
        boolean changed = !next.keys().equals(given.keys());
        if (changed && unverifiedReason.isEmpty()) {
            DirectoryCheck directory = examine(next);
            if (directory.match() != Match.OURS) {
                requireProof(directory, next);
            }
            claim(directory);
        }
        if (changed) {
            apply.run();
        }
        given = next;
        return changed;
    }

    private void requireProof(DirectoryCheck directory, Given next) {
        List<Address> members = Stream.concat(addresses(next).stream(), directory.peers().stream())
                .toList();
        PeerEvidence evidence =
                new PeerEvidence(directory, probe.ask(members, PeerEvidence.request(directory, next.keys())));
        if (!evidence.isProven()) {
            throw new OrreryException(evidence.isDenied() ? CONFLICT : UNAVAILABLE, evidence.explain());
        }
    }

    private void askAgain(DatagramPort port, EventLoop loop, ExpiringMap<Address, Address> callers) throws IOException {
        Given now = given;
        DirectoryCheck directory = examine(now);
        Crypto crypto = new NoiseCrypto(now.keys(), agentIdentity.cluster(), new SecureRandom());
        // A host with no seed is found by those that have it as theirs, or that count it as failed.
        BiConsumer<Address, byte[]> listener = (from, packet) -> {
            if (HandshakeProbe.isHello(packet, crypto)) {
                callers.put(from, from);
            }
        };
        List<Address> heard = callers.values();
        heard.forEach(callers::remove);
        PeerEvidence evidence = directory.match() == Match.OURS ? null : ask(port, directory, now, heard, listener);
        if (evidence == null || evidence.isProven()) {
            accept(now, directory);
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

    private synchronized void accept(Given proven, DirectoryCheck directory) {
        if (proven.equals(given)) {
            claim(directory);
            unverifiedReason = Optional.empty();
            log.log(INFO, "the data directory is this cluster's, so the agent joins");
        }
    }

    /** Only a directory that names no owner has its remembered peers asked, and then with the given keys alone. */
    private PeerEvidence ask(
            DatagramPort port,
            DirectoryCheck directory,
            Given with,
            List<Address> callers,
            BiConsumer<Address, byte[]> listener) {
        List<Address> peers = directory.match() == Match.PRESUMED ? directory.peers() : List.of();
        List<Address> targets =
                Stream.of(callers, addresses(with), peers).flatMap(List::stream).toList();
        return new PeerEvidence(
                directory, probe.ask(port, targets, PeerEvidence.request(directory, with.keys()), listener));
    }

    private boolean mayHaveMoved(DirectoryCheck directory) {
        return !given.seeds().isEmpty()
                && !(directory.peers().isEmpty() && directory.lastKeyIds().isEmpty())
                && addresses(given).stream().noneMatch(directory.peers()::contains);
    }

    /**
     * Whether a denial proves that the directory is another cluster's. A founder's key file may be left over from an
     * earlier cluster. So if that file is the directory's only record of keys, the denial counts only if the host has
     * never had a peer, or one of its peers is in another cluster.
     */
    private static boolean showsAnotherCluster(PeerEvidence evidence) {
        DirectoryCheck directory = evidence.directory();
        return directory.match() == Match.UNPROVEN
                || !directory.installedKeyIds().isEmpty()
                || directory.peers().isEmpty()
                || evidence.hasForeignPeer();
    }

    /** A full disk is no reason to refuse a start. The owner is written before any of the cluster's state is. */
    private void claim(DirectoryCheck directory) {
        try {
            storage.claim(directory.nextMetadata());
        } catch (OrreryException e) {
            log.log(WARNING, "cannot record whose data it has, and will keep trying: " + e.getMessage());
        }
    }

    private DirectoryCheck examine(Given with) {
        return storage.checkFor(agentIdentity, with.keys());
    }

    private static List<Address> addresses(Given with) {
        return with.seeds().stream()
                .flatMap(seed -> SeedResolver.lookUp(seed).stream())
                .map(Address::of)
                .toList();
    }
}
